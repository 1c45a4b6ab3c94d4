#include "mpi/coll/board.hpp"

#include <sched.h>

#include <algorithm>

#include "mpi/p2p/progress.hpp"
#include "mpi/runtime/host_memory.hpp"

namespace roster::mpi {

Board::Station& Board::station(int world_rank, int index) {
  return reinterpret_cast<Station*>(shared_region(world_rank))[index];
}

int Board::take_station() {
  constexpr int station_count = shared_region_bytes / sizeof(Station);
  for (int index = 0; index < station_count; ++index) {
    Station& own = station(job.rank, index);
    // Acquire: the last team's reads are over.
    if (own.users.load(std::memory_order_acquire) != 0) continue;
    // The message that tells the others of this station orders these stores before their loads.
    own.users.store(most_members, std::memory_order_relaxed);
    own.finished.store(0, std::memory_order_relaxed);
    for (Slot& slot : own.slots) slot.stamp.store(0, std::memory_order_relaxed);
    return index;
  }
  return -1;
}

std::unique_ptr<Board> Board::join(Team& team, std::span<const int> stations) {
  const int users = std::ranges::min(stations) < 0 ? 0 : team.size;
  // Taking it counted the most users there can be, since others may leave before this line.
  if (const int own = stations[team.rank]; own >= 0)
    station(job.rank, own).users -= most_members - users;
  if (users == 0) return nullptr;
  auto board = std::make_unique<Board>(team);
  for (int member = 0; member < team.size; ++member) {
    board->stations_[member] = &station(team.world_ranks[member], stations[member]);
  }
  return board;
}

Board::~Board() {
  for (int member = 0; member < team_.size; ++member) --stations_[member]->users;
}

bool Board::claim_slowly(std::size_t bytes) {
  const std::size_t size = bytes > slot_bytes ? (bytes + line - 1) / line * line : 0;
  std::uint64_t start = ring_end_;
  if (start % ring_bytes + size > ring_bytes) start += ring_bytes - start % ring_bytes;
  const auto fits = [&] {
    return round_ - oldest_round_ < slot_count &&
           start + size - ring_starts_[oldest_round_ % slot_count] <= ring_bytes;
  };
  if (!fits()) {
    std::uint64_t oldest = round_;
    for (int member = 0; member < team_.size; ++member) {
      if (member == team_.rank) continue;
      oldest = std::min(oldest, stations_[member]->finished.load(std::memory_order_acquire) + 1);
    }
    oldest_round_ = oldest;
    if (!fits()) return false;
  }
  if (size == 0) return claim(bytes);
  draft_ = stations_[team_.rank]->ring + start % ring_bytes;
  place_ = start % ring_bytes / line;
  ring_end_ = start + size;
  return true;
}

// Once all of this CPU's ranks have posted and wait for the rest, taking turns only costs switches.
void Board::consider_keeping_cpu() const {
  Station& own = *stations_[team_.rank];
  const int cpu = sched_getcpu();
  if (own.cpu.load(std::memory_order_relaxed) != cpu) own.cpu.store(cpu, std::memory_order_relaxed);
  if (team_.size != std::ssize(job.host_mates) || !is_stamped(team_.rank)) return;
  for (int member = 0; member < team_.size; ++member) {
    if (stations_[member]->cpu.load(std::memory_order_relaxed) == cpu && !is_stamped(member))
      return;
  }
  awaits_other_cpu = true;
}

void Board::wake_others() const {
  for (const int world_rank : team_.world_ranks) {
    if (world_rank != job.rank) wake_host_mate(world_rank);
  }
}

void Board::note_disagreement(int member, std::size_t expected) {
  Channel& channel = team_.channel;
  const int world_rank = team_.world_ranks[member];
  const auto theirs = static_cast<Pattern>(static_cast<std::uint8_t>(slot_of(member).subject));
  if (theirs == channel.pattern) return channel.note_mismatch(world_rank, total(member), expected);
  channel.error = std::make_unique<MpiError>(
      MPI_ERR_OTHER, fmt::format("the ranks call collectives in different orders: world rank {} "
                                 "is in {}, and this rank in {}",
                                 world_rank, name_of(theirs), name_of(channel.pattern)));
}

}  // namespace roster::mpi
