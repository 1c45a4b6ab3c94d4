// Reduce and allreduce on a shared segment.
#include <algorithm>
#include <array>

#include "mpi/coll/algorithms/algorithms.hpp"
#include "mpi/coll/algorithms/tree.hpp"
#include "mpi/coll/shared/segment.hpp"

namespace roster::mpi {
namespace {

// Combines `own` with what lies at `offset` in the others' posts.
void combine_posts(const Team& team, const Reducer& reducer, std::byte* result,
                   const std::byte* own, std::size_t offset, std::size_t bytes) {
  std::array<const std::byte*, most_flat_members> values;
  for (int member = 0; member < team.size; ++member) {
    values[member] = member == team.rank ? own : team.segment->data(member) + offset;
  }
  combine_in_order(reducer, result, std::span(values).first(team.size), bytes);
}

// A piece of the data, with a slice for each member.
struct SlicedPiece {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::size_t slice = 0;

  std::size_t start(int member) const { return std::min(member * slice, bytes); }
  std::size_t size(int member) const { return start(member + 1) - start(member); }
};

}  // namespace

Possible possible_for(const Team& team, const Reducer& reducer) {
  Possible possible = possible_for(team);
  if (possible.shared)
    possible.shared = reducer.unit() * team.size <= team.segment->exchange_piece();
  if (possible.hierarchical && !reducer.is_commutative() &&
      !team.hierarchy->subgroups->parts.is_consecutive()) {
    possible.hierarchical = possible.shared_tree = false;
  }
  return possible;
}

Algorithm best_shared(const Team& team, std::size_t bytes, int root) {
  // Slices cost one more round, and save each member from reading all of everybody's data.
  const std::size_t saved = bytes * (team.size - 2);
  const bool takes_turns = team.segment->is_oversubscribed();
  const bool sliced = root == every_rank ? saved > (takes_turns ? 32U << 10 : 8U << 10)
                                         : !takes_turns && saved > (64U << 10);
  return sliced ? Algorithm::shared_slices : Algorithm::shared;
}

// Whoever wants the result combines everything itself, so a piece takes one round.
Schedule reduce_shared(Team& team, Operands operands, int root) {
  SharedSegment& segment = *team.segment;
  const auto [reducer, values, result, total] = operands;
  const std::size_t wanted =
      root == every_rank ? segment.exchange_piece() : segment.stream_piece(total);
  const std::size_t piece = total <= wanted ? total : whole_units(reducer, wanted);
  bool agreed = true;
  for (std::size_t offset = 0; offset < total && agreed; offset += piece) {
    const std::size_t size = std::min(piece, total - offset);
    if (team.rank != root) {
      co_await segment.room(size);
      segment.write(0, operands.own_values(), offset, size);
      segment.post(total);
    }
    if (team.rank == root || root == every_rank) {
      co_await segment.posts();
      agreed = segment.all_agree(total);
      if (agreed) combine_posts(team, reducer, result + offset, values + offset, 0, size);
    }
    segment.finish_round(size);
  }
}

// Each member combines one slice of a piece. Its post of the next piece has a gap where its own
// slice would be, and the result goes there, so that a piece still takes only one round.
Schedule reduce_slices_shared(Team& team, Operands operands, int root) {
  SharedSegment& segment = *team.segment;
  const auto [reducer, values, result, total] = operands;
  const int rank = team.rank;
  const std::size_t grain = 64 % reducer.unit() == 0 ? 64 : reducer.unit();
  const std::size_t slice =
      std::min(segment.exchange_piece() / team.size / grain, (total - 1) / team.size / grain + 1) *
      grain;
  const std::size_t span = slice * team.size;
  const Scratch spare(result == nullptr ? slice : 0);
  const auto combined = [&](const SlicedPiece& piece) {
    return operands.result == nullptr ? spare.data()
                                      : operands.result + piece.offset + piece.start(rank);
  };

  SlicedPiece last;
  for (std::size_t offset = 0; offset < total || last.bytes != 0; offset += last.bytes) {
    const SlicedPiece piece{offset, std::min(span, total - offset), slice};
    const std::size_t gap = piece.start(rank);
    const std::size_t gap_end = piece.start(rank + 1);
    co_await segment.room(span);
    segment.write(0, operands.own_values(), offset, gap);
    segment.write(gap_end, operands.own_values(), offset + gap_end, piece.bytes - gap_end);
    if (rank != root)
      segment.write(rank * slice, Buffer{combined(last), slice}, 0, last.size(rank));
    segment.post(total);
    if (piece.bytes != 0 || result != nullptr) {
      co_await segment.posts();
      if (!segment.all_agree(total)) co_return segment.finish_round(span);
      for (int member = 0; member < team.size && result != nullptr; ++member) {
        if (member == rank) continue;
        transport::copy_bytes(result + last.offset + last.start(member),
                              segment.data(member) + member * slice, last.size(member));
      }
      combine_posts(team, reducer, combined(piece), values + offset + gap, gap, gap_end - gap);
    }
    segment.finish_round(span);
    last = piece;
  }
}

}  // namespace roster::mpi
