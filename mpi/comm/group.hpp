// An ordered set of the job's processes. It never changes, so communicators share it.
#pragma once

#include <span>
#include <vector>

#include "mpi/handle.hpp"

namespace roster::mpi {

class Group : public Object {
 public:
  using Handle = MPI_Group;
  static constexpr Kind kind = Kind::group;
  static Ref<Group> make_predefined(MPI_Group handle);

  explicit Group(std::vector<int> members);

  int size() const { return static_cast<int>(world_ranks.size()); }
  int rank_of(int world_rank) const;  // MPI_UNDEFINED for an outsider
  bool contains(int world_rank) const { return rank_of(world_rank) != MPI_UNDEFINED; }
  int checked_rank(int member) const;
  int compare(const Group& other) const;  // MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL

  // Both raise on a rank that is out of range or repeated.
  std::vector<int> including(std::span<const int> ranks) const;
  std::vector<int> excluding(std::span<const int> ranks) const;

  const std::vector<int> world_ranks;
  const int rank;  // this process's, or MPI_UNDEFINED

 private:
  std::vector<bool> marked(std::span<const int> ranks) const;

  mutable std::vector<int> by_world_rank_;  // the ranks in that order, sorted on first use
};

// The members of `first` that are in `second`, or that are not.
std::vector<int> filtered(const Group& first, const Group& second, bool inside);
// All of `first`, then the rest of `second`.
Ref<Group> united(const Group& first, const Group& second);

inline Group& group(MPI_Group handle) { return from_handle<Group>(handle); }

}  // namespace roster::mpi
