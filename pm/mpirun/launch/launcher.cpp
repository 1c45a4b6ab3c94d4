#include "pm/mpirun/launch/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <map>
#include <memory>
#include <thread>

#include "base/error.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/io/rank_setting.hpp"
#include "pm/mpirun/launch/shares.hpp"
#include "pm/mpirun/mpir/symbols.h"
#include "pm/mpirun/working_directory.hpp"

namespace roster::mpirun {

using control::Kind;

Launcher::Launcher(Loop& loop, const CommandLine& line, ProxySet& proxy_set, pmi::Root& pmi,
                   Outcome& outcome, Staging& staging)
    : loop_(loop),
      context_{line, environ, working_directory(line),
               static_cast<int>(std::hash<std::string>()(proxy_set.options().name) >> 33)},
      proxy_set_(proxy_set),
      pmi_(pmi),
      outcome_(outcome),
      staging_(staging) {
  for (const Segment& segment : line.segments) {
    for (const auto& [name, value] : segment.environment.values) {
      if (name == "ROSTER_LIBRARY") fail("{} holds for a whole job: use --library", name);
    }
  }
}

void Launcher::launch(LaunchRequest launch_request) {
  queue_.push_back(std::move(launch_request));
  if (queue_.size() == 1) begin();
}

void Launcher::begin() {
  const LaunchRequest& launch_request = queue_.front();
  const auto id = static_cast<int>(groups_.size());
  groups_.push_back({id, outcome_.add_group(id, launch_request.request), launch_request.segments});
  refusals_.clear();
  launch_request.admission ? await_admission({}) : reach();
}

void Launcher::await_admission(std::span<const ProxySet::Failure> failures) {
  const auto admitted = [this](Request request) {
    if (!is_busy()) return;
    for (const auto& [proxy, cause] : std::exchange(unstaged_, {}))
      queue_.front().warn(
          fmt::format("--queue passes over {}: {}", proxy_set_.name_of(proxy), cause));
    queue_.front().request = std::move(request);
    queue_.front().admitted();
    reach();
  };
  const auto refused = [this](int status, const std::string& cause) {
    if (!is_busy()) return;
    if (!unstaged_.empty()) return refuse_staging();
    refusals_.push_back({status, cause});
    conclude();
  };
  // Or the loss of a host that the job no longer has would end it.
  proxy_set_.dismiss_all();
  queue_.front().queued();
  queue_.front().admission->wait(failures, {admitted, refused});
}

void Launcher::reach() {
  proxy_set_.reach(queue_.front().request, [this](ProxySet::Reached reached) {
    if (is_busy()) plan(std::move(reached));
  });
}

void Launcher::plan(ProxySet::Reached reached) {
  if (queue_.front().admission && !reached.failures.empty())
    return await_admission(reached.failures);
  for (auto& failure : reached.failures) {
    refusals_.push_back({exit_status::host_lost, std::move(failure.message)});
    for (const std::string& host : failure.hosts)
      refusals_.back().hosts.push_back({host, failure.cause});
  }
  if (!refusals_.empty()) return conclude();

  // Spawned ranks bind after those that are on the machine already.
  std::map<int, int> running_on_proxy;
  for (const Outcome::Process& process : outcome_.processes()) {
    if (process.state == Outcome::State::running) ++running_on_proxy[process.proxy];
  }
  for (std::size_t host = 0; host < reached.facts.size(); ++host) {
    reached.facts[host].ranks_before = running_on_proxy[reached.proxies[host]];
  }

  const auto plan_for = [facts = std::move(reached.facts)](const Request& request) {
    return make_plan(request, facts);
  };
  const Request& request = queue_.front().request;
  if (!request.traffic) return adopt([&] { return plan_for(request); }, reached.proxies);

  // A map from traffic may take seconds, during which signals and lost hosts must be heard. The
  // thread may outlive the launch: a job is never destroyed, and launches nothing after stop().
  const auto mapped = std::make_shared<std::packaged_task<Plan(const Request&)>>(plan_for);
  const auto map = [this, mapped, request, proxies = std::move(reached.proxies)] {
    (*mapped)(request);
    loop_.post([this, mapped, proxies] {
      if (is_busy()) adopt([&] { return mapped->get_future().get(); }, proxies);
    });
  };
  try {
    std::thread(map).detach();
  } catch (const std::system_error&) {
    map();  // ulimit -u allows no thread
  }
}

void Launcher::adopt(const std::function<Plan()>& get_plan, std::span<const int> proxy_of_host) {
  Group& group = groups_.back();
  try {
    group.plan = get_plan();
    outcome_.replace_group(group.first_process, group.plan);
    if (group.id == 0) check_rank_settings(context_.line.settings, group.plan.size());
  } catch (const Error& error) {
    refusals_.push_back({exit_status::refused, error.what()});
    return conclude();
  }
  group.proxy_of_machine.clear();
  for (const Machine& machine : group.plan.machines) {
    group.proxy_of_machine.push_back(proxy_of_host[machine.host]);
  }
  // A copy, since the call may drop the request.
  if (const auto planned = queue_.front().planned; planned(group.plan)) stage_files();
}

void Launcher::stage_files() {
  staging_.send(groups_.back().proxy_of_machine, [this](StageIn::Refusals refusals) {
    if (refusals.empty()) return prepare();
    if (!is_busy()) return;
    unstaged_ = std::move(refusals);
    if (queue_.front().admission != nullptr && staging_.blames_hosts()) return stage_elsewhere();
    refuse_staging();
  });
}

// A host with a full disk is always the first to be free again, and would fail a whole sweep.
void Launcher::stage_elsewhere() {
  const Group& group = groups_.back();
  std::vector<ProxySet::Failure> failures;
  for (const Machine& machine : group.plan.machines) {
    const auto refusal = unstaged_.find(group.proxy_of(machine.ranks.front()));
    if (refusal == unstaged_.end()) continue;
    const std::string& host = group.plan.hosts[machine.host].name;
    failures.push_back({refusal->second, {host}, fmt::format("{}: {}", host, refusal->second)});
  }
  await_admission(failures);
}

void Launcher::refuse_staging() {
  const StageIn::Refusals refusals = std::exchange(unstaged_, {});
  for (const auto& [proxy, cause] : refusals) unprepared_.insert(proxy);
  for (const auto& [proxy, cause] : refusals) prepared(proxy, {exit_status::refused, cause});
}

void Launcher::prepare() {
  const LaunchRequest& launch_request = queue_.front();
  const Group& group = groups_.back();
  Shares shares(group.plan, context_.line.poe ? std::optional(context_.partition) : std::nullopt,
                launch_request.reads_input);
  for (const Machine& machine : group.plan.machines) {
    control::Assign share{shares.of(machine)};
    const int proxy = group.proxy_of(machine.ranks.front());
    share.claim.resources = resources_of(group.plan, machine);
    if (!share.claim.resources.empty()) share.claim.machine = proxy_set_.identity_of(proxy);
    if (launch_request.admission) launch_request.admission->sign(share.claim, group.plan);
    proxy_set_.send({Kind::assign, proxy, group.id, encode(share)});
    unprepared_.insert(proxy);
  }

  control::Prepare description = describe_group(context_, group.segments, group.plan);
  description.group = group.id;
  description.first_process = group.first_process;
  description.inheritance = launch_request.inheritance;
  description.is_held = group.id == 0 && MPIR_being_debugged != 0;
  proxy_set_.send({Kind::prepare, control::every_proxy, group.id, encode(description)});

  pmi::Group for_pmi = control::pmi_group(description, proxy_set_.options().name);
  for_pmi.children = proxy_set_.take_children_with_ranks(group.id);
  pmi_.add_group(for_pmi);
}

void Launcher::prepared(int proxy, const control::Prepared& answer) {
  if (!is_busy() || unprepared_.erase(proxy) == 0) return;
  const Group& group = groups_.back();
  if (answer.status != 0) {
    refusals_.push_back(
        {answer.status, answer.cause, {}, {{proxy_set_.name_of(proxy), answer.cause}}});
    const auto machine = std::ranges::find(group.proxy_of_machine, proxy);
    for (const int rank : group.plan.machines[machine - group.proxy_of_machine.begin()].ranks) {
      if (answer.app >= 0 && answer.app != group.plan.ranks[rank].app) continue;
      refusals_.back().processes.push_back(group.first_process + rank);
    }
  }
  if (!answer.shared.empty()) shared_by_proxy_[proxy] = answer.shared;
  if (!unprepared_.empty()) return;
  warn_of_shared_resources();
  if (refusals_.empty()) start();
  conclude();
}

void Launcher::warn_of_shared_resources() {
  const auto shared = std::exchange(shared_by_proxy_, {});
  if (shared.empty()) return;
  const auto& [proxy, what] = *shared.begin();
  const auto others = std::ssize(shared) - 1;
  queue_.front().warn(
      fmt::format("another of your jobs holds {} on {}{}{}", what, proxy_set_.name_of(proxy),
                  others == 0 ? "" : ", and some on " + counted(others, "more host"),
                  context_.line.settings.yes("ROSTER_QUEUE") ? "" : "; --queue takes free ones"));
}

void Launcher::start() {
  const Group& group = groups_.back();
  proxy_set_.send({Kind::start, control::every_proxy, group.id});
  for (int rank = 0; rank < group.plan.size(); ++rank) {
    outcome_.started(group.first_process + rank, group.proxy_of(rank));
  }
}

void Launcher::conclude() {
  const LaunchRequest launch_request = std::move(queue_.front());
  queue_.pop_front();
  const auto refusals = std::move(refusals_);
  const Group& group = groups_.back();
  if (is_busy()) begin();
  if (refusals.empty()) {
    launch_request.started(group);
  } else {
    launch_request.refused(refusals);
  }
}

}  // namespace roster::mpirun
