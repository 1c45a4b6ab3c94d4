// One run of mpirun, from the first connection to the exit status: receives frames, signals and
// time-outs, and passes each to the part that handles it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ipc/signals.hpp"
#include "pm/cli/command_line.hpp"
#include "pm/mpirun/end/outcome.hpp"
#include "pm/mpirun/end/shutdown.hpp"
#include "pm/mpirun/inspection.hpp"
#include "pm/mpirun/io/credit.hpp"
#include "pm/mpirun/io/input.hpp"
#include "pm/mpirun/io/output.hpp"
#include "pm/mpirun/io/terminal_relay.hpp"
#include "pm/mpirun/launch/launcher.hpp"
#include "pm/mpirun/launch/spawn.hpp"
#include "pm/mpirun/log.hpp"
#include "pm/mpirun/mpir/starter.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"
#include "pm/mpirun/stage/staging.hpp"
#include "pm/traffic/recording.hpp"
#include "pmi/server/root.hpp"

namespace roster::mpirun {

// Threads that serve it never end, so leave the process without destroying it.
class Job final : pmi::RootListener {
 public:
  // Throws if the settings cannot work; nothing has started then.
  Job(const CommandLine& line, Request request);

  // Both return the exit status.
  int run();
  // Reaches the hosts and makes the plan, but starts no rank.
  int probe(Plan& plan);
  const Outcome& outcome() const { return outcome_; }
  const Plan& plan_of(int group) const { return launcher_.group(group).plan; }
  // After run(), for --record-traffic. Returns a warning, if any; throws if it cannot write.
  std::optional<std::string> save_traffic();

 private:
  LaunchRequest first_launch();
  void group_started(const Group& group);
  void group_refused(const std::vector<LaunchRequest::Refusal>& refusals);
  int serve(LaunchRequest launch_request);

  void receive(const control::Frame& frame);
  void relay_output(OutputStream stream, const control::Frame& frame);
  void send_input(std::string_view bytes);
  void signalled(int number);
  void suspend();
  void start_timeout();
  void time_out();

  void send_to_child(int child, std::string message) override;
  void fence_broken(pmi::RankId missing) override;
  void fence_abandoned(pmi::RankId missing) override;
  void spawn_requested(int ticket, pmi::SpawnRequest request) override;

  const CommandLine& line_;
  Request request_;
  std::optional<int> input_rank_;
  std::optional<traffic::Recording> recording_;
  Loop loop_;
  Signals signals_;
  Output output_;
  Log log_;
  ProxySet proxy_set_;
  Admission admission_{loop_, line_, request_, proxy_set_, log_};
  Credit credit_;
  Input input_;
  Outcome outcome_;
  pmi::Root pmi_;
  Staging staging_;
  Launcher launcher_;
  Shutdown shutdown_;
  Inspection inspection_;
  Spawner spawner_;
  MpirStarter mpir_{proxy_set_};
  std::optional<TerminalRelay> terminal_;

  int input_proxy_ = control::every_proxy;
  int unsuspended_proxies_ = 0;
  bool is_timeout_deferred_ = false;
  Timer timeout_{loop_};
  Timer suspension_{loop_};
};

}  // namespace roster::mpirun
