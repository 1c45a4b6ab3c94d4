// One call of a collective, its arguments checked, and what carries it out.
#pragma once

#include "mpi/coll/algorithms.hpp"

namespace roster::mpi {

struct Topology;

// A side that does not apply to this rank is empty. Where the program said MPI_IN_PLACE, both sides
// name the same memory.
struct Collective {
  Pattern pattern;
  Blocks send;
  Blocks receive;  // also bcast's data
  int root = 0;
  Reducer reducer;
  bool overwrites_send = false;        // an in-place alltoall
  bool internal = false;               // the library's own: not counted, and not bound by settings
  const Topology* topology = nullptr;  // for the neighbourhood collectives

  Choice* choice() const { return internal ? nullptr : &Choice::of(pattern); }
};

// `remote` is the other group of an intercommunicator, or null.
Routine carry_out(const Collective& collective, Team& team, const Group* remote);

// Its parts for intercommunicators.
Routine move_between_groups(const Collective& collective, Team& team, const Group& remote);
Routine reduce_between_groups(Operands operands, int root, Team& team, const Group& remote);
Routine allreduce_between_groups(Operands operands, Team& team, const Group& remote);

}  // namespace roster::mpi
