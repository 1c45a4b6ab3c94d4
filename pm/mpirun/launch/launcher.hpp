// Takes a group of ranks from a Request to running: reach the hosts, make the plan from what they
// really have, let every proxy check that it can start its share, and only then start any.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "pm/mpirun/end/outcome.hpp"
#include "pm/mpirun/launch/admission.hpp"
#include "pm/mpirun/launch/describe.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"
#include "pm/mpirun/stage/staging.hpp"
#include "pmi/server/root.hpp"

namespace roster::mpirun {

struct Group {
  int id = 0;
  int first_process = 0;
  std::vector<Segment> segments;
  Plan plan;
  std::vector<int> proxy_of_machine;

  int proxy_of(int rank) const { return proxy_of_machine[plan.ranks[rank].machine]; }
};

struct LaunchRequest {
  // Why a group did not start; `processes` is empty where the cause is no rank's.
  struct Refusal {
    int status;
    std::string cause;
    std::vector<int> processes;
    std::vector<Outcome::FailedHost> hosts;
  };

  std::vector<Segment> segments;
  Request request;
  std::string inheritance;  // for spawned ranks

  // Under --queue, `request` names every host that would do, and this chooses among them.
  Admission* admission = nullptr;
  Callback queued;
  Callback admitted;

  std::function<bool(int rank)> reads_input;
  // May stop the launch by returning false.
  std::function<bool(const Plan&)> planned;
  std::function<void(const std::string&)> warn;
  std::function<void(const Group&)> started;
  std::function<void(const std::vector<Refusal>&)> refused;
};

class Launcher {
 public:
  Launcher(Loop& loop, const CommandLine& line, ProxySet& proxy_set, pmi::Root& pmi,
           Outcome& outcome, Staging& staging);

  // Requests are served one at a time.
  void launch(LaunchRequest launch_request);
  void prepared(int proxy, const control::Prepared& answer);
  // Drops every request without an answer.
  void stop() { queue_.clear(); }

  bool is_busy() const { return !queue_.empty(); }
  const Group& group(int id) const { return groups_.at(id); }

 private:
  void begin();
  void await_admission(std::span<const ProxySet::Failure> failures);
  void reach();
  void plan(ProxySet::Reached reached);
  void adopt(const std::function<Plan()>& get_plan, std::span<const int> proxy_of_host);
  void stage_files();
  void stage_elsewhere();
  void refuse_staging();
  void prepare();
  void warn_of_shared_resources();
  void start();
  void conclude();

  Loop& loop_;
  JobContext context_;
  ProxySet& proxy_set_;
  pmi::Root& pmi_;
  Outcome& outcome_;
  Staging& staging_;
  std::deque<LaunchRequest> queue_;
  std::deque<Group> groups_;
  StageIn::Refusals unstaged_;
  std::set<int> unprepared_;
  std::map<int, std::string> shared_by_proxy_;
  std::vector<LaunchRequest::Refusal> refusals_;
};

}  // namespace roster::mpirun
