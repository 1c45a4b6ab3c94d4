// Reduce and allreduce on a board.
#include <algorithm>
#include <array>

#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/board.hpp"
#include "mpi/coll/tree.hpp"

namespace roster::mpi {
namespace {

// Combines `own` with what lies at `offset` in the others' posts.
void combine_posts(const Team& team, const Reducer& reducer, std::byte* result,
                   const std::byte* own, std::size_t offset, std::size_t bytes) {
  std::array<const std::byte*, Board::most_members> values;
  for (int member = 0; member < team.size; ++member) {
    values[member] = member == team.rank ? own : team.board->data(member) + offset;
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
  return {team.board && reducer.unit() * team.size <= Board::exchange_piece(),
          team.clusters && (team.clusters->consecutive || reducer.is_commutative())};
}

Method best_on_board(const Team& team, std::size_t bytes, int root) {
  // Slices cost one more round, and save each member from reading all of everybody's data.
  const std::size_t saved = bytes * (team.size - 2);
  const bool sliced = root == every_rank ? saved > (job.crowded ? 32U << 10 : 8U << 10)
                                         : !job.crowded && saved > (64U << 10);
  return sliced ? Method::shared_slices : Method::shared;
}

// Whoever wants the result combines everything itself, so a piece takes one round.
Routine reduce_on_board(Team& team, Operands operands, int root) {
  Board& board = *team.board;
  const auto [reducer, values, result, total] = operands;
  const std::size_t wanted =
      root == every_rank ? Board::exchange_piece() : Board::stream_piece(total);
  const std::size_t piece = total <= wanted ? total : whole_units(reducer, wanted);
  bool agreed = true;
  for (std::size_t offset = 0; offset < total && agreed; offset += piece) {
    const std::size_t size = std::min(piece, total - offset);
    if (team.rank != root) {
      co_await board.room(size);
      board.write(0, operands.own_values(), offset, size, root);
      board.post(total);
    }
    if (team.rank == root || root == every_rank) {
      co_await board.posts();
      agreed = board.all_agree(total);
      if (agreed) combine_posts(team, reducer, result + offset, values + offset, 0, size);
    }
    board.finish_round(size);
  }
}

// Each member combines one slice of a piece. Its post of the next piece has a gap where its own
// slice would be, and the result goes there, so that a piece still takes only one round.
Routine reduce_slices_on_board(Team& team, Operands operands, int root) {
  Board& board = *team.board;
  const auto [reducer, values, result, total] = operands;
  const int rank = team.rank;
  const std::size_t grain = 64 % reducer.unit() == 0 ? 64 : reducer.unit();
  const std::size_t slice =
      std::min(Board::exchange_piece() / team.size / grain, (total - 1) / team.size / grain + 1) *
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
    co_await board.room(span);
    board.write(0, operands.own_values(), offset, gap);
    board.write(gap_end, operands.own_values(), offset + gap_end, piece.bytes - gap_end);
    if (rank != root) board.write(rank * slice, Buffer{combined(last), slice}, 0, last.size(rank));
    board.post(total);
    if (piece.bytes != 0 || result != nullptr) {
      co_await board.posts();
      if (!board.all_agree(total)) co_return board.finish_round(span);
      for (int member = 0; member < team.size && result != nullptr; ++member) {
        if (member == rank) continue;
        transport::copy_bytes(result + last.offset + last.start(member),
                              board.data(member) + member * slice, last.size(member));
      }
      combine_posts(team, reducer, combined(piece), values + offset + gap, gap, gap_end - gap);
    }
    board.finish_round(span);
    last = piece;
  }
}

}  // namespace roster::mpi
