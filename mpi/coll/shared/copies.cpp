// The collectives that only move data, on a shared segment.
#include <algorithm>

#include "mpi/coll/algorithms/algorithms.hpp"
#include "mpi/coll/shared/segment.hpp"

namespace roster::mpi {
namespace {

// What is left of `bytes` from `offset` on, up to `piece`.
std::size_t piece_at(std::size_t offset, std::size_t bytes, std::size_t piece) {
  return offset < bytes ? std::min(piece, bytes - offset) : 0;
}

}  // namespace

Schedule barrier_shared(Team& team) {
  SharedSegment& segment = *team.segment;
  co_await segment.room(0);
  segment.post(0);
  co_await segment.posts();
  segment.all_agree(0);
  segment.finish_round(0);
}

Schedule bcast_shared(Team& team, Buffer data, int root) {
  SharedSegment& segment = *team.segment;
  std::size_t total = data.bytes;
  std::size_t offset = 0;
  do {
    if (team.rank != root) {
      co_await segment.post_of(root);
      // Following the root's count keeps the rounds in step even if the program's counts differ.
      if (!segment.agrees(root, data.bytes)) total = segment.total(root);
    }
    const std::size_t size = piece_at(offset, total, segment.stream_piece(total));
    if (team.rank == root) {
      co_await segment.room(size);
      segment.write(0, data, offset, size);
      segment.post(total);
    } else {
      data.unpack(offset, segment.data(root), piece_at(offset, data.bytes, size), total);
    }
    segment.finish_round(size);
    offset += size;
  } while (offset < total);
}

Schedule allgather_shared(Team& team, Buffer own, const Blocks& all) {
  SharedSegment& segment = *team.segment;
  const Buffer kept = all[team.rank];
  const bool in_place = kept.data == own.data && kept.layout == own.layout;
  std::size_t largest = all.single().bytes;
  for (int member = 0; member < team.size && !all.is_regular(); ++member) {
    largest = std::max(largest, all[member].bytes);
  }
  const std::size_t piece = std::min(largest, segment.exchange_piece());
  const std::size_t delivered = all.total_bytes(team.size);
  for (std::size_t offset = 0; offset == 0 || offset < largest; offset += std::max(piece, 1UL)) {
    const std::size_t size = piece_at(offset, kept.bytes, piece);
    co_await segment.room(size);
    segment.write(0, own, offset, size);
    if (!in_place && !own.is_contiguous()) kept.unpack(offset, segment.draft(), size);
    segment.post(largest);
    if (!in_place && own.is_contiguous()) kept.unpack(offset, own.data + offset, size, delivered);
    co_await segment.posts();
    const bool agreed = segment.all_agree(largest);
    for (int member = 0; member < team.size && agreed; ++member) {
      if (member == team.rank) continue;
      const Buffer block = all[member];
      block.unpack(offset, segment.data(member), piece_at(offset, block.bytes, piece), delivered);
    }
    segment.finish_round(piece);
    if (!agreed) break;
  }
}

// A post holds a piece for each other member, beginning with the poster's successor.
Schedule alltoall_shared(Team& team, const Blocks& send, const Blocks& receive) {
  SharedSegment& segment = *team.segment;
  const int others = team.size - 1;
  const auto after = [&](int steps) {
    return team.rank + steps - (team.rank + steps < team.size ? 0 : team.size);
  };
  const std::size_t total = send.single().bytes;
  const std::size_t piece = segment.piece_for_each();
  for (std::size_t offset = 0; offset < total; offset += piece) {
    const std::size_t size = piece_at(offset, total, piece);
    co_await segment.room(others * size);
    for (int place = 0; place < others; ++place) {
      segment.write(place * size, send[after(place + 1)], offset, size);
    }
    segment.post(total);
    if (offset == 0) copy(receive[team.rank], send[team.rank]);
    co_await segment.posts();
    const bool agreed = segment.all_agree(total);
    for (int place = 0; place < others && agreed; ++place) {
      const int member = after(others - place);
      receive[member].unpack(offset, segment.data(member) + place * size, size, total * team.size);
    }
    segment.finish_round(others * size);
    if (!agreed) break;
  }
}

}  // namespace roster::mpi
