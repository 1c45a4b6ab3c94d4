// MPI_Comm_spawn: turns a rank's request into an order like the command line's, for the same
// mapper.
//
// Children take the job's hosts, going on round the slots after the ranks that are running, unless
// the info key host, hosts or hostfile names others. They get their parent's environment options
// and working directory; the keys wdir and path work as the options of those names.
#pragma once

#include <functional>
#include <string>

#include "pm/mpirun/launcher.hpp"
#include "pm/mpirun/voice.hpp"

namespace roster::mpirun {

class Spawner {
 public:
  Spawner(const CommandLine& line, const Request& first_request, Launcher& launcher,
          const Outcome& outcome, pmi::Root& pmi, Voice& voice, Callback after_refusal)
      : line_(line),
        first_request_(first_request),
        launcher_(launcher),
        outcome_(outcome),
        pmi_(pmi),
        voice_(voice),
        after_refusal_(std::move(after_refusal)) {}

  // A spawn that fails is reported, and then is the parent's to handle: it does not end the job.
  void spawn(int ticket, const pmi::SpawnRequest& request);

 private:
  Order make_order(const pmi::SpawnRequest& request) const;
  AppOptions hosts_of_parent(pmi::RankId parent) const;
  void refuse(int ticket, pmi::RankId parent, const std::vector<Order::Refusal>& refusals);

  const CommandLine& line_;
  const Request& first_request_;
  Launcher& launcher_;
  const Outcome& outcome_;
  pmi::Root& pmi_;
  Voice& voice_;
  Callback after_refusal_;
  int starting_ranks_ = 0;  // ordered, and not yet running
};

}  // namespace roster::mpirun
