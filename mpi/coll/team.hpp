// The ranks that carry out a collective, and how they stand to each other.
//
// A team within one host shares a Board. One that spans hosts, or is too large for a board, falls
// into clusters: a team for each, and a team of their leaders, which may be divided in turn.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "mpi/coll/choice.hpp"
#include "mpi/coll/routine.hpp"
#include "mpi/comm/group.hpp"

namespace roster::mpi {

class Board;
struct Clusters;

// What a team and its parts have in common. They run one collective at a time, in the order of the
// calls, so one tag tells all of their messages from those of others.
struct Channel {
  std::uint64_t context = 0;
  int number = 0;  // among the context's channels
  Pattern pattern = Pattern::barrier;
  // The first thing that went wrong. The collective goes on, so that the others do not hang.
  std::unique_ptr<MpiError> error;

  int tag() const { return number * collective_kinds + static_cast<int>(pattern); }
  [[gnu::cold]] void note_mismatch(int world_rank, std::size_t sent, std::size_t expected);
};

class Team {
 public:
  Team(Channel& shared_channel, Ref<Group> group);
  ~Team();

  // Collective: finds the clusters and sets up the boards. Until then there are none.
  Routine prepare();
  bool is_prepared() const { return prepared_; }

  Channel& channel;
  const Ref<Group> members;
  const std::span<const int> world_ranks;
  const int rank;
  const int size;
  std::unique_ptr<Board> board;
  std::unique_ptr<Clusters> clusters;

 private:
  void divide(std::span<const int> keys);

  bool prepared_ = false;
};

// Clusters are numbered by their lowest rank, which leads them.
struct Clusters {
  std::vector<int> cluster_of;  // by rank
  std::vector<int> order;       // the ranks, cluster by cluster
  std::vector<int> starts;      // where each cluster begins in `order`, and where the last ends
  bool consecutive = false;     // `order` is ascending
  bool are_hosts = false;       // rather than parts of one
  int own = 0;                  // this rank's cluster
  std::unique_ptr<Team> local;
  std::unique_ptr<Team> leaders;  // null unless this rank is one

  int count() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const int> ranks_in(int cluster) const {
    return {order.data() + starts[cluster], order.data() + starts[cluster + 1]};
  }
  // That rank's rank in this one's `local` team, or -1.
  int local_rank_of(int rank) const;
};

}  // namespace roster::mpi
