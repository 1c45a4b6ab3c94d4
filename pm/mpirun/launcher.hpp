// Takes a group of ranks from a Request to running: reach the hosts, make the plan from what they
// really have, let every proxy check that it can start its share, and only then start any.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "pm/mpirun/describe.hpp"
#include "pm/mpirun/fleet.hpp"
#include "pm/mpirun/outcome.hpp"
#include "pmi/server/root.hpp"

namespace roster::mpirun {

// As the shell names it: where an automounter has put it may differ from host to host.
std::string working_directory(const CommandLine& line);

struct Group {
  int id = 0;
  int first_process = 0;
  std::vector<Segment> segments;
  Plan plan;
  std::vector<int> proxy_of_machine;

  int proxy_of(int rank) const { return proxy_of_machine[plan.ranks[rank].machine]; }
};

struct Order {
  // Why a group did not start; `processes` is empty where the cause is no rank's.
  struct Refusal {
    int status;
    std::string cause;
    std::vector<int> processes;
  };

  std::vector<Segment> segments;
  Request request;
  std::string inheritance;  // for spawned ranks

  std::function<bool(int rank)> reads_input;
  // May stop the launch by returning false.
  std::function<bool(const Plan&)> planned;
  std::function<void(const Group&)> started;
  std::function<void(const std::vector<Refusal>&)> refused;
};

class Launcher {
 public:
  Launcher(const CommandLine& line, Fleet& fleet, pmi::Root& pmi, Outcome& outcome);

  // Orders are served one at a time.
  void launch(Order order);
  void prepared(int proxy, const control::Prepared& answer);
  // Drops every order without an answer.
  void stop() { orders_.clear(); }

  bool is_busy() const { return !orders_.empty(); }
  const Group& group(int id) const { return groups_.at(id); }

 private:
  void begin();
  void plan(Fleet::Reached reached);
  void prepare();
  void start();
  void conclude();

  Surroundings surroundings_;
  Fleet& fleet_;
  pmi::Root& pmi_;
  Outcome& outcome_;
  std::deque<Order> orders_;
  std::deque<Group> groups_;
  std::set<int> unprepared_;
  std::vector<Order::Refusal> refusals_;
};

}  // namespace roster::mpirun
