#include "pm/check/checkup.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/async/process.hpp"
#include "base/error.hpp"
#include "pm/check/examinations.hpp"
#include "pm/check/placement.hpp"
#include "pm/check/table.hpp"
#include "pm/check/unreached.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/launcher.hpp"

namespace roster::checkup {
namespace {

using bootstrap::Method;

// For the proxies to say that they have gone; after that, closing their streams ends them.
constexpr double parting_limit = 3;
constexpr double last_words_limit = 1;

class Checkup {
 public:
  Checkup(const CommandLine& line, Request request)
      : line_(line),
        request_(std::move(request)),
        surroundings_{line, environ, mpirun::working_directory(line)},
        signals_(loop_, [this](int number) { signalled(number); }),
        output_(loop_, line.settings, static_cast<int>(request_.host_of_rank.size()),
                {[this] { stop_if_all_is_said(); }, [](const std::string&) {}}),
        voice_(output_, line.settings),
        fleet_(loop_, signals_, line.settings, request_, voice_,
               {[this](const control::Frame& frame) { examinations_.hear(frame); },
                [this](const auto& proxies, const auto& message) { lose(proxies, message); },
                [this] { proxies_have_gone(); }}),
        examinations_(loop_, fleet_, [this] { finish(); }) {}

  Conclusion run() {
    fleet_.wait_for_all();
    fleet_.reach(request_, [this](const mpirun::Fleet::Reached& reached) { examine(reached); });
    for (const std::string& warning : line_.warnings) voice_.warn(warning);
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
  void examine(const mpirun::Fleet::Reached& reached) {
    proxies_ = reached.proxies;
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      if (!verdicts_.contains(proxies_[host])) judge_login(proxies_[host], reached.facts[host]);
    }
    if (cut_short_status_ != 0 || fleet_.count_up() == 0) return finish();

    const Placement placement = place_where_possible(request_, reached.facts);
    for (const std::string& warning : placement.plan.warnings) voice_.warn(warning);
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      if (placement.refusals[host].empty() || !fleet_.is_up(proxies_[host])) continue;
      verdicts_[proxies_[host]].add_failure(
          Column::topology, "it cannot bind its ranks as asked",
          "bind in another way, or leave the host out; --explain --probe shows what it has",
          placement.refusals[host]);
    }
    examinations_.begin(subjects(placement, reached.facts));
  }

  void judge_login(int proxy, const HostFacts& facts) {
    Verdict& verdict = verdicts_[proxy];
    const Method method = fleet_.method_of(proxy);
    const control::Gone& failure = fleet_.failure_of(proxy);
    verdict[Column::ssh] = method == Method::ssh ? "ok" : method == Method::srun ? "srun" : "local";
    if (!fleet_.is_up(proxy)) {
      const auto lost = lost_early_.find(proxy);
      const control::Gone gone = lost == lost_early_.end() ? failure : lost->second;
      return verdict.findings.push_back(explain_unreached(gone, method, fleet_.name_of(proxy)));
    }
    verdict[Column::proxy] = ROSTER_VERSION;  // the greeting admits no other
    verdict[Column::topology] = describe_topology(*facts.topology);
    if (failure.cause.empty()) return;
    verdict.add_warning(Column::ssh,
                        "its parent in the launch tree cannot log in to it, which delays a launch",
                        "let the hosts log in to each other, or use -fanout 0", failure.cause);
  }

  std::vector<Examinations::Subject> subjects(const Placement& placement,
                                              const std::vector<HostFacts>& facts) {
    const Plan& plan = placement.plan;
    std::vector<Segment> segments = line_.segments;
    segments.resize(request_.app_sizes.size());  // a saved plan may have more, if none is named
    control::Prepare group = describe_group(surroundings_, segments, plan);
    group.machine_runs.clear();
    group.machine_names.clear();
    const Survey common{
        .module_folder = module_folder(), .group = encode(group), .job_ranks = plan.size()};
    const bool all_read = line_.settings.text("ROSTER_STDIN") == "all";

    std::vector<const Machine*> machine_of_host(plan.hosts.size());
    for (int rank = 0; rank < plan.size(); ++rank) {
      machine_of_host[plan.ranks[rank].host] = &plan.machine_of(rank);
    }
    std::vector<Examinations::Subject> found;
    std::set<int> seen;
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      const int proxy = proxies_[host];
      const Machine* machine = machine_of_host[host];
      if (machine == nullptr || !fleet_.is_up(proxy) || !seen.insert(proxy).second) continue;
      Survey survey = common;
      survey.method = fleet_.method_of(proxy);
      survey.ranks = static_cast<int>(machine->ranks.size());
      survey.readers = all_read ? survey.ranks : 1;
      for (const int rank : machine->ranks) {
        const int app = plan.ranks[rank].app;
        if (survey.apps.empty() || survey.apps.back() != app) survey.apps.push_back(app);
        survey.threads = std::max(survey.threads, plan.binding_of(rank).threads);
      }
      const Binding& binding = plan.binding_of(machine->ranks.front());
      found.push_back({proxy, facts[host].identity, machine->assumed.empty() ? binding : Binding(),
                       std::move(survey), &verdicts_[proxy]});
    }
    return found;
  }

  void lose(const std::vector<int>& proxies, const std::string& message) {
    for (const int proxy : proxies) {
      lost_early_[proxy] = {.cause = message.substr(0, message.find('\n')), .logged_in = true};
      examinations_.lose(proxy, message);
    }
  }

  void signalled(int number) {
    if (number != SIGINT && number != SIGTERM && number != SIGHUP) return;
    cut_short(exit_status::of_signal(number), describe_signal(number));
  }

  // What is known by then is still shown.
  void cut_short(int status, const std::string& cause) {
    if (is_finished_) return fleet_.abandon();
    cut_short_status_ = status;
    cut_short_cause_ = cause;
    fleet_.answer_reach();
    finish();
  }

  void finish() {
    if (std::exchange(is_finished_, true)) return;
    calls_tried_ = examinations_.conclude();
    deadline_.start(parting_limit, [this] { fleet_.abandon(); });
    fleet_.dismiss();
  }

  void proxies_have_gone() {
    is_alone_ = true;
    deadline_.start(last_words_limit, [this] { loop_.stop(); });
    stop_if_all_is_said();
  }

  void stop_if_all_is_said() {
    if (is_alone_ && output_.is_idle()) loop_.stop();
  }

  Conclusion conclusion() const {
    std::vector<HostVerdict> hosts;
    hosts.reserve(proxies_.size());
    for (std::size_t host = 0; host < proxies_.size(); ++host) {
      hosts.push_back({request_.hosts[host].name, verdicts_.at(proxies_[host])});
    }
    std::string text = verdict_table(hosts) + "\n";
    if (const std::string findings = finding_list(hosts); !findings.empty())
      text += findings + "\n";
    if (cut_short_status_ != 0) {
      return {fmt::format("{}The check was cut short by {}.\n", text, cut_short_cause_),
              cut_short_status_};
    }
    if (hosts.size() > 1) text += calls_tried_ + "\n";
    if (request_.hosts_left_out > 0) {
      text += fmt::format("Not checked: {} that would get no rank.\n",
                          counted(request_.hosts_left_out, "host"));
    }
    const bool has_failed =
        std::ranges::any_of(hosts, [](const auto& host) { return host.has(Severity::failure); });
    return {text + verdict_summary(hosts) + "\n", has_failed ? exit_status::failed : 0};
  }

  const CommandLine& line_;
  Request request_;
  mpirun::Surroundings surroundings_;
  Loop loop_;
  Signals signals_;
  mpirun::Output output_;
  mpirun::Voice voice_;
  mpirun::Fleet fleet_;
  Examinations examinations_;
  Timer deadline_{loop_};

  std::vector<int> proxies_;                 // by host
  std::map<int, Verdict> verdicts_;          // by proxy
  std::map<int, control::Gone> lost_early_;  // by proxy: while others were still being reached
  std::string calls_tried_;
  int cut_short_status_ = 0;
  std::string cut_short_cause_;
  bool is_finished_ = false;
  bool is_alone_ = false;
};

}  // namespace

void become_examiner() {
  const std::string program = module_folder() / "roster-examiner";
  ::execl(program.c_str(), program.c_str(), nullptr);
  fail_with_errno("run " + program);
}

Conclusion check_cluster(const CommandLine& line, Request request) {
  request.detail = std::max(request.detail, TopologyDetail::cpus);
  static Checkup checkup(line, std::move(request));  // libssh's threads may outlast the call
  return checkup.run();
}

}  // namespace roster::checkup
