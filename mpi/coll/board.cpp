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
    own.found_far.store(0, std::memory_order_relaxed);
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
  const bool uses_cell = bytes > slot_bytes && bytes <= cell_bytes && !owned_cells_.empty();
  const std::size_t size = bytes > slot_bytes && !uses_cell ? (bytes + line - 1) / line * line : 0;
  const std::uint64_t start = ring_start(size);
  const auto fits = [&] {
    return round_ - oldest_round_ < slot_count &&
           start + size - ring_starts_[oldest_round_ % slot_count] <= ring_bytes;
  };
  if (!fits()) {
    refresh_oldest_round(size);
    is_stalled_ = !fits();
    if (is_stalled_) return false;
  }
  if (uses_cell) {
    draft_ = cell(owned_cells_.next());
    place_ = first_cell + owned_cells_.next();
    owned_cells_.give_next();
    return true;
  }
  if (size == 0) return claim(bytes);
  draft_ = stations_[team_.rank]->ring + start % ring_bytes;
  place_ = start % ring_bytes / line;
  ring_end_ = start + size;
  return true;
}

// A post never wraps: it starts the next lap instead. So does a short one now and then if the
// readers are close behind, so that short posts touch few pages and stay in cache.
std::uint64_t Board::ring_start(std::size_t size) {
  const std::uint64_t next_lap = ring_end_ - ring_end_ % ring_bytes + ring_bytes;
  if (ring_end_ + size > next_lap) return next_lap;
  if (size > hot_bytes / 4 || ring_end_ % hot_bytes + size < hot_bytes) return ring_end_;
  refresh_oldest_round(size);
  const bool is_close = round_ - oldest_round_ < slot_count &&
                        ring_end_ - ring_starts_[oldest_round_ % slot_count] <= hot_bytes / 4;
  return is_close ? next_lap : ring_end_;
}

void Board::refresh_oldest_round(std::size_t size) {
  // A stalled member's loads race with the stores that they wait for, which slows them.
  const bool is_timed = size >= transport::long_copy_bytes && !is_stalled_;
  oldest_round_ = round_;
  far_members_ = 0;
  for (int member = 0; member < team_.size; ++member) {
    if (member == team_.rank) continue;
    const auto& word = stations_[member]->finished;
    auto& [finished, distance] = others_[member];
    finished = is_timed ? distance.load(word, finished) : word.load(std::memory_order_acquire);
    oldest_round_ = std::min(oldest_round_, finished + 1);
    if (distance.reader() == transport::Reader::far) far_members_ |= MemberSet{1} << member;
  }
  if (job.crowded) pool_distances();
}

// Of the members that take turns on a CPU, only the first to load a word sees how far it has come.
void Board::pool_distances() {
  constexpr auto relaxed = std::memory_order_relaxed;
  Station& own = *stations_[team_.rank];
  if (own.found_far.load(relaxed) != far_members_) own.found_far.store(far_members_, relaxed);
  MemberSet neighbours = 0;
  for (int member = 0; member < team_.size; ++member) {
    if (stations_[member]->cpu.load(relaxed) != own.cpu.load(relaxed)) continue;
    neighbours |= MemberSet{1} << member;
    far_members_ |= stations_[member]->found_far.load(relaxed);
  }
  far_members_ &= ~neighbours;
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
