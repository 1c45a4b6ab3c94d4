// The collectives that only move data, on a board.
#include <algorithm>

#include "mpi/coll/algorithms.hpp"
#include "mpi/coll/board.hpp"

namespace roster::mpi {
namespace {

// What is left of `bytes` from `offset` on, up to `piece`.
std::size_t piece_at(std::size_t offset, std::size_t bytes, std::size_t piece) {
  return offset < bytes ? std::min(piece, bytes - offset) : 0;
}

}  // namespace

Routine barrier_on_board(Team& team) {
  Board& board = *team.board;
  co_await board.room(0);
  board.post(0);
  co_await board.posts();
  board.all_agree(0);
  board.finish_round(0);
}

Routine bcast_on_board(Team& team, Buffer data, int root) {
  Board& board = *team.board;
  std::size_t total = data.bytes;
  std::size_t offset = 0;
  do {
    if (team.rank != root) {
      co_await board.post_of(root);
      // Following the root's count keeps the rounds in step even if the program's counts differ.
      if (!board.agrees(root, data.bytes)) total = board.total(root);
    }
    const std::size_t size = piece_at(offset, total, Board::stream_piece(total));
    if (team.rank == root) {
      co_await board.room(size);
      board.write(0, data, offset, size);
      board.post(total);
    } else {
      data.unpack(offset, board.data(root), piece_at(offset, data.bytes, size),
                  transport::reader_of_delivery(total));
    }
    board.finish_round(size);
    offset += size;
  } while (offset < total);
}

Routine allgather_on_board(Team& team, Buffer own, const Blocks& all) {
  Board& board = *team.board;
  const Buffer kept = all[team.rank];
  const bool in_place = kept.data == own.data;
  std::size_t largest = all.single().bytes;
  for (int member = 0; member < team.size && !all.is_regular(); ++member) {
    largest = std::max(largest, all[member].bytes);
  }
  const std::size_t piece = std::min(largest, Board::exchange_piece());
  const auto reader = transport::reader_of_delivery(all.total_bytes(team.size));
  for (std::size_t offset = 0; offset == 0 || offset < largest; offset += std::max(piece, 1UL)) {
    const std::size_t size = piece_at(offset, kept.bytes, piece);
    co_await board.room(size);
    board.write(0, own, offset, size);
    if (!in_place && !own.is_contiguous()) kept.unpack(offset, board.draft(), size);
    board.post(largest);
    if (!in_place && own.is_contiguous()) kept.unpack(offset, own.data + offset, size, reader);
    co_await board.posts();
    const bool agreed = board.all_agree(largest);
    for (int member = 0; member < team.size && agreed; ++member) {
      if (member == team.rank) continue;
      const Buffer block = all[member];
      block.unpack(offset, board.data(member), piece_at(offset, block.bytes, piece), reader);
    }
    board.finish_round(piece);
    if (!agreed) break;
  }
}

// A post holds a piece for each other member, beginning with the poster's successor.
Routine alltoall_on_board(Team& team, const Blocks& send, const Blocks& receive) {
  Board& board = *team.board;
  const int others = team.size - 1;
  const auto after = [&](int steps) {
    return team.rank + steps - (team.rank + steps < team.size ? 0 : team.size);
  };
  const std::size_t total = send.single().bytes;
  const std::size_t piece = Board::exchange_piece() / others & -std::size_t{64};
  const auto reader = transport::reader_of_delivery(total * team.size);
  for (std::size_t offset = 0; offset < total; offset += piece) {
    const std::size_t size = piece_at(offset, total, piece);
    co_await board.room(others * size);
    for (int place = 0; place < others; ++place) {
      board.write(place * size, send[after(place + 1)], offset, size);
    }
    board.post(total);
    if (offset == 0) copy(receive[team.rank], send[team.rank], reader);
    co_await board.posts();
    const bool agreed = board.all_agree(total);
    for (int place = 0; place < others && agreed; ++place) {
      const int member = after(others - place);
      receive[member].unpack(offset, board.data(member) + place * size, size, reader);
    }
    board.finish_round(others * size);
    if (!agreed) break;
  }
}

}  // namespace roster::mpi
