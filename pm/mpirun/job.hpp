// One run of mpirun, from the first connection to the exit status: hears what the proxies, the
// user and the clock say, and hands each to the part that deals with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async/signals.hpp"
#include "pm/cli/command_line.hpp"
#include "pm/mpirun/ending.hpp"
#include "pm/mpirun/fleet.hpp"
#include "pm/mpirun/input.hpp"
#include "pm/mpirun/inquiry.hpp"
#include "pm/mpirun/launcher.hpp"
#include "pm/mpirun/outcome.hpp"
#include "pm/mpirun/output/credit.hpp"
#include "pm/mpirun/output/output.hpp"
#include "pm/mpirun/spawn.hpp"
#include "pm/mpirun/voice.hpp"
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

 private:
  Order first_order();
  void group_started(const Group& group);
  void group_refused(const std::vector<Order::Refusal>& refusals);
  int serve(Order order);

  void hear(const control::Frame& frame);
  void relay_output(OutputStream stream, const control::Frame& frame);
  void send_input(std::string_view bytes);
  void signalled(int number);
  void suspend();
  void time_out();
  void lose_hosts(const std::vector<int>& proxies, const std::string& message);

  void send_to_child(int child, std::string message) override;
  void fence_broken(pmi::RankId missing) override;
  void fence_abandoned(pmi::RankId missing) override;
  void spawn_requested(int ticket, pmi::SpawnRequest request) override;

  const CommandLine& line_;
  Request request_;
  std::optional<int> input_rank_;
  Loop loop_;
  Signals signals_;
  Output output_;
  Voice voice_;
  Fleet fleet_;
  Credit credit_;
  Input input_;
  Outcome outcome_;
  pmi::Root pmi_;
  Launcher launcher_;
  Ending ending_;
  Inquiry inquiry_;
  Spawner spawner_;

  int input_proxy_ = control::every_proxy;
  int unsuspended_proxies_ = 0;
  Timer timeout_{loop_};
  Timer suspension_{loop_};
};

}  // namespace roster::mpirun
