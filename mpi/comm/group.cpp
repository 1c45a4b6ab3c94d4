#include "mpi/comm/group.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

int own_rank_in(const std::vector<int>& members) {
  const auto own = std::ranges::find(members, job.rank);
  return own == members.end() ? MPI_UNDEFINED : static_cast<int>(own - members.begin());
}

}  // namespace

Ref<Group> Group::make_predefined(MPI_Group handle) {
  return handle == MPI_GROUP_EMPTY ? make<Group>(std::vector<int>()) : nullptr;
}

Group::Group(std::vector<int> members)
    : Object(kind), world_ranks(std::move(members)), rank(own_rank_in(world_ranks)) {}

int Group::rank_of(int world_rank) const {
  if (world_rank < size() && world_ranks[world_rank] == world_rank) return world_rank;
  const auto in_world = [this](int member) { return world_ranks[member]; };
  if (by_world_rank_.empty()) {
    by_world_rank_.resize(size());
    std::iota(by_world_rank_.begin(), by_world_rank_.end(), 0);
    std::ranges::sort(by_world_rank_, {}, in_world);
  }
  const auto found = std::ranges::lower_bound(by_world_rank_, world_rank, {}, in_world);
  return found != by_world_rank_.end() && in_world(*found) == world_rank ? *found : MPI_UNDEFINED;
}

int Group::checked_rank(int member) const {
  if (member < 0 || member >= size()) {
    raise(MPI_ERR_RANK, "rank {} is not in the group, which has {} members", member, size());
  }
  return member;
}

int Group::compare(const Group& other) const {
  if (world_ranks == other.world_ranks) return MPI_IDENT;
  return size() == other.size() && filtered(*this, other, false).empty() ? MPI_SIMILAR
                                                                         : MPI_UNEQUAL;
}

std::vector<bool> Group::marked(std::span<const int> ranks) const {
  std::vector<bool> marks(size());
  for (const int member : ranks) {
    if (marks[checked_rank(member)]) raise(MPI_ERR_RANK, "rank {} is listed twice", member);
    marks[member] = true;
  }
  return marks;
}

std::vector<int> Group::including(std::span<const int> ranks) const {
  marked(ranks);
  std::vector<int> members;
  for (const int member : ranks) members.push_back(world_ranks[member]);
  return members;
}

std::vector<int> Group::excluding(std::span<const int> ranks) const {
  const std::vector<bool> excluded = marked(ranks);
  std::vector<int> members;
  for (int member = 0; member < size(); ++member) {
    if (!excluded[member]) members.push_back(world_ranks[member]);
  }
  return members;
}

std::vector<int> filtered(const Group& first, const Group& second, bool inside) {
  std::vector<int> members;
  for (const int member : first.world_ranks) {
    if (second.contains(member) == inside) members.push_back(member);
  }
  return members;
}

Ref<Group> united(const Group& first, const Group& second) {
  std::vector<int> members = filtered(second, first, false);
  members.insert(members.begin(), first.world_ranks.begin(), first.world_ranks.end());
  return make<Group>(std::move(members));
}

}  // namespace roster::mpi
