// One call of a collective, its arguments checked, and what carries it out.
#pragma once

#include "mpi/coll/algorithms.hpp"

namespace roster::mpi {

struct Topology;

// A side that does not apply to this rank is empty. Where the program said MPI_IN_PLACE, both sides
// name the same memory.
struct Collective {
  // As an aggregate it would be cleared as a whole first, which costs a tenth of a short call.
  explicit Collective(Pattern kind, int root_rank = 0) : pattern(kind), root(root_rank) {}

  // One of the library's own, which is neither counted nor bound by the settings.
  static Collective internal(Pattern kind, Blocks outgoing = {}, Blocks incoming = {}) {
    Collective collective(kind);
    collective.send = std::move(outgoing);
    collective.receive = std::move(incoming);
    collective.is_internal = true;
    return collective;
  }

  Pattern pattern;
  int root;
  Blocks send;
  Blocks receive;  // also bcast's data
  Reducer reducer;
  bool overwrites_send = false;  // an in-place alltoall
  bool is_internal = false;
  const Topology* topology = nullptr;  // for the neighbourhood collectives

  Choice* choice() const { return is_internal ? nullptr : &Choice::of(pattern); }
};

// `remote` is the other group of an intercommunicator, or null.
Routine carry_out(const Collective& collective, Team& team, const Group* remote);

// Its parts for intercommunicators.
Routine move_between_groups(const Collective& collective, Team& team, const Group& remote);
Routine reduce_between_groups(Operands operands, int root, Team& team, const Group& remote);
Routine allreduce_between_groups(Operands operands, Team& team, const Group& remote);

}  // namespace roster::mpi
