// For a tree under Slurm. One step starts every proxy, and mpirun collects the contacts that they
// print, so that each can be called by its parent in the tree.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bootstrap/launch_agent.hpp"
#include "pm/control/messages.hpp"

namespace roster::mpirun {

class StepContacts {
 public:
  // In the order of their ids, each with its target's `contact`.
  using Collected = std::function<void(std::vector<control::Member>)>;

  // `on_heard` is called for each host.
  StepContacts(bootstrap::LaunchAgent& agent, Callback on_heard)
      : agent_(agent), on_heard_(std::move(on_heard)), pause_(agent.loop) {}

  // All are passed on together, unless no host is heard for `patience` seconds. Then those heard so
  // far go ahead, so that a failure names only the silent ones.
  void collect(std::span<const control::Member> members, double patience, Collected collected);
  // What srun has said, if that member is still awaited.
  std::string diagnostics(int id) const;
  // Proxies that nobody has called yet exit.
  void stop();
  // Once the proxies have ended: waits a moment for srun.
  void close() { running_.clear(); }

 private:
  struct Host {
    control::Member member;
    std::shared_ptr<bootstrap::SlurmStep> step;
  };

  void pass_on();

  bootstrap::LaunchAgent& agent_;
  Callback on_heard_;
  Collected collected_;
  std::map<int, Host> hosts_;
  std::size_t unheard_ = 0;
  std::set<int> heard_;  // and not passed on yet
  std::set<std::shared_ptr<bootstrap::SlurmStep>> running_;
  Timer pause_;
};

}  // namespace roster::mpirun
