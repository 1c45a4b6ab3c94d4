#include <algorithm>

#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/messages.hpp"

namespace roster::mpi {
namespace {

Routine allgather_in_ring(Team& team, Buffer own, const Blocks& all) {
  Messages messages(team);
  const auto before = [&](int steps) { return (team.rank - steps + team.size) % team.size; };
  copy(all[team.rank], own);
  for (int step = 1; step < team.size; ++step) {
    co_await messages.receive(before(1), all[before(step)])
        .send(before(team.size - 1), all[before(step - 1)]);
  }
}

Routine allgather_linearly(Team& team, Buffer own, const Blocks& all) {
  const Blocks same_for_all(own);
  co_await exchange_blocks(team, same_for_all, all);
}

// Bruck's algorithm: each rank holds the blocks from its own onwards, and doubles them each step.
Routine allgather_by_doubling(Team& team, Buffer own, const Blocks& all) {
  const auto after = [&](int steps) { return (team.rank + steps) % team.size; };
  const Scratch offsets((team.size + 1) * sizeof(std::size_t));
  auto* const starts = offsets.as<std::size_t>();
  starts[0] = 0;
  for (int at = 0; at < team.size; ++at) starts[at + 1] = starts[at] + all[after(at)].bytes;
  const Scratch held(starts[team.size]);
  const auto stretch = [&](int first, int count) {
    return Buffer{held.data() + starts[first], starts[first + count] - starts[first]};
  };
  copy(stretch(0, 1), own);
  Messages messages(team);
  for (int distance = 1; distance < team.size; distance *= 2) {
    const int count = std::min(distance, team.size - distance);
    co_await messages.send(after(team.size - distance), stretch(0, count))
        .receive(after(distance), stretch(distance, count));
  }
  for (int at = 0; at < team.size; ++at) copy(all[after(at)], stretch(at, 1));
}

// The blocks are packed cluster by cluster, so that each crosses to another host once.
Routine allgather_by_clusters(Team& team, Buffer own, const Blocks& all) {
  Clusters& clusters = *team.clusters;
  const std::size_t total = all.total_bytes(team.size);
  const bool in_place = clusters.consecutive && all.is_packed(team.size);
  const Scratch spare(in_place ? 0 : total);
  std::byte* const memory = in_place ? all[0].data : spare.data();

  Blocks by_cluster;
  Blocks by_local_rank;
  std::byte* next = memory;
  for (int cluster = 0; cluster < clusters.count(); ++cluster) {
    std::byte* const start = next;
    for (const int rank : clusters.ranks_in(cluster)) {
      if (cluster == clusters.own) by_local_rank.append({next, all[rank].bytes});
      next += all[rank].bytes;
    }
    by_cluster.append({start, static_cast<std::size_t>(next - start)});
  }
  co_await gather_linearly(*clusters.local, own, by_local_rank, 0);
  if (clusters.leaders) co_await allgather(*clusters.leaders, by_cluster[clusters.own], by_cluster);
  co_await bcast(*clusters.local, Buffer{memory, total}, 0);
  if (in_place) co_return;
  next = memory;
  for (const int rank : clusters.order) {
    all[rank].unpack(0, next, all[rank].bytes);
    next += all[rank].bytes;
  }
}

Method plain_allgather(const Team& team, std::size_t total) {
  if (team.size <= 3) return Method::linear;
  return total <= (256 << 10) || total / team.size < 4096 ? Method::bruck : Method::ring;
}

}  // namespace

Routine allgather(Team& team, Buffer own, const Blocks& all, Choice* choice) {
  const Possible possible = possible_for(team);
  const Method best = possible.shared
                          ? Method::shared
                          : nearest(possible, plain_allgather(team, all.total_bytes(team.size)));
  switch (decide(choice, best, own.bytes, possible)) {
    case Method::shared: return allgather_on_board(team, own, all);
    case Method::hierarchical: return allgather_by_clusters(team, own, all);
    case Method::ring: return allgather_in_ring(team, own, all);
    case Method::bruck: return allgather_by_doubling(team, own, all);
    default: return allgather_linearly(team, own, all);
  }
}

}  // namespace roster::mpi
