#include "mpi/coll/collective.hpp"

#include "mpi/coll/messages.hpp"
#include "mpi/comm/topology.hpp"
#include "mpi/runtime/call.hpp"

namespace roster::mpi {
namespace {

Routine prepare_and_carry_out(const Collective& collective, Team& team, const Group* remote) {
  co_await team.prepare();
  co_await carry_out(collective, team, remote);
}

Routine exchange_with_neighbours(const Collective& collective, Team& team) {
  const Topology& topology = *collective.topology;
  Messages messages(team, topology.sources.size() + topology.destinations.size());
  for (int at = 0; at < std::ssize(topology.sources); ++at) {
    // Where a grid has one rank on both sides, what it sends down is what arrives from above.
    const int side = topology.kind == MPI_CART ? at ^ 1 : at;
    const int source = topology.sources[side];
    if (source != MPI_PROC_NULL) messages.receive(source, collective.receive[side]);
  }
  for (int side = 0; side < std::ssize(topology.destinations); ++side) {
    const int destination = topology.destinations[side];
    if (destination != MPI_PROC_NULL) messages.send(destination, collective.send[side]);
  }
  co_await messages;
}

Routine exchange(const Collective& collective, Team& team, const Blocks& send) {
  Choice* const choice = collective.choice();
  if (collective.pattern == Pattern::alltoall) {
    return send.single().bytes == 0 ? Routine() : alltoall(team, send, collective.receive, choice);
  }
  const Method method = decide(choice, Method::linear, send.total_bytes(team.size));
  return exchange_blocks(team, send, collective.receive, method);
}

Routine exchange_from_copy(const Collective& collective, Team& team) {
  const Scratch memory(collective.send.total_bytes(team.size));
  const Blocks saved = Blocks::packed(collective.send, team.size, memory.data());
  copy_blocks(saved, collective.send, team.size);
  co_await exchange(collective, team, saved);
}

Routine reduce_packed(const Collective& collective, Team& team, const Group* remote,
                      const Operands& operands) {
  if (remote != nullptr) {
    if (collective.pattern != Pattern::reduce)
      return allreduce_between_groups(operands, team, *remote);
    return reduce_between_groups(operands, collective.root, team, *remote);
  }
  Choice* const choice = collective.choice();
  switch (collective.pattern) {
    case Pattern::allreduce: return allreduce(team, operands, choice);
    case Pattern::reduce: return reduce(team, operands, collective.root, choice);
    default: return scan(team, operands, collective.pattern == Pattern::scan, choice);
  }
}

Routine reduce_with_packing(const Collective& collective, Team& team, const Group* remote) {
  const Buffer& values = collective.send.single();
  const Buffer& result = collective.receive.single();
  const std::size_t bytes = std::max(values.bytes, result.bytes);
  const Scratch memory(bytes);
  const Operands operands{collective.reducer, memory.data(),
                          result.bytes == 0 ? nullptr : memory.data(), bytes};
  copy(operands.own_values(), values);
  co_await reduce_packed(collective, team, remote, operands);
  copy(result, operands.own_result());
}

Routine reduce_buffers(const Collective& collective, Team& team, const Group* remote) {
  const Buffer& values = collective.send.single();
  const Buffer& result = collective.receive.single();
  const std::size_t bytes = std::max(values.bytes, result.bytes);
  if (bytes == 0) return {};
  if (!values.is_contiguous() || !result.is_contiguous()) {
    return reduce_with_packing(collective, team, remote);
  }
  return reduce_packed(collective, team, remote,
                       {collective.reducer, values.data, result.data, bytes});
}

Routine move_within_group(const Collective& collective, Team& team) {
  const Blocks& send = collective.send;
  const Blocks& receive = collective.receive;
  const int root = collective.root;
  Choice* const choice = collective.choice();
  switch (collective.pattern) {
    case Pattern::barrier: return barrier(team, choice);
    case Pattern::bcast:
      return receive.single().bytes == 0 ? Routine() : bcast(team, receive.single(), root, choice);
    case Pattern::allgather:
      if (send.single().bytes == 0) return {};
      [[fallthrough]];
    case Pattern::allgatherv: return allgather(team, send.single(), receive, choice);
    case Pattern::reduce_scatter:
    case Pattern::reduce_scatter_block:
      return reduce_scatter(team, collective.reducer, send, receive.single(), choice);
    case Pattern::gather: return gather(team, send.single(), receive, root, choice);
    case Pattern::scatter: return scatter(team, receive.single(), send, root, choice);
    case Pattern::gatherv:
      decide(choice, Method::linear, send.single().bytes);
      return gather_linearly(team, send.single(), receive, root);
    case Pattern::scatterv:
      decide(choice, Method::linear, receive.single().bytes);
      return scatter_linearly(team, receive.single(), send, root);
    case Pattern::neighbor_allgather:
    case Pattern::neighbor_alltoall:
      decide(choice, Method::linear, send.total_bytes(collective.topology->destinations.size()));
      return exchange_with_neighbours(collective, team);
    default:
      if (collective.overwrites_send) return exchange_from_copy(collective, team);
      return exchange(collective, team, send);
  }
}

}  // namespace

void Routine::promise_type::unhandled_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    abort_job(MPI_ERR_INTERN, fmt::format("a collective failed halfway: {}", error.what()));
  }
}

Routine carry_out(const Collective& collective, Team& team, const Group* remote) {
  const Pattern pattern = collective.pattern;
  team.channel.pattern = pattern;
  if (!team.is_prepared() && pattern < Pattern::alltoallv) [[unlikely]] {
    return prepare_and_carry_out(collective, team, remote);
  }
  if (remote != nullptr) {
    const std::size_t bytes = std::max(collective.send[0].bytes, collective.receive[0].bytes);
    Choice::of(pattern).record(Method::intercommunicator, bytes);
  }
  if (pattern == Pattern::allreduce || pattern == Pattern::reduce || pattern == Pattern::scan ||
      pattern == Pattern::exscan) {
    return reduce_buffers(collective, team, remote);
  }
  if (remote != nullptr) return move_between_groups(collective, team, *remote);
  return move_within_group(collective, team);
}

}  // namespace roster::mpi
