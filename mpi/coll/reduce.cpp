// Reduce and reduce-scatter.
#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/messages.hpp"
#include "mpi/coll/tree.hpp"

namespace roster::mpi {
namespace {

// Up the reduction tree. A subtree's value is held by the root if that is in it, and otherwise by
// its first rank.
Routine reduce_up_tree(Team& team, Operands operands, int root) {
  const ReductionTree tree(team.size);
  const int leaf = tree.leaf_of(team.rank);
  const auto holder = [&](int first, int end) {
    return root >= first && root < end ? root : first;
  };
  const Scratch incoming(operands.bytes);
  const Scratch spare(team.rank == root ? 0 : operands.bytes);
  if (team.rank != root) operands.result = spare.data();
  Messages messages(team);
  for (int leaves = 1; leaves <= tree.leaves; leaves *= 2) {
    const int first = tree.first_rank(leaf & -leaves);
    const int end = tree.first_rank((leaf & -leaves) + leaves);
    const int middle = leaves == 1 ? first + 1 : tree.first_rank((leaf & -leaves) + leaves / 2);
    if (middle == end) continue;
    const bool is_left = team.rank < middle;
    const int partner = is_left ? holder(middle, end) : holder(first, middle);
    if (holder(first, end) != team.rank) {
      co_await messages.send(partner, operands.own_values());
      co_return;
    }
    co_await messages.receive(partner, Buffer{incoming.data(), operands.bytes});
    operands.absorb(incoming.data(), !is_left);
    operands.values = operands.result;
  }
  copy(operands.own_result(), operands.own_values());
}

// Segments keep all levels of the tree busy, and the data in cache.
Routine reduce_in_segments(Team& team, Operands operands, int root) {
  const std::size_t segment = whole_units(operands.reducer, 512 << 10);
  for (std::size_t offset = 0; offset < operands.bytes; offset += segment) {
    const Operands part = operands.part(offset, std::min(segment, operands.bytes - offset));
    co_await reduce_up_tree(team, part, root);
  }
}

Routine reduce_in_shares(Team& team, Operands operands, int root) {
  const std::size_t unit = operands.reducer.unit();
  const Blocks values = even_shares(operands.own_values(), unit, team.size);
  const Blocks results =
      team.rank == root ? even_shares(operands.own_result(), unit, team.size) : Blocks();
  const Scratch memory(values[team.rank].bytes);
  const Buffer share{memory.data(), values[team.rank].bytes};
  co_await reduce_scatter_by(Method::linear, team, operands.reducer, values, share);
  co_await gather_linearly(team, share, results, root);
}

Routine reduce_by_clusters(Clusters& clusters, Operands operands, int root) {
  const int local_root = clusters.local_rank_of(root);
  const Scratch spare(clusters.leaders && local_root != 0 ? operands.bytes : 0);
  std::byte* const partial = local_root == 0 ? operands.result : spare.data();
  const Operands within{operands.reducer, operands.values, clusters.leaders ? partial : nullptr,
                        operands.bytes};
  const bool alone = clusters.local->size == 1;
  if (!alone) co_await reduce(*clusters.local, within, 0);
  if (clusters.leaders) {
    const Operands across{operands.reducer, alone ? operands.values : partial,
                          local_root >= 0 ? partial : nullptr, operands.bytes};
    co_await reduce(*clusters.leaders, across, clusters.cluster_of[root]);
  }
  if (local_root <= 0) co_return;
  Messages messages(*clusters.local);
  if (clusters.leaders) messages.send(local_root, within.own_result());
  if (clusters.local->rank == local_root) messages.receive(0, operands.own_result());
  co_await messages;
}

Routine reduce_all_and_pick(Team& team, const Reducer& reducer, const Blocks& values,
                            Buffer result) {
  const std::size_t total = values.total_bytes(team.size);
  const Scratch memory(total);
  const Blocks packed = Blocks::packed(values, team.size, memory.data());
  copy_blocks(packed, values, team.size);
  const Operands operands{reducer, memory.data(), memory.data(), total};
  co_await allreduce(team, operands);
  copy(result, packed[team.rank]);
}

}  // namespace

Routine reduce(Team& team, Operands operands, int root, Choice* choice) {
  const Possible possible = possible_for(team, operands.reducer);
  const bool in_shares = team.size > 4 && operands.bytes / team.size >= (32 << 10);
  const Method plain = in_shares ? Method::scatter_gather : Method::binomial;
  const Method best =
      possible.shared ? best_on_board(team, operands.bytes, root) : nearest(possible, plain);
  switch (decide(choice, best, operands.bytes, possible)) {
    case Method::shared: return reduce_on_board(team, operands, root);
    case Method::shared_slices: return reduce_slices_on_board(team, operands, root);
    case Method::hierarchical: return reduce_by_clusters(*team.clusters, operands, root);
    case Method::scatter_gather: return reduce_in_shares(team, operands, root);
    default: return reduce_in_segments(team, operands, root);
  }
}

// Every rank collects its block from all others, and combines them itself.
Routine reduce_scatter_by(Method method, Team& team, const Reducer& reducer, const Blocks& values,
                          Buffer result) {
  const std::size_t bytes = values[team.rank].bytes;
  const Scratch memory(team.size * bytes);
  const Blocks collected(Buffer{memory.data(), bytes}, bytes);
  co_await exchange_blocks(team, values, collected, method);
  const Scratch addresses(team.size * sizeof(std::byte*));
  const std::span sources(addresses.as<const std::byte*>(), team.size);
  for (int rank = 0; rank < team.size; ++rank) sources[rank] = collected[rank].data;
  const Buffer combined = result.is_contiguous() ? result : collected[0];
  combine_in_order(reducer, combined.data, sources, bytes);
  copy(result, combined);
}

Routine reduce_scatter(Team& team, const Reducer& reducer, const Blocks& values, Buffer result,
                       Choice* choice) {
  const std::size_t total = values.total_bytes(team.size);
  const Method best = total / team.size <= 2048 ? Method::allreduce : Method::linear;
  const Method method = decide(choice, best, total);
  if (total == 0) return {};
  if (method == Method::allreduce) return reduce_all_and_pick(team, reducer, values, result);
  return reduce_scatter_by(method, team, reducer, values, result);
}

}  // namespace roster::mpi
