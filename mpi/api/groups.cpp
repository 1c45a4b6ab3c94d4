// Entry points: groups.
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/group.hpp"

using namespace roster::mpi;

namespace {

void give_group(std::vector<int> members, MPI_Group* result) {
  required(result, "result") =
      members.empty() ? MPI_GROUP_EMPTY : give_handle(*make<Group>(std::move(members)));
}

std::vector<int> ranks_in_ranges(const Group& whole, int count, int ranges[][3]) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : checked_array(ranges, count, "ranges")) {
    if (stride == 0 || (stride > 0 ? last < first : last > first)) {
      raise(MPI_ERR_ARG, "steps of {} do not lead from rank {} to {}", stride, first, last);
    }
    for (std::int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      ranks.push_back(whole.checked_rank(static_cast<int>(rank)));
    }
  }
  return ranks;
}

}  // namespace

int MPI_Group_size(MPI_Group handle, int* size) {
  return guarded(__func__, [&] { required(size, "size") = group(handle).size(); });
}

int MPI_Group_rank(MPI_Group handle, int* rank) {
  return guarded(__func__, [&] { required(rank, "rank") = group(handle).rank; });
}

int MPI_Group_compare(MPI_Group first, MPI_Group second, int* result) {
  return guarded(__func__,
                 [&] { required(result, "result") = group(first).compare(group(second)); });
}

int MPI_Group_translate_ranks(MPI_Group handle, int count, const int ranks[], MPI_Group other,
                              int translated[]) {
  return guarded(__func__, [&] {
    const Group& from = group(handle);
    const Group& to = group(other);
    checked_array(translated, count, "translated ranks");
    std::ranges::transform(checked_array(ranks, count, "ranks"), translated, [&](int rank) {
      return rank == MPI_PROC_NULL ? rank : to.rank_of(from.world_ranks[from.checked_rank(rank)]);
    });
  });
}

int MPI_Group_union(MPI_Group first, MPI_Group second, MPI_Group* result) {
  return guarded(__func__,
                 [&] { give_group(united(group(first), group(second))->world_ranks, result); });
}

int MPI_Group_intersection(MPI_Group first, MPI_Group second, MPI_Group* result) {
  return guarded(__func__,
                 [&] { give_group(filtered(group(first), group(second), true), result); });
}

int MPI_Group_difference(MPI_Group first, MPI_Group second, MPI_Group* result) {
  return guarded(__func__,
                 [&] { give_group(filtered(group(first), group(second), false), result); });
}

int MPI_Group_incl(MPI_Group handle, int count, const int ranks[], MPI_Group* result) {
  return guarded(__func__, [&] {
    give_group(group(handle).including(checked_array(ranks, count, "ranks")), result);
  });
}

int MPI_Group_excl(MPI_Group handle, int count, const int ranks[], MPI_Group* result) {
  return guarded(__func__, [&] {
    give_group(group(handle).excluding(checked_array(ranks, count, "ranks")), result);
  });
}

int MPI_Group_range_incl(MPI_Group handle, int count, int ranges[][3], MPI_Group* result) {
  return guarded(__func__, [&] {
    const Group& whole = group(handle);
    give_group(whole.including(ranks_in_ranges(whole, count, ranges)), result);
  });
}

int MPI_Group_range_excl(MPI_Group handle, int count, int ranges[][3], MPI_Group* result) {
  return guarded(__func__, [&] {
    const Group& whole = group(handle);
    give_group(whole.excluding(ranks_in_ranges(whole, count, ranges)), result);
  });
}

int MPI_Group_free(MPI_Group* handle) {
  return guarded(__func__, [&] { free_handle<Group>(handle, MPI_GROUP_NULL); });
}
