#include "pm/check/check.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/error.hpp"
#include "ipc/process.hpp"
#include "pm/check/json.hpp"
#include "pm/check/placement.hpp"
#include "pm/check/probe_set.hpp"
#include "pm/check/table.hpp"
#include "pm/check/unreached.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/launch/describe.hpp"
#include "pm/mpirun/stage/stage_in.hpp"
#include "pm/mpirun/working_directory.hpp"

namespace roster::checks {
namespace {

using bootstrap::Method;

// The time for the proxies to exit; after that, closing their streams ends them.
constexpr double parting_limit = 3;
constexpr double final_write_limit = 1;

class ClusterCheck {
 public:
  ClusterCheck(const CommandLine& line, Request request)
      : line_(line),
        request_(std::move(request)),
        context_{line, environ, mpirun::working_directory(line)},
        signals_(loop_, [this](int number) { signalled(number); }),
        output_(loop_, line.settings,
                {[this] { stop_if_output_is_written(); }, [](const std::string&) {}}),
        log_(output_, line.settings),
        proxy_set_(loop_, signals_, line.settings, request_, log_,
                   {[this](const control::Frame& frame) { receive(frame); },
                    [this](const auto& proxies, const auto& message) { lose(proxies, message); },
                    [this] { proxies_have_gone(); }}),
        probes_(loop_, proxy_set_, [this] { finish(); }) {
    if (line.staged) staging_.emplace(loop_, line, proxy_set_, log_);
  }

  Conclusion run() {
    proxy_set_.wait_for_all();
    proxy_set_.reach(request_,
                     [this](const mpirun::ProxySet::Reached& reached) { probe(reached); });
    for (const std::string& warning : line_.warnings) log_.warn(warning);
    if (const double limit = line_.settings.seconds("ROSTER_TIMEOUT"); limit > 0) {
      deadline_.start(limit, [this] { cut_short(exit_status::timed_out, "the time-out"); });
    }
    try {
      loop_.run();
    } catch (const std::exception& error) {
      cut_short(exit_status::failed, error.what());
      loop_.run();
    }
    return conclusion();
  }

 private:
  void probe(const mpirun::ProxySet::Reached& reached) {
    proxies_ = reached.proxies;
    facts_ = reached.facts;
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      if (!host_results_.contains(proxies_[host]))
        record_login(proxies_[host], reached.facts[host]);
    }
    if (cut_short_status_ != 0 || proxy_set_.count_up() == 0) return finish();

    const Placement placement = place_where_possible(request_, reached.facts);
    for (const std::string& warning : placement.plan.warnings) log_.warn(warning);
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      if (placement.refusals[host].empty() || !proxy_set_.is_up(proxies_[host])) continue;
      host_results_[proxies_[host]].add_failure(
          Column::topology, "it cannot bind its ranks as asked",
          "bind in another way, or leave the host out; --explain --probe shows what it has",
          placement.refusals[host]);
    }
    auto hosts = probed_hosts(placement, reached.facts);
    staging_ ? stage_files(std::move(hosts)) : probes_.begin(std::move(hosts));
  }

  // For real, as only the copies show whether the program can run there.
  void stage_files(std::vector<ProbeSet::ProbedHost> hosts) {
    std::vector<int> proxies;
    std::ranges::transform(hosts, std::back_inserter(proxies), &ProbeSet::ProbedHost::proxy);
    staging_.value().send(proxies, false, [this, hosts](const auto& refusals) mutable {
      std::erase_if(hosts, [this](const auto& host) { return !proxy_set_.is_up(host.proxy); });
      for (ProbeSet::ProbedHost& host : hosts) {
        if (const auto refusal = refusals.find(host.proxy); refusal != refusals.end()) {
          host.host_result->add_failure(Column::program, refusal->second,
                                        "see to the cause, or put the files there yourself");
          host.request.staged = ProbeRequest::Staged::refused;
        } else if (const stage::Relocation* moved = staging_->relocation_of(host.proxy)) {
          auto group = control::decode<control::Prepare>(host.request.group);
          moved->apply(group);
          host.request.group = encode(group);
          if (!moved->folder.empty()) host.request.staged = ProbeRequest::Staged::yes;
        }
      }
      probes_.begin(std::move(hosts));
    });
  }

  void receive(const control::Frame& frame) {
    if (staging_) staging_->receive(frame);
    probes_.receive(frame);
  }

  void record_login(int proxy, const HostFacts& facts) {
    HostResult& host_result = host_results_[proxy];
    const Method method = proxy_set_.method_of(proxy);
    const control::Gone& failure = proxy_set_.failure_of(proxy);
    host_result[Column::ssh] = method == Method::ssh    ? "ok"
                               : method == Method::srun ? "srun"
                                                        : "local";
    if (!proxy_set_.is_up(proxy)) {
      const auto lost = lost_early_.find(proxy);
      const control::Gone gone = lost == lost_early_.end() ? failure : lost->second;
      return host_result.findings.push_back(
          explain_unreached(gone, method, proxy_set_.name_of(proxy)));
    }
    host_result[Column::proxy] = ROSTER_VERSION;  // the handshake refuses any other
    host_result[Column::topology] = describe_topology(*facts.topology);
    if (failure.cause.empty()) return;
    const std::string_view reach = method == Method::ssh ? "log in" : "connect";
    host_result.add_warning(
        Column::ssh,
        fmt::format("its parent in the launch tree cannot {} to it, which delays a launch", reach),
        fmt::format("let the hosts {} to each other, or use -fanout 0", reach), failure.cause);
  }

  std::vector<ProbeSet::ProbedHost> probed_hosts(const Placement& placement,
                                                 const std::vector<HostFacts>& facts) {
    const Plan& plan = placement.plan;
    std::vector<Segment> segments = line_.segments;
    segments.resize(request_.app_sizes.size());  // a saved plan may have more, if none is named
    control::Prepare group = describe_group(context_, segments, plan);
    group.machine_runs.clear();
    group.machine_names.clear();
    const ProbeRequest common{
        .module_folder = module_folder(), .group = encode(group), .job_ranks = plan.size()};
    const bool all_read = line_.settings.text("ROSTER_STDIN") == "all";

    std::vector<const Machine*> machine_of_host(plan.hosts.size());
    for (int rank = 0; rank < plan.size(); ++rank) {
      machine_of_host[plan.ranks[rank].host] = &plan.machine_of(rank);
    }
    std::vector<ProbeSet::ProbedHost> found;
    std::set<int> seen;
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      const int proxy = proxies_[host];
      const Machine* machine = machine_of_host[host];
      if (machine == nullptr || !proxy_set_.is_up(proxy) || !seen.insert(proxy).second) continue;
      ProbeRequest request = common;
      request.method = proxy_set_.method_of(proxy);
      request.ranks = static_cast<int>(machine->ranks.size());
      request.readers = all_read ? request.ranks : 1;
      for (const int rank : machine->ranks) {
        const int app = plan.ranks[rank].app;
        if (request.apps.empty() || request.apps.back() != app) request.apps.push_back(app);
        request.threads = std::max(request.threads, plan.binding_of(rank).threads);
      }
      const Binding& binding = plan.binding_of(machine->ranks.front());
      found.push_back({proxy, facts[host].identity, machine->assumed.empty() ? binding : Binding(),
                       std::move(request), &host_results_[proxy]});
    }
    return found;
  }

  void lose(const std::vector<int>& proxies, const std::string& message) {
    for (const int proxy : proxies) {
      lost_early_[proxy] = {.cause = message.substr(0, message.find('\n')), .logged_in = true};
      probes_.lose(proxy, message);
      if (staging_ && staging_->is_sending())
        host_results_[proxy].findings.push_back(lost_during_check(message));
    }
    if (staging_) staging_->lose(proxies);
  }

  void signalled(int number) {
    if (number != SIGINT && number != SIGTERM && number != SIGHUP) return;
    cut_short(exit_status::of_signal(number), describe_signal(number));
  }

  // What is known by then is still shown.
  void cut_short(int status, const std::string& cause) {
    if (is_finished_) return proxy_set_.abandon();
    cut_short_status_ = status;
    cut_short_cause_ = cause;
    proxy_set_.answer_reach();
    finish();
  }

  void finish() {
    if (std::exchange(is_finished_, true)) return;
    if (staging_) staging_->stop();
    connections_tried_ = probes_.conclude();
    deadline_.start(parting_limit, [this] { proxy_set_.abandon(); });
    proxy_set_.finish_all();
  }

  void proxies_have_gone() {
    proxies_are_gone_ = true;
    deadline_.start(final_write_limit, [this] { loop_.stop(); });
    stop_if_output_is_written();
  }

  void stop_if_output_is_written() {
    if (proxies_are_gone_ && output_.is_idle()) loop_.stop();
  }

  Conclusion conclusion() const {
    std::vector<HostRow> hosts;
    hosts.reserve(proxies_.size());
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      hosts.push_back(
          {request_.hosts[host].name, host_results_.at(proxies_[host]), facts_[host].topology});
    }
    const bool has_failed =
        std::ranges::any_of(hosts, [](const auto& host) { return host.has(Severity::failure); });
    const int status = cut_short_status_ != 0 ? cut_short_status_
                       : has_failed           ? exit_status::failed
                                              : 0;
    if (line_.check_as_json) return {results_as_json(hosts, status, cut_short_cause_), status};

    std::string text = host_result_table(hosts) + "\n";
    if (const std::string findings = finding_list(hosts); !findings.empty())
      text += findings + "\n";
    if (cut_short_status_ != 0) {
      return {fmt::format("{}The check was cut short by {}.\n", text, cut_short_cause_), status};
    }
    if (hosts.size() > 1) text += connections_tried_ + "\n";
    if (request_.hosts_left_out > 0) {
      text += fmt::format("Not checked: {} that would get no rank.\n",
                          counted(request_.hosts_left_out, "host"));
    }
    return {text + host_result_summary(hosts) + "\n", status};
  }

  const CommandLine& line_;
  Request request_;
  mpirun::JobContext context_;
  Loop loop_;
  Signals signals_;
  mpirun::Output output_;
  mpirun::Log log_;
  mpirun::ProxySet proxy_set_;
  ProbeSet probes_;
  std::optional<mpirun::StageIn> staging_;
  Timer deadline_{loop_};

  std::vector<int> proxies_;                 // by host
  std::vector<HostFacts> facts_;             // by host
  std::map<int, HostResult> host_results_;   // by proxy
  std::map<int, control::Gone> lost_early_;  // by proxy: while others were still being reached
  std::string connections_tried_;
  int cut_short_status_ = 0;
  std::string cut_short_cause_;
  bool is_finished_ = false;
  bool proxies_are_gone_ = false;
};

}  // namespace

void become_probe() {
  const std::string program = module_folder() / "roster-probe";
  ::execl(program.c_str(), program.c_str(), nullptr);
  fail_with_errno("run " + program);
}

Conclusion check_cluster(const CommandLine& line, Request request) {
  request.detail = TopologyDetail::devices;
  static ClusterCheck cluster_check(line,
                                    std::move(request));  // libssh's threads may outlast the call
  return cluster_check.run();
}

}  // namespace roster::checks
