#include "transport/tcp/switchboard.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "transport/thread.hpp"

namespace roster::transport::tcp {
namespace {

using namespace std::chrono_literals;

constexpr auto head_start = 150ms;           // of one address over the next
constexpr std::size_t rounds = 4;            // a line may be dropped as a duplicate, or in a flood
constexpr std::ptrdiff_t spare_lines = 256;  // for callers beyond the job's size

}  // namespace

Switchboard::Switchboard(Descriptor listener, const Identity& identity,
                         std::chrono::seconds patience)
    : listener_(std::move(listener)),
      identity_(identity),
      patience_(patience),
      bell_(make_event()),
      news_(make_event()),
      connected_(identity.size),
      thread_(start_background_thread([this] { run(); })) {}

Switchboard::~Switchboard() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  raise_event(bell_);
  thread_.join();
}

void Switchboard::dial(int peer, std::vector<Endpoint> endpoints) {
  {
    const std::lock_guard lock(mutex_);
    Call& call = orders_[peer];
    call.errors.assign(endpoints.size(), ETIMEDOUT);
    call.endpoints = std::move(endpoints);
    call.deadline = Clock::now() + patience_;
  }
  raise_event(bell_);
}

std::vector<Switchboard::Outcome> Switchboard::take_outcomes() {
  const std::lock_guard lock(mutex_);
  clear_event(news_);
  has_outcomes_ = false;
  return std::exchange(outcomes_, {});
}

void Switchboard::report(Outcome outcome) {
  const std::lock_guard lock(mutex_);
  outcomes_.push_back(std::move(outcome));
  has_outcomes_ = true;
  raise_event(news_);
}

void Switchboard::run() {
  try {
    while (take_orders()) {
      advance_calls();
      wait_and_advance_lines();
    }
  } catch (const std::exception& error) {
    report({.peer = -1, .failure = error.what()});
  }
}

bool Switchboard::take_orders() {
  clear_event(bell_);
  const std::lock_guard lock(mutex_);
  calls_.merge(orders_);
  return !stopping_;
}

void Switchboard::advance_calls() {
  const auto now = Clock::now();
  std::erase_if(calls_, [&](const auto& entry) {
    const auto& [peer, call] = entry;
    if (connected_[peer]) return true;
    const bool is_spent = call.attempts == rounds * call.endpoints.size() && call.in_progress == 0;
    if (now < (is_spent ? call.next_attempt : call.deadline)) return false;
    std::string causes;
    for (std::size_t i = 0; i < call.endpoints.size(); ++i) {
      causes += fmt::format("{}{}: {}", i == 0 ? "" : "; ", call.endpoints[i].host(),
                            std::strerror(call.errors[i]));
    }
    report({.peer = peer, .failure = causes});
    return true;
  });
  for (auto& [peer, call] : calls_) {
    const bool is_exhausted = call.attempts == rounds * call.endpoints.size();
    const bool starts_round = call.attempts % call.endpoints.size() == 0;
    // Within a round, a failure hands over at once. A new round waits for the last to end.
    const bool is_due = starts_round ? call.in_progress == 0 && now >= call.next_attempt
                                     : call.in_progress == 0 || now >= call.next_attempt;
    if (is_due && !is_exhausted) attempt(peer, call);
  }
}

void Switchboard::attempt(int peer, Call& call) {
  const std::size_t index = call.attempts++ % call.endpoints.size();
  const Endpoint& endpoint = call.endpoints[index];
  call.next_attempt = Clock::now() + head_start;
  Descriptor socket = open_socket(endpoint);
  if (!socket || (::connect(socket.get(), endpoint.generic(), endpoint.length()) < 0 &&
                  errno != EINPROGRESS)) {
    call.errors[index] = errno;
    raise_event(bell_);  // go on to the next address without a pause
    return;
  }
  ++call.in_progress;
  lines_.push_back({Handshake(std::move(socket), identity_, peer), index, call.deadline});
}

void Switchboard::wait_and_advance_lines() {
  std::vector<pollfd> watched{{bell_.get(), POLLIN}, {listener_.get(), POLLIN}};
  for (const Line& line : lines_) {
    const short events = line.handshake.wants_to_write() ? POLLOUT : POLLIN;
    watched.push_back({line.handshake.descriptor(), events});
  }
  const int tick_ms = !calls_.empty() ? 50 : !lines_.empty() ? 5000 : -1;
  ::poll(watched.data(), watched.size(), tick_ms);

  const auto now = Clock::now();
  auto entry = watched.begin() + 2;
  for (auto line = lines_.begin(); line != lines_.end(); ++entry) {
    const int dialled = line->handshake.dialled();
    const bool is_needless = dialled >= 0 && connected_[dialled];
    const bool is_open = !is_needless && (entry->revents == 0 || advance(*line));
    const bool is_late = is_open && now >= line->deadline;
    if (is_late) note_failure(*line, ETIMEDOUT);
    line = is_open && !is_late ? std::next(line) : lines_.erase(line);
  }
  if (watched[1].revents != 0) admit();
}

// False once the line is finished with.
bool Switchboard::advance(Line& line) {
  const Handshake::State state = line.handshake.advance();
  if (state == Handshake::State::pending) return true;
  if (state == Handshake::State::proven) {
    const int peer = line.handshake.peer();
    if (connected_[peer]) return false;
    if (Descriptor socket = line.handshake.accept()) {
      connected_[peer] = true;
      report({peer, std::move(socket)});
      return false;
    }
  }
  note_failure(line, errno);
  return false;
}

void Switchboard::note_failure(const Line& line, int error) {
  const auto call = calls_.find(line.handshake.dialled());
  if (call == calls_.end()) return;
  call->second.errors[line.endpoint] = error;
  --call->second.in_progress;
}

// One caller at a time, so that the lines that are under way get their turn in a flood.
void Switchboard::admit() {
  Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  const bool is_short_of_files = !socket && (errno == EMFILE || errno == ENFILE);
  const auto is_caller = [](const Line& line) { return line.handshake.dialled() < 0; };
  if (is_short_of_files ||
      std::ranges::count_if(lines_, is_caller) >= identity_.size + spare_lines) {
    auto oldest = std::ranges::find_if(lines_, [&](const Line& line) {
      return is_caller(line) && !line.handshake.has_heard_greeting();
    });
    if (oldest == lines_.end()) oldest = std::ranges::find_if(lines_, is_caller);
    if (oldest == lines_.end()) fail("cannot accept a connection: too many open files (ulimit -n)");
    lines_.erase(oldest);
  }
  if (!socket) return;
  lines_.push_back({Handshake(std::move(socket), identity_, -1), 0, Clock::now() + patience_});
  if (!advance(lines_.back())) lines_.pop_back();
}

}  // namespace roster::transport::tcp
