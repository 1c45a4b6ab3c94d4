#include "mpi/coll/shared/segment.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "mpi/coll/protocol.hpp"
#include "transport/ring.hpp"

namespace roster::mpi {

std::size_t SharedSegment::buffer_bytes(SegmentShape shape) {
  // Whole pages, so that each lies on the NUMA node of the member that writes it.
  static const auto page = static_cast<std::size_t>(::getpagesize());
  const std::size_t bytes = sizeof(RankBuffer) + posts_per_ring * largest_post_of(shape) +
                            (has_cells(shape) ? cells_each * cell_bytes : 0);
  return (bytes + page - 1) / page * page;
}

// The message that tells the other members of the segment orders these stores before their loads.
void SharedSegment::initialize(std::byte* memory, int members) {
  reinterpret_cast<RankBuffer*>(memory)->users.store(members, std::memory_order_relaxed);
}

bool SharedSegment::reuse(std::byte* memory, SegmentShape shape, int members) {
  // Acquire: the last team's reads are over.
  if (reinterpret_cast<RankBuffer*>(memory)->users.load(std::memory_order_acquire) != 0)
    return false;
  for (int member = 0; member < members; ++member) {
    auto& buffer = *reinterpret_cast<RankBuffer*>(memory + member * buffer_bytes(shape));
    buffer.finished.store(0, std::memory_order_relaxed);
    for (Slot& slot : buffer.slots) slot.stamp.store(0, std::memory_order_relaxed);
  }
  initialize(memory, members);
  return true;
}

SharedSegment::SharedSegment(Team& team, const SegmentId& id, std::byte* memory)
    : team_(team),
      shm_(*instance->transports.shm),
      id_(id),
      largest_post_(largest_post_of(id.shape)),
      ring_bytes_(posts_per_ring * largest_post_),
      is_oversubscribed_(instance->transports.is_oversubscribed),
      owned_cells_(has_cells(id.shape) ? 2 * cells_each : 0, team.rank) {
  members_.reserve(team.size);
  for (int member = 0; member < team.size; ++member) {
    members_.push_back({reinterpret_cast<RankBuffer*>(memory + member * buffer_bytes(id.shape)),
                        instance->job.local_rank_of(team.processes[member])});
  }
}

SharedSegment::~SharedSegment() {
  // A communicator may outlive the Instance, and with it this memory.
  if (instance == nullptr || !instance->transports.shm) return;
  --members_[0].buffer->users;
  if (team_.rank == 0) collectives().segments.give_back(id_);
}

bool SharedSegment::claim_slowly(std::size_t bytes) {
  const bool uses_cell = bytes > slot_bytes && bytes <= cell_bytes && !owned_cells_.empty();
  const std::size_t size = bytes > slot_bytes && !uses_cell ? (bytes + line - 1) / line * line : 0;
  const auto is_within = [&](std::uint64_t end, std::size_t distance) {
    return round_ - oldest_round_ < slot_count &&
           end - ring_starts_[oldest_round_ % slot_count] <= distance;
  };
  const std::uint64_t start =
      ring_end_ + transport::ring_skip(ring_end_ % ring_bytes_, size, ring_bytes_, hot_bytes, [&] {
        refresh_oldest_round();
        return is_within(ring_end_, hot_bytes / 4);
      });
  if (!is_within(start + size, ring_bytes_)) {
    refresh_oldest_round();
    if (!is_within(start + size, ring_bytes_)) return false;
  }
  if (uses_cell) {
    draft_ = cell(owned_cells_.next());
    place_ = first_cell + owned_cells_.next();
    owned_cells_.give_next();
    return true;
  }
  if (size == 0) return claim(bytes);
  const std::size_t offset = start % ring_bytes_;
  draft_ = members_[team_.rank].buffer->ring() + offset;
  place_ = offset / line;
  ring_end_ = start + size;
  return true;
}

void SharedSegment::refresh_oldest_round() {
  oldest_round_ = round_;
  for (int member = 0; member < team_.size; ++member) {
    if (member == team_.rank) continue;
    const auto finished = members_[member].buffer->finished.load(std::memory_order_acquire);
    oldest_round_ = std::min(oldest_round_, finished + 1);
  }
}

// Once all of this CPU's ranks have posted and wait for the rest, taking turns only costs switches.
void SharedSegment::consider_keeping_cpu() const {
  RankBuffer& own = *members_[team_.rank].buffer;
  const int cpu = sched_getcpu();
  if (own.cpu.load(std::memory_order_relaxed) != cpu) own.cpu.store(cpu, std::memory_order_relaxed);
  if (team_.size != std::ssize(instance->job.local_ranks) || !is_stamped(team_.rank)) return;
  for (int member = 0; member < team_.size; ++member) {
    if (members_[member].buffer->cpu.load(std::memory_order_relaxed) == cpu && !is_stamped(member))
      return;
  }
  instance->waiting.awaits_other_cpu = true;
}

void SharedSegment::wake_others() const {
  for (int member = 0; member < team_.size; ++member) {
    if (member != team_.rank) shm_.wake_local(members_[member].local_rank);
  }
}

void SharedSegment::note_disagreement(int member, std::size_t expected) {
  CollectiveContext& context = team_.context;
  const ProcessId other = team_.processes[member];
  const auto theirs =
      static_cast<CollectiveKind>(static_cast<std::uint8_t>(slot_of(member).subject));
  if (theirs == context.kind) return context.note_mismatch(other, total(member), expected);
  context.error = std::make_unique<MpiError>(
      err::other, fmt::format("the ranks call collectives in different orders: world rank {} "
                              "is in {}, and this rank in {}",
                              other.rank, name_of(theirs), name_of(context.kind)));
}

}  // namespace roster::mpi
