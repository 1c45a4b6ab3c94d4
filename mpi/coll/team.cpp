#include "mpi/coll/team.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/board.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {

void Channel::note_mismatch(int world_rank, std::size_t sent, std::size_t expected) {
  if (error) return;
  error = std::make_unique<MpiError>(
      sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
      fmt::format("the counts do not match: world rank {} has {} bytes where this rank "
                  "expects {}",
                  world_rank, sent, expected));
}

Team::Team(Channel& shared_channel, Ref<Group> group)
    : channel(shared_channel),
      members(std::move(group)),
      world_ranks(members->world_ranks),
      rank(members->rank),
      size(members->size()) {}

Team::~Team() = default;

// Ranks with the same key, which is never negative, form a cluster.
void Team::divide(std::span<const int> keys) {
  auto parts = std::make_unique<Clusters>();
  std::vector<int> cluster_of_key(std::ranges::max(keys) + 1, -1);
  std::vector<int> leaders;
  for (int member = 0; member < size; ++member) {
    int& cluster = cluster_of_key[keys[member]];
    if (cluster < 0) {
      cluster = static_cast<int>(leaders.size());
      leaders.push_back(member);
    }
    parts->cluster_of.push_back(cluster);
  }
  if (std::ssize(leaders) == size) return;

  parts->starts.resize(leaders.size() + 1);
  for (const int cluster : parts->cluster_of) ++parts->starts[cluster + 1];
  std::partial_sum(parts->starts.begin(), parts->starts.end(), parts->starts.begin());
  parts->order.resize(size);
  std::vector<int> next = parts->starts;
  for (int member = 0; member < size; ++member) {
    parts->order[next[parts->cluster_of[member]]++] = member;
  }
  parts->consecutive = std::ranges::is_sorted(parts->order);
  parts->own = parts->cluster_of[rank];

  const auto team_of = [&](std::span<const int> ranks) {
    return std::make_unique<Team>(channel, make<Group>(members->including(ranks)));
  };
  parts->local = team_of(parts->ranks_in(parts->own));
  if (parts->local->rank == 0) parts->leaders = team_of(leaders);
  clusters = std::move(parts);
}

Routine Team::prepare() {
  prepared_ = true;
  std::vector<int> keys;
  for (const int world_rank : world_ranks) keys.push_back(job.host_of[world_rank]);
  if (std::ranges::count(keys, keys.front()) != size) {
    divide(keys);
    if (clusters) clusters->are_hosts = true;
  } else if (size > Board::most_members) {
    for (int member = 0; member < size; ++member) keys[member] = member / (Board::most_members / 2);
    divide(keys);
  } else if (size > 1 && job.shares_memory) {
    std::vector<int> stations(size);
    stations[rank] = Board::take_station();
    const Blocks blocks(Buffer::of_bytes(stations.data(), sizeof(int)), sizeof(int));
    co_await allgather(*this, blocks[rank], blocks);
    board = Board::join(*this, stations);
  }
  if (clusters) {
    co_await clusters->local->prepare();
    if (clusters->leaders) co_await clusters->leaders->prepare();
  }
}

int Clusters::local_rank_of(int rank) const {
  if (cluster_of[rank] != own) return -1;
  const auto ranks = ranks_in(own);
  return static_cast<int>(std::ranges::lower_bound(ranks, rank) - ranks.begin());
}

}  // namespace roster::mpi
