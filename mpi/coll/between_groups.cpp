// The collectives of intercommunicators. What a whole group shares crosses once, between the first
// ranks; the rest goes straight to whoever needs it.
#include "mpi/coll/collective.hpp"
#include "mpi/coll/messages.hpp"

namespace roster::mpi {
namespace {

Routine bcast_between_groups(Buffer data, int root, Team& team, const Group& remote) {
  Messages messages(team.channel, remote.world_ranks, 1);
  if (root == MPI_ROOT) {
    co_await messages.send(0, data);
    co_return;
  }
  if (team.rank == 0) co_await messages.receive(root, data);
  co_await bcast(team, data, 0);
}

// Gives all of each group what the other's first rank has.
Routine swap_and_spread(Buffer outgoing, Buffer incoming, Team& team, const Group& remote) {
  Messages messages(team.channel, remote.world_ranks, 2);
  if (team.rank == 0) co_await messages.receive(0, incoming).send(0, outgoing);
  co_await bcast(team, incoming, 0);
}

Routine barrier_between_groups(Team& team, const Group& remote) {
  co_await barrier(team);
  co_await swap_and_spread({}, {}, team, remote);
}

Routine reduce_scatter_between_groups(const Collective& collective, Team& team,
                                      const Group& remote) {
  const std::size_t total = collective.send.total_bytes(team.size);
  if (total == 0) co_return;
  const Scratch memory(total);
  const Blocks packed = Blocks::packed(collective.send, team.size, memory.data());
  copy_blocks(packed, collective.send, team.size);
  const Operands operands{collective.reducer, memory.data(), memory.data(), total};
  co_await allreduce_between_groups(operands, team, remote);
  copy(collective.receive.single(), packed[team.rank]);
}

// With the remote ranks from `first` up to `end`; either side may be null.
Routine exchange_with_remote(const Blocks* send, const Blocks* receive, int first, int end,
                             Team& team, const Group& remote) {
  Messages messages(team.channel, remote.world_ranks, 2 * (end - first));
  for (int peer = first; peer < end; ++peer) {
    if (receive != nullptr) messages.receive(peer, (*receive)[peer]);
    if (send != nullptr) messages.send(peer, (*send)[peer]);
  }
  co_await messages;
}

}  // namespace

Routine reduce_between_groups(Operands operands, int root, Team& team, const Group& remote) {
  Messages messages(team.channel, remote.world_ranks, 1);
  if (root == MPI_ROOT) {
    co_await messages.receive(0, operands.own_result());
    co_return;
  }
  const Scratch partial(team.rank == 0 ? operands.bytes : 0);
  operands.result = partial.data();
  co_await reduce(team, operands, 0);
  if (team.rank == 0) co_await messages.send(root, operands.own_result());
}

Routine allreduce_between_groups(Operands operands, Team& team, const Group& remote) {
  const Scratch partial(team.rank == 0 ? operands.bytes : 0);
  const Operands within{operands.reducer, operands.values, partial.data(), operands.bytes};
  co_await reduce(team, within, 0);
  co_await swap_and_spread(within.own_result(), operands.own_result(), team, remote);
}

Routine move_between_groups(const Collective& collective, Team& team, const Group& remote) {
  const Blocks* const send = &collective.send;
  const Blocks* const receive = &collective.receive;
  const int root = collective.root;
  if (root == MPI_PROC_NULL) return {};
  switch (collective.pattern) {
    case Pattern::barrier: return barrier_between_groups(team, remote);
    case Pattern::bcast: return bcast_between_groups(receive->single(), root, team, remote);
    case Pattern::reduce_scatter:
    case Pattern::reduce_scatter_block:
      return reduce_scatter_between_groups(collective, team, remote);
    case Pattern::gather:
    case Pattern::gatherv:
      if (root != MPI_ROOT)
        return exchange_with_remote(send, nullptr, root, root + 1, team, remote);
      return exchange_with_remote(nullptr, receive, 0, remote.size(), team, remote);
    case Pattern::scatter:
    case Pattern::scatterv:
      if (root != MPI_ROOT)
        return exchange_with_remote(nullptr, receive, root, root + 1, team, remote);
      return exchange_with_remote(send, nullptr, 0, remote.size(), team, remote);
    default: return exchange_with_remote(send, receive, 0, remote.size(), team, remote);
  }
}

}  // namespace roster::mpi
