// Barrier and broadcast.
#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/messages.hpp"
#include "mpi/coll/tree.hpp"

namespace roster::mpi {
namespace {

Routine barrier_by_dissemination(Team& team) {
  Messages messages(team);
  for (int distance = 1; distance < team.size; distance *= 2) {
    co_await messages.send((team.rank + distance) % team.size, {})
        .receive((team.rank - distance + team.size) % team.size, {});
  }
}

Routine barrier_by_clusters(Clusters& clusters) {
  co_await barrier(*clusters.local);
  if (clusters.leaders) co_await barrier(*clusters.leaders);
  co_await bcast(*clusters.local, {}, 0);
}

Routine bcast_down_tree(Team& team, Buffer data, int root) {
  const BinomialTree tree(team.size, team.rank, root);
  Messages messages(team, tree.most_children());
  if (team.rank != root) co_await messages.receive(tree.parent(), data);
  for (int distance = tree.reach / 2; distance != 0; distance /= 2) {
    if (tree.ranks_under(distance) > 0) messages.send(tree.child(distance), data);
  }
  co_await messages;
}

// No rank sends more than twice the data, however many there are.
Routine bcast_in_shares(Team& team, Buffer data, int root) {
  const Scratch spare(data.is_contiguous() ? 0 : data.bytes);
  const Buffer packed{data.is_contiguous() ? data.data : spare.data(), data.bytes};
  if (team.rank == root) copy(packed, data);
  const Blocks shares = even_shares(packed, 1, team.size);
  co_await scatter_linearly(team, shares[team.rank], shares, root);
  // The root has everything, and its buffer may be read-only: the ring leaves it out as a receiver.
  Messages messages(team);
  const int next = (team.rank + 1) % team.size;
  const int previous = (team.rank + team.size - 1) % team.size;
  for (int step = 0; step + 1 < team.size; ++step) {
    if (team.rank != root)
      messages.receive(previous, shares[(previous - step + team.size) % team.size]);
    if (next != root) messages.send(next, shares[(team.rank - step + team.size) % team.size]);
    co_await messages;
  }
  if (team.rank != root) copy(data, packed);
}

Routine bcast_by_clusters(Clusters& clusters, Buffer data, int root) {
  const int local_root = clusters.local_rank_of(root);
  if (local_root > 0) co_await bcast(*clusters.local, data, local_root);
  if (clusters.leaders) co_await bcast(*clusters.leaders, data, clusters.cluster_of[root]);
  if (local_root <= 0) co_await bcast(*clusters.local, data, 0);
}

}  // namespace

Blocks even_shares(const Buffer& data, std::size_t unit, int count) {
  Blocks shares;
  shares.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    const std::size_t start = cut_point(data.bytes, unit, count, rank);
    shares.append({data.data + start, cut_point(data.bytes, unit, count, rank + 1) - start});
  }
  return shares;
}

Routine barrier(Team& team, Choice* choice) {
  const Possible possible = possible_for(team);
  switch (decide(choice, nearest(possible, Method::dissemination), 0, possible)) {
    case Method::shared: return barrier_on_board(team);
    case Method::hierarchical: return barrier_by_clusters(*team.clusters);
    default: return barrier_by_dissemination(team);
  }
}

Routine bcast(Team& team, Buffer data, int root, Choice* choice) {
  const Possible possible = possible_for(team);
  const bool in_shares = team.size > 4 && data.bytes / team.size >= (32 << 10);
  const Method best = nearest(possible, in_shares ? Method::scatter_gather : Method::binomial);
  switch (decide(choice, best, data.bytes, possible)) {
    case Method::shared: return bcast_on_board(team, data, root);
    case Method::hierarchical: return bcast_by_clusters(*team.clusters, data, root);
    case Method::scatter_gather: return bcast_in_shares(team, data, root);
    default: return bcast_down_tree(team, data, root);
  }
}

}  // namespace roster::mpi
