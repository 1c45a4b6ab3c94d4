#include "pm/mpirun/proxies/proxy_set.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "grammar/words.hpp"
#include "ipc/process.hpp"
#include "pm/mpirun/listing.hpp"
#include "pm/mpirun/proxies/tree.hpp"
#include "pm/proxy/proxy.hpp"

namespace roster::mpirun {
namespace {

using bootstrap::Method;
using control::Kind;

constexpr double watch_interval = 0.25;
constexpr double quiet_launch = 1;  // then progress shows on a terminal
constexpr double long_launch = 35;  // then it is logged too
// After one host has failed, the others get this long to fail too, so that all are named.
constexpr double settling_time = 2;
constexpr double step_patience = 5;
// A connection that the keeper holds itself serves any later launch. One further down the tree
// serves only launches on the same hosts.
constexpr std::size_t kept_fanout = 512;

std::vector<std::string> launcher_arguments(const Settings& settings) {
  const grammar::Source source(settings.origin("ROSTER_LAUNCHER_ARGS"),
                               settings.text("ROSTER_LAUNCHER_ARGS"));
  std::vector<std::string> arguments;
  for (const auto& line : grammar::parse_word_lines(source)) {
    arguments.insert(arguments.end(), line.words.begin(), line.words.end());
  }
  return arguments;
}

control::JobOptions job_options(const Settings& settings, const Request& request) {
  // mpirun may have to hold a window from every proxy.
  const auto window = std::clamp<std::size_t>((32 << 20) / request.hosts.size(), 64 << 10, 4 << 20);
  return {.name = "roster-" + random_hex(),
          .bootstrap = {own_program(), settings.text("ROSTER_LAUNCHER_EXEC"),
                        launcher_arguments(settings),
                        to_number<double>(settings.text("ROSTER_KEEP")).value_or(0),
                        settings.is_set("ROSTER_LAUNCH_TIMEOUT")},
          .detail = request.detail,
          .heartbeat = settings.seconds("ROSTER_HEARTBEAT"),
          .output_window = static_cast<int>(window),
          .use_pmi_port = settings.yes("ROSTER_PMI_PORT"),
          .keep_log = settings.yes("ROSTER_PROXY_LOG"),
          .stack_limit = soft_limit(RLIMIT_STACK),
          .core_limit = soft_limit(RLIMIT_CORE)};
}

bool is_this_user(const std::string& name) {
  if (name.empty()) return true;
  const passwd* account = ::getpwnam(name.c_str());
  return account != nullptr && account->pw_uid == ::getuid();
}

// Keeps the order, and returns those that were moved.
template <typename Test>
std::span<control::Member> move_to_back(std::span<control::Member> members, Test test) {
  return {std::stable_partition(members.begin(), members.end(), std::not_fn(test)), members.end()};
}

std::string with_stray_output(std::string message, std::string_view host,
                              std::string_view stray_output) {
  for (const auto line : split(stray_output, "\r\n"))
    message += fmt::format("\n  {}: {}", host, line);
  return message;
}

}  // namespace

ProxySet::ProxySet(Loop& loop, Signals& signals, const Settings& settings,
                   const Request& first_request, Log& log, Events events)
    : settings_(settings),
      log_(log),
      events_(std::move(events)),
      options_(job_options(settings, first_request)),
      agent_(loop, signals, options_.bootstrap, [] { return proxy::run(); }),
      below_(agent_, options_, [this](const control::Frame& frame) { from_below(frame); }),
      contacts_(agent_, [this] { check_reach(); }),
      watch_(loop) {}

bootstrap::Target ProxySet::target_for(const Host& host, const Request& request) const {
  const std::string launcher = settings_.text("ROSTER_LAUNCHER");
  Method method = Method::ssh;
  if (launcher == "fork" ||
      (is_this_host(host.name) && host.port == 0 && is_this_user(host.user))) {
    method = Method::local;
  } else if (launcher == "slurm" || (launcher == "auto" && request.scheduler == "slurm")) {
    method = Method::srun;
  }
  return {host.name, host.user, host.port, method, host.het_group};
}

void ProxySet::reach(const Request& request, std::function<void(Reached)> answer) {
  answer_ = std::move(answer);
  wanted_.clear();
  std::vector<control::Member> fresh;
  for (const Host& host : request.hosts) {
    const bootstrap::Target target = target_for(host, request);
    const std::string address =
        target.method == Method::local && is_this_host(host.name)
            ? ""
            : fmt::format("{}@{}:{}", host.user, lower_case(host.name), host.port);
    const auto [known, is_new] = proxy_by_address_.try_emplace(address);
    if (is_new || proxies_[known->second].state == State::failed) {
      known->second = static_cast<int>(proxies_.size());
      fresh.push_back({.id = known->second, .target = target});
      proxies_.push_back({fresh.back()});
    }
    wanted_.push_back(known->second);
  }
  starting_ = static_cast<int>(fresh.size());
  has_failure_ = false;
  reach_began_ = monotonic_seconds();
  start(std::move(fresh));
  check_reach();
  watch_.start(starting_ == 0 ? 0 : watch_interval, [this] { watch_reach(); });
}

void ProxySet::start(std::vector<control::Member> members) {
  // Local ones first: they are forked, which is best done before there are threads.
  const auto remote = move_to_back(
      members, [](const auto& member) { return member.target.method != Method::local; });
  if (!remote.empty()) reserve_descriptors(bootstrap::descriptors_per_connection * members.size());
  below_.start(std::span(members).first(members.size() - remote.size()));
  const std::size_t fanout = fanout_for(remote);
  if (fanout == 0) return below_.start(remote);
  if (remote.front().target.method == Method::ssh) return start_tree(remote, fanout);
  const double limit = settings_.seconds("ROSTER_LAUNCH_TIMEOUT");
  contacts_.collect(remote, limit > 0 ? std::min(limit / 2, step_patience) : step_patience,
                    [this, fanout](auto collected) { start_tree(collected, fanout); });
}

// 0 if the launch is flat.
std::size_t ProxySet::fanout_for(std::span<const control::Member> remote) {
  auto fanout = static_cast<std::size_t>(settings_.number("ROSTER_FANOUT"));
  if (fanout == 0 || remote.size() <= fanout || settings_.yes("ROSTER_QUEUE")) return 0;
  if (!agent_.keeper()) return fanout;
  // A kept step is the keeper's, which alone has its contacts.
  if (remote.front().target.method == Method::srun) return 0;
  if (!settings_.is_set("ROSTER_FANOUT")) fanout = kept_fanout;
  return remote.size() > fanout ? fanout : 0;
}

void ProxySet::start_tree(std::span<control::Member> members, std::size_t fanout) {
  const auto delegable =
      move_to_back(members, [this](const auto& member) { return agent_.delegated(member.target); });
  arrange_tree(delegable, fanout);
  for (auto& member : members) {
    proxies_[member.id].member = member;
    if (member.parent == control::root_id) continue;
    member.target = *agent_.delegated(member.target);
    proxies_[member.parent].children.push_back(member.id);
  }
  const bool logs_in = members.front().target.method == Method::ssh;
  below_.start(members, logs_in ? agent_.config().known_hosts() : "");
}

void ProxySet::from_below(const control::Frame& frame) {
  Proxy& proxy = proxies_.at(frame.proxy);
  switch (frame.kind) {
    case Kind::hello: return on_hello(proxy, control::decode<control::Hello>(frame.payload));
    case Kind::pong: note_pong(proxy, frame.subject); return events_.frame(frame);
    case Kind::done:
      note_pong(proxy, last_ping_);
      proxy.state = State::finished;
      return;
    case Kind::gone:
      on_gone(proxy, control::decode<control::Gone>(frame.payload));
      if (is_finishing_ && below_.empty()) report_finished();
      return;
    default: events_.frame(frame);
  }
}

void ProxySet::on_hello(Proxy& proxy, const control::Hello& hello) {
  if (proxy.state != State::starting) return;  // too late: we have given up on it
  const control::Member& member = proxy.member;
  proxy.state = State::up;
  proxy.last_pong = last_ping_;
  proxy.facts.identity = hello.identity;
  // -launcher fork plays several hosts on one.
  if (member.target.method == Method::local && !is_this_host(member.target.name)) {
    proxy.facts.identity += lower_case(member.target.name);
  }
  if (!hello.topology.empty()) {
    auto& topology = topologies_[hello.topology];
    if (!topology) topology = std::make_shared<Topology>(Topology::from_bytes(hello.topology));
    proxy.facts.topology = topology;
    proxy.facts.inherited = {hello.inherited.begin(), hello.inherited.end()};
  }
  log_.write(
      Log::steps, "{} is up, through {}", member.target.name,
      member.parent == control::root_id ? below_.backend(member.id) : name_of(member.parent));
  if (!hello.log_file.empty()) {
    log_.write(Log::warnings, "{} logs to {}", member.target.name, hello.log_file);
  }
  --starting_;
  check_reach();
}

void ProxySet::ping(int number) {
  if (number <= last_ping_) return;
  last_ping_ = number;
  awaited_pongs_ = count_up();
  send({Kind::ping, control::every_proxy, number});
}

void ProxySet::note_pong(Proxy& proxy, int number) {
  if (proxy.state != State::up || number <= proxy.last_pong) return;
  proxy.last_pong = number;
  if (number == last_ping_) --awaited_pongs_;
}

std::vector<int> ProxySet::unresponsive() const {
  const auto owes_pong = [this](int id) {
    return id != control::root_id && is_up(id) && proxies_[id].last_pong < last_ping_;
  };
  std::vector<int> found;
  for (const Proxy& proxy : proxies_) {
    if (owes_pong(proxy.member.id) && !owes_pong(proxy.member.parent))
      found.push_back(proxy.member.id);
  }
  return found;
}

void ProxySet::lose(int proxy, const std::string& cause) {
  below_.abandon(proxy);
  from_below({Kind::gone, proxy, 0, encode(control::Gone{cause})});
}

std::vector<int> ProxySet::below(int proxy) const {
  std::vector<int> found;
  for (const int child : proxies_[proxy].children) {
    if (proxies_[child].member.parent != proxy) continue;  // mpirun started it directly
    if (proxies_[child].state <= State::up) found.push_back(child);
    const std::vector<int> further = below(child);
    found.insert(found.end(), further.begin(), further.end());
  }
  return found;
}

void ProxySet::on_gone(Proxy& proxy, control::Gone gone) {
  if (proxy.state > State::up || (proxy.state == State::starting && !answer_)) return;
  const control::Member& member = proxy.member;
  std::vector<int> cut_off = below(member.id);
  if (proxy.state == State::up) {
    std::string message = fmt::format("lost {}: {}", member.target.name, gone.cause);
    if (!cut_off.empty()) message += fmt::format(" (and {} hosts behind it)", cut_off.size());
    cut_off.push_back(member.id);
    for (const int id : cut_off) {
      if (proxies_[id].state == State::up && proxies_[id].last_pong < last_ping_) --awaited_pongs_;
      proxies_[id].state = State::failed;
    }
    message = with_stray_output(message, member.target.name, gone.stray_output);
    proxy.failure = std::move(gone);
    return events_.lost(cut_off, message);
  }
  if (member.parent == control::root_id) {
    proxy.state = State::failed;
    proxy.failure = std::move(gone);
    --starting_;
    if (!waits_for_all_ && !std::exchange(has_failure_, true)) {
      give_up_at_ = monotonic_seconds() + settling_time;
    }
  } else {
    log_.write(Log::steps, "{} cannot reach {} ({}); going there directly", name_of(member.parent),
               member.target.name, gone.cause);
    proxy.failure = std::move(gone);
    cut_off.push_back(member.id);
  }
  start_directly(cut_off);
  check_reach();
}

void ProxySet::start_directly(const std::vector<int>& proxies) {
  for (const int id : proxies) {
    proxies_[id].member.parent = control::root_id;
    below_.start({&proxies_[id].member, 1});
  }
}

// Each answer renews the deadline, so that a large launch is not cut short while it advances.
void ProxySet::check_reach() {
  const double limit = settings_.seconds("ROSTER_LAUNCH_TIMEOUT");
  if (!has_failure_) give_up_at_ = limit > 0 ? monotonic_seconds() + limit : INFINITY;
  if (starting_ == 0 && answer_) agent_.loop.post([this] { answer_reach(); });
}

void ProxySet::watch_reach() {
  if (agent_.is_asking()) check_reach();
  const double now = monotonic_seconds();
  if (now >= give_up_at_) return answer_reach();
  watch_.start(watch_interval, [this] { watch_reach(); });
  if (now < reach_began_ + quiet_launch || agent_.is_asking()) return log_.show_progress("");
  std::vector<std::string> awaited;
  for (const Proxy& proxy : proxies_) {
    if (proxy.state == State::starting) awaited.push_back(proxy.member.target.name);
  }
  const std::string progress = fmt::format("{} of {} hosts are up; waiting for {}", count_up(),
                                           proxies_.size(), listing(awaited, 2));
  if (now > reach_began_ + long_launch && !std::exchange(has_logged_wait_, true)) {
    log_.write(Log::warnings, "{}", progress);
  }
  log_.show_progress(progress);
}

void ProxySet::answer_reach() {
  if (!answer_) return;
  watch_.cancel();
  log_.show_progress("");
  Reached reached{.proxies = wanted_, .failures = describe_failures(wanted_)};
  contacts_.stop();
  for (const int id : wanted_) reached.facts.push_back(proxies_[id].facts);
  std::exchange(answer_, {})(std::move(reached));
}

// Gives up on those that are still starting. Hosts that failed alike share a message.
std::vector<ProxySet::Failure> ProxySet::describe_failures(const std::vector<int>& proxies) {
  std::vector<Failure> failures;
  std::map<std::string, std::size_t> index_of_cause;
  for (const int id : std::set(proxies.begin(), proxies.end())) {
    Proxy& proxy = proxies_[id];
    if (proxy.state == State::up) continue;
    if (proxy.state == State::starting) {
      proxy.failure = below_.failure_so_far(id);
      proxy.failure.stray_output += contacts_.diagnostics(id);
      if (proxy.failure.cause.empty()) {
        proxy.failure.cause =
            fmt::format("no answer in {:.0f} s{}", monotonic_seconds() - reach_began_,
                        has_failure_ ? ", and no longer waited for" : "");
      }
      proxy.state = State::failed;
      below_.abandon(id);
    }
    const auto [index, is_new] = index_of_cause.try_emplace(proxy.failure.cause, failures.size());
    if (is_new) {
      failures.push_back(
          {.cause = proxy.failure.cause,
           .message = with_stray_output("", name_of(id), proxy.failure.stray_output)});
    }
    failures[index->second].hosts.push_back(name_of(id));
  }
  for (Failure& failure : failures) {
    failure.message.insert(
        0, fmt::format("cannot start on {}: {}", listing(failure.hosts), failure.cause));
  }
  return failures;
}

void ProxySet::dismiss_all() {
  proxy_by_address_.clear();
  for (Proxy& proxy : proxies_) {
    if (proxy.state != State::up) continue;
    proxy.state = State::failed;
    // Later, since one of its frames may be being handled.
    agent_.loop.post([this, id = proxy.member.id] {
      if (!is_finishing_) below_.abandon(id);
    });
  }
}

void ProxySet::finish_all() {
  if (std::exchange(is_finishing_, true)) return;
  answer_ = {};
  watch_.cancel();
  log_.show_progress("");
  contacts_.stop();
  below_.abandon_unconnected();
  below_.send({Kind::finish});
  if (below_.empty()) agent_.loop.post([this] { report_finished(); });
}

void ProxySet::report_finished() {
  contacts_.close();
  events_.finished();
}

void ProxySet::abandon() {
  for (const Proxy& proxy : proxies_) below_.abandon(proxy.member.id);
  is_finishing_ = false;
  finish_all();
}

int ProxySet::count_up() const {
  return static_cast<int>(std::ranges::count(proxies_, State::up, &Proxy::state));
}

std::vector<std::string> ProxySet::unfinished_hosts() const {
  std::vector<std::string> names;
  for (const Proxy& proxy : proxies_) {
    if (proxy.state == State::up) names.push_back(proxy.member.target.name);
  }
  return names;
}

}  // namespace roster::mpirun
