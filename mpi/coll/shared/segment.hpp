// The shared memory through which a team within one host runs its collectives.
//
// The members go through the same numbered rounds. In a round, each may post one piece of data in
// its own buffer, and read those of others; then it finishes the round. A buffer has one writer,
// so nothing is locked, and a member may run many rounds ahead of those that read its posts.
// A team of two also has cells to post in, so a post is its reader's alone once it is made.
//
//   co_await segment.room(size);  segment.write(...);  segment.post(total);
//   co_await segment.posts();     use(segment.data(peer));  segment.finish_round(size);
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "mpi/coll/shared/pool.hpp"
#include "mpi/coll/team.hpp"
#include "mpi/datatype/buffer.hpp"

#include "transport/cells.hpp"
#include "transport/cpu.hpp"
#include "transport/memcheck.hpp"
#include "transport/shm/shm_transport.hpp"

namespace roster::mpi {

class SharedSegment {
 public:
  // How much to post at a time. Small pieces let readers start early, but where ranks take turns on
  // a CPU, each piece may cost a turn.
  std::size_t stream_piece(std::size_t total) const {
    if (is_oversubscribed_) return largest_post_;
    return std::min<std::size_t>(total <= (64 << 10) ? 8 << 10 : 32 << 10, largest_post_);
  }
  std::size_t exchange_piece() const {
    return is_oversubscribed_ ? largest_post_ : largest_post_ / 2;
  }
  // Of a post that holds a piece for each other member. Zero if they are too many for that.
  std::size_t piece_for_each() const { return exchange_piece() / (team_.size - 1) & -line; }
  bool is_oversubscribed() const { return is_oversubscribed_; }

  static std::size_t bytes_for(SegmentShape shape) { return shape.capacity * buffer_bytes(shape); }
  // The first member calls one of these before it tells the others. `reuse` is for memory that is
  // not fresh, and fails while a member of the last team still uses it.
  static void initialize(std::byte* memory, int members);
  static bool reuse(std::byte* memory, SegmentShape shape, int members);
  // Undoes that, if the team does without the segment after all.
  static void abandon(std::byte* memory) { initialize(memory, 0); }

  SharedSegment(Team& team, const SegmentId& id, std::byte* memory);
  SharedSegment(const SharedSegment&) = delete;
  ~SharedSegment();

  // Things to `co_await`.
  struct Room {
    SharedSegment& segment;
    std::size_t bytes;
    bool poll() { return segment.claim(bytes); }
  };
  struct Posts {
    SharedSegment& segment;
    int next;
    int end;
    bool poll() {
      while (next != end && segment.has_posted(next)) ++next;
      if (next != end && segment.is_oversubscribed_) segment.consider_keeping_cpu();
      return next == end;
    }
  };
  Room room(std::size_t bytes) { return {*this, bytes}; }
  Posts post_of(int member) { return {*this, member, member + 1}; }
  Posts posts() {  // of all others
    if (!is_oversubscribed_ && is_stamped(team_.rank)) prefetch_later_slot();
    return {*this, 0, team_.size};
  }

  // Once there is room: puts a stretch of `source` at `place` in this member's post.
  void write(std::size_t place, const Buffer& source, std::size_t offset, std::size_t size) const {
    source.pack_for_peer(offset, draft_ + place, size, true);
  }
  const std::byte* draft() const { return draft_; }

  // `total` is the size of the whole collective, for the readers to check.
  void post(std::size_t total) {
    Slot& slot = slot_of(team_.rank);
    slot.subject = subject(total);
    // Release: whoever sees the stamp sees the data.
    slot.stamp.store(round_ << place_bits | place_, std::memory_order_release);
    wake_others();
  }

  // Another member's post. It lasts until the round is finished.
  [[gnu::always_inline]] const std::byte* data(int member) {
    const Slot& slot = slot_of(member);
    const auto place = static_cast<std::uint16_t>(slot.stamp.load(std::memory_order_relaxed));
    if (place == in_slot) return defined(slot.data, slot_bytes);
    if (!is_cell(place))
      return defined(members_[member].buffer->ring() + place * line, ring_bytes_ - place * line);
    cell_read_ = place - first_cell;
    return defined(cell(cell_read_), cell_bytes);
  }

  std::size_t total(int member) const { return slot_of(member).subject >> kind_bits; }

  // Whether that member is in the same collective, with this total. If not, notes the error.
  bool agrees(int member, std::size_t expected) {
    if (slot_of(member).subject == subject(expected)) [[likely]] {
      return true;
    }
    note_disagreement(member, expected);
    return false;
  }

  bool all_agree(std::size_t expected) {
    for (int member = 0; member < team_.size; ++member) {
      if (member != team_.rank && !agrees(member, expected)) return false;
    }
    return true;
  }

  // `largest` is at least the size of anybody's post in this round.
  void finish_round(std::size_t largest) {
    // Telling the others costs them a cache miss, so rounds that free no ring are reported in
    // batches.
    if ((largest > slot_bytes && cell_read_ < 0) || round_ % (slot_count / 4) == 0) {
      // Release: the reads of this round are over before their memory is written again.
      members_[team_.rank].buffer->finished.store(round_, std::memory_order_release);
      wake_others();
    }
    if (cell_read_ >= 0) owned_cells_.add(std::exchange(cell_read_, -1));
    ring_starts_[++round_ % slot_count] = ring_end_;
  }

 private:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t slot_bytes = 48;
  static constexpr std::size_t slot_count = 128;
  static constexpr std::size_t full_post = 128 << 10;
  static constexpr std::size_t compact_post = 16 << 10;
  static constexpr std::size_t posts_per_ring = 3;
  static constexpr std::size_t hot_bytes = 32 << 10;
  static constexpr int place_bits = 16;
  static constexpr int kind_bits = 8;
  static constexpr int cells_each = 4;
  static constexpr std::size_t cell_bytes = full_post / 2;
  static constexpr std::uint16_t first_cell = 0x8000;
  static constexpr std::uint16_t in_slot = 0xffff;

  // A short post crosses to its readers in this one cache line.
  struct alignas(line) Slot {
    std::byte data[slot_bytes];
    std::uint64_t subject;  // the total and the kind
                            // The round, and the place: a line of the ring, a cell or `in_slot`.
    std::atomic<std::uint64_t> stamp;
  };

  struct RankBuffer {
    // Apart by two lines, since processors fetch lines in pairs.
    alignas(2 * line) std::atomic<std::uint64_t> finished;  // every round up to this one
    alignas(2 * line) std::atomic<int> users;  // of the whole segment, in its first buffer alone
    std::atomic<int> cpu;  // where its owner last waited, on an oversubscribed host
    alignas(2 * line) Slot slots[slot_count];

    // The ring follows, and then any cells.
    std::byte* ring() { return reinterpret_cast<std::byte*>(this + 1); }
  };

  struct Member {
    RankBuffer* buffer;
    int local_rank;
  };

  static std::size_t largest_post_of(SegmentShape shape) {
    return shape.is_compact != 0 ? compact_post : full_post;
  }
  static bool has_cells(SegmentShape shape) { return shape.capacity == 2 && shape.is_compact == 0; }
  static std::size_t buffer_bytes(SegmentShape shape);
  // This rank may have written there before, and valgrind does not see another's writes.
  static const std::byte* defined(const std::byte* post, std::size_t most_bytes) {
    transport::mark_defined(post, most_bytes);
    return post;
  }
  static bool is_cell(std::uint16_t place) { return place >= first_cell && place != in_slot; }
  std::byte* cell(int number) const {
    return members_[number / cells_each].buffer->ring() + ring_bytes_ +
           number % cells_each * cell_bytes;
  }
  Slot& slot_of(int member) const { return members_[member].buffer->slots[round_ % slot_count]; }
  std::uint64_t subject(std::size_t size) const {
    return size << kind_bits | static_cast<std::uint8_t>(team_.context.kind);
  }

  bool is_stamped(int member) const {
    return slot_of(member).stamp.load(std::memory_order_acquire) >> place_bits == round_;
  }
  bool has_posted(int member) const { return member == team_.rank || is_stamped(member); }

  // Taking a later slot back from its last readers saves that post a trip between cores. The others
  // are likely to be posting just now, and a look that came too early would undo that for them.
  void prefetch_later_slot() const {
    transport::prefetch_for_write(&members_[team_.rank].buffer->slots[(round_ + 2) % slot_count]);
    transport::relax();
  }

  bool claim(std::size_t bytes) {
    if (bytes > slot_bytes || round_ - oldest_round_ >= slot_count) return claim_slowly(bytes);
    draft_ = slot_of(team_.rank).data;
    place_ = in_slot;
    return true;
  }

  bool claim_slowly(std::size_t bytes);

  void refresh_oldest_round();
  void consider_keeping_cpu() const;
  void wake_others() const;
  [[gnu::cold]] void note_disagreement(int member, std::size_t expected);

  Team& team_;
  transport::shm::ShmTransport& shm_;
  const SegmentId id_;
  const std::size_t largest_post_;
  const std::size_t ring_bytes_;
  const bool is_oversubscribed_;
  transport::OwnedCells owned_cells_;
  int cell_read_ = -1;  // in this round
  std::uint64_t round_ = 1;
  std::uint64_t oldest_round_ = 1;  // nobody still reads an earlier one
  std::uint64_t ring_end_ = 0;      // the bytes claimed so far, over all laps
  std::byte* draft_ = nullptr;
  std::uint16_t place_ = in_slot;
  std::vector<Member> members_;
  std::array<std::uint64_t, slot_count> ring_starts_{};  // `ring_end_` as each recent round began
};

}  // namespace roster::mpi
