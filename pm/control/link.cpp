#include "pm/control/link.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "base/descriptor_passing.hpp"
#include "base/error.hpp"

namespace roster::control {

constexpr std::size_t largest_gathered = 16384;
constexpr double unhurried_delay = 0.005;

Link::Link(Loop& loop, Descriptor input, Descriptor output, Events events)
    : input_(loop, std::move(input)),
      output_(loop, std::move(output)),
      events_(std::move(events)),
      unhurried_(loop) {
  await_input();
}

Link::Link(Loop& loop, Descriptor socket, Events events)
    : input_(loop, std::move(socket)),
      output_(loop, Descriptor(check(::fcntl(input_.get(), F_DUPFD_CLOEXEC, 0), "copy a socket"))),
      events_(std::move(events)),
      unhurried_(loop) {
  await_input();
}

void Link::await_input() {
  input_.when_readable([this] {
    read_once();
    if (input_) await_input();
  });
}

void Link::drain() {
  while (input_ && read_once()) {
  }
}

// Leaves at least half of the buffer free, moving what is unparsed only when it must.
void Link::make_room() {
  const auto used = static_cast<std::size_t>(unparsed_.end() - received_.get());
  if (used <= capacity_ / 2 && !unparsed_.empty()) return;
  if (unparsed_.size() > capacity_ / 4) {
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_ *= 2);
    std::ranges::copy(unparsed_, larger.get());
    received_ = std::move(larger);
  } else {
    std::memmove(received_.get(), unparsed_.data(), unparsed_.size());
  }
  unparsed_ = {received_.get(), unparsed_.size()};
}

ssize_t Link::receive(std::span<char> room) {
  if (!allows_parcels_) return ::read(input_.get(), room.data(), room.size());
  Descriptor pipe;
  const ssize_t size = receive_with_descriptor(input_.get(), room, pipe);
  if (pipe) early_parcels_.emplace_back(std::move(pipe));
  return size;
}

void Link::complete(Frame& frame, Parcel& parcel) {
  if (std::exchange(frame.is_compressed, false))
    frame.payload = compression_.restore(frame.payload);
  if (!std::exchange(frame.has_parcel, false)) return;
  if (early_parcels_.empty()) fail("some output did not arrive; are too many files open?");
  frame.parcel = &(parcel = std::move(early_parcels_.front()));
  early_parcels_.pop_front();
}

bool Link::read_once() {
  make_room();
  const auto used = static_cast<std::size_t>(unparsed_.end() - received_.get());
  const ssize_t size = receive({received_.get() + used, capacity_ - used});
  if (size < 0 && errno == EAGAIN) return false;
  if (size <= 0) {
    close(plain_end);
    return false;
  }
  unanswered_beats_ = 0;
  unparsed_ = {unparsed_.data(), unparsed_.size() + static_cast<std::size_t>(size)};
  while (true) {
    std::optional<Frame> frame;
    Parcel parcel;
    try {
      frame = take_frame(unparsed_);
      if (frame) complete(*frame, parcel);
    } catch (const Error& error) {
      close(error.what());
      return false;
    }
    if (!frame) return true;
    if (frame->kind != Kind::heartbeat) events_.frame(*frame);
  }
}

void Link::send(const Frame& frame, std::string_view more) {
  if (!output_) return;
  Frame wired = frame;
  if (frame.parcel != nullptr) {
    unsent_parcel_ = std::exchange(*frame.parcel, {});
    wired.has_parcel = true;
  } else if (const auto shrunk =
                 compresses_ ? compression_.shrink(frame.payload, more) : std::nullopt) {
    wired.payload = *shrunk;
    wired.is_compressed = true;
    more = {};
  }
  put(wired, more);
  if (wired.has_parcel) flush();
}

void Link::send_unhurried(const Frame& frame) {
  if (!output_) return;
  unsent_ += bytes_of(frame);
  if (!unhurried_.pending()) unhurried_.start(unhurried_delay, [this] { flush(); });
}

void Link::put(const Frame& frame, std::string_view more) {
  const std::size_t size = frame.payload.size() + more.size();
  const auto header = header_of(frame, size);
  const std::array<std::string_view, 5> parts{{std::string_view(unsent_).substr(sent_),
                                               {header.data(), header.size()},
                                               frame.payload,
                                               more,
                                               frame_end}};
  if (!std::exchange(flush_is_due_, true)) output_.soon([this] { flush(); });
  std::size_t written = 0;
  if (size >= largest_gathered && !is_blocked_ && !unsent_parcel_) {
    std::array<iovec, parts.size()> vectors;
    std::ranges::transform(parts, vectors.begin(), [](std::string_view part) {
      return iovec{const_cast<char*>(part.data()), part.size()};
    });
    written = std::max<ssize_t>(::writev(output_.get(), vectors.data(), vectors.size()), 0);
  }
  const auto take_written = [&](std::string_view part) {
    const std::size_t taken = std::min(written, part.size());
    written -= taken;
    return taken;
  };
  sent_ += take_written(parts.front());
  for (const std::string_view part : std::span(parts).subspan(1)) {
    unsent_ += part.substr(take_written(part));
  }
  if (sent_ == unsent_.size()) unsent_.erase(0, std::exchange(sent_, 0));
}

void Link::flush() {
  flush_is_due_ = false;
  if (is_blocked_) return;
  const std::string_view waiting = std::string_view(unsent_).substr(sent_);
  const ssize_t size =
      waiting.empty()  ? 0
      : unsent_parcel_ ? send_with_descriptor(output_.get(), waiting, unsent_parcel_.descriptor())
                       : ::write(output_.get(), waiting.data(), waiting.size());
  if (size >= 0) {
    sent_ += static_cast<std::size_t>(size);
    unsent_parcel_ = {};
  } else if (errno != EAGAIN && errno != ETOOMANYREFS) {
    output_.close();  // the reading side will see the end, after the peer's last words
    sent_ = unsent_.size();
  }
  if (sent_ >= unsent_.size() / 2) unsent_.erase(0, std::exchange(sent_, 0));
  if (unsent_.empty()) {
    if (on_flushed_) std::exchange(on_flushed_, {})();
    return;
  }
  is_blocked_ = true;
  output_.when_writable([this] {
    is_blocked_ = false;
    flush();
  });
}

void Link::when_flushed(Callback callback) {
  on_flushed_ = std::move(callback);
  flush();
}

int Link::beat() {
  if (unsent_.empty()) send({Kind::heartbeat});
  return unanswered_beats_++;
}

void Link::close(const std::string& cause) {
  input_.close();
  output_.close();
  unsent_.clear();
  sent_ = 0;
  events_.closed(cause);
}

}  // namespace roster::control
