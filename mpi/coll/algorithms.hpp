// The collectives of a team. Each picks an algorithm from the team's shape and the data's size,
// unless `choice` overrules that. A rank's own data may already lie where its result goes.
#pragma once

#include "mpi/coll/blocks.hpp"
#include "mpi/coll/team.hpp"
#include "mpi/datatype/operation.hpp"

namespace roster::mpi {

Routine barrier(Team& team, Choice* choice = nullptr);
Routine bcast(Team& team, Buffer data, int root, Choice* choice = nullptr);
Routine allgather(Team& team, Buffer own, const Blocks& all, Choice* choice = nullptr);

// `all` matters at the root alone. It is regular in the first two, and anything in the others.
Routine gather(Team& team, Buffer own, const Blocks& all, int root, Choice* choice = nullptr);
Routine scatter(Team& team, Buffer own, const Blocks& all, int root, Choice* choice = nullptr);
Routine gather_linearly(Team& team, Buffer own, const Blocks& all, int root);
Routine scatter_linearly(Team& team, Buffer own, const Blocks& all, int root);

// The two sides must not overlap. The first is for regular blocks.
Routine alltoall(Team& team, const Blocks& send, const Blocks& receive, Choice* choice = nullptr);
Routine exchange_blocks(Team& team, const Blocks& send, const Blocks& receive,
                        Method method = Method::linear);

// A reduction's packed data. `result` is null at a rank that gets none, and may be `values`.
struct Operands {
  const Reducer& reducer;
  const std::byte* values;
  std::byte* result;
  std::size_t bytes;

  Buffer own_values() const { return Buffer::of_bytes(values, bytes); }
  Buffer own_result() const { return {result, bytes}; }
  Operands part(std::size_t offset, std::size_t size) const {
    return {reducer, values + offset, result == nullptr ? nullptr : result + offset, size};
  }

  // Sets the result from the values and those of other ranks, earlier or later ones.
  void absorb(const std::byte* others, bool are_earlier) const {
    reducer.combine(result, are_earlier ? others : values, are_earlier ? values : others, bytes);
  }
};

Routine reduce(Team& team, Operands operands, int root, Choice* choice = nullptr);
Routine allreduce(Team& team, Operands operands, Choice* choice = nullptr);
Routine scan(Team& team, Operands operands, bool inclusive, Choice* choice = nullptr);

// Each rank gets the reduction of its block of everybody's `values`.
Routine reduce_scatter(Team& team, const Reducer& reducer, const Blocks& values, Buffer result,
                       Choice* choice = nullptr);
Routine reduce_scatter_by(Method method, Team& team, const Reducer& reducer, const Blocks& values,
                          Buffer result);

// Data cut into a block for each rank, at multiples of `unit`.
Blocks even_shares(const Buffer& data, std::size_t unit, int count);

// The algorithms that need the team's board.
constexpr int every_rank = -1;
Routine barrier_on_board(Team& team);
Routine bcast_on_board(Team& team, Buffer data, int root);
Routine allgather_on_board(Team& team, Buffer own, const Blocks& all);
Routine alltoall_on_board(Team& team, const Blocks& send, const Blocks& receive);
Routine reduce_on_board(Team& team, Operands operands, int root);  // or for `every_rank`
Routine reduce_slices_on_board(Team& team, Operands operands, int root);
Method best_on_board(const Team& team, std::size_t bytes, int root);  // of those two

inline Possible possible_for(const Team& team) {
  return {team.board != nullptr, team.clusters != nullptr};
}
Possible possible_for(const Team& team, const Reducer& reducer);

// The first of the board and the clusters that is possible, or else `plain`.
inline Method nearest(Possible possible, Method plain) {
  if (possible.shared) return Method::shared;
  return possible.hierarchical ? Method::hierarchical : plain;
}

}  // namespace roster::mpi
