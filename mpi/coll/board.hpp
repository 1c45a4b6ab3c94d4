// The shared memory through which a team within one host runs its collectives.
//
// The members go through the same numbered rounds. In a round, each may post one piece of data at
// its own station, and read those of others; then it finishes the round. A station has one writer,
// so nothing is locked, and a member may run many rounds ahead of those that read its posts.
// A team of two also has cells to post in, so a post is its reader's alone once it is made.
//
//   co_await board.room(size);  board.write(...);  board.post(total);
//   co_await board.posts();     use(board.data(peer));  board.finish_round(size);
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "mpi/coll/team.hpp"
#include "mpi/datatype/buffer.hpp"
#include "mpi/runtime/job.hpp"
#include "transport/cells.hpp"
#include "transport/cpu.hpp"
#include "transport/distance.hpp"

namespace roster::mpi {

class Board {
 public:
  // Each member reads from all others, which beyond this many is slower than a second level.
  static constexpr int most_members = 32;
  static constexpr std::size_t largest_post = 128 << 10;

  // How much to post at a time. Small pieces let readers start early, but where ranks take turns on
  // a CPU, each piece may cost a turn.
  static std::size_t stream_piece(std::size_t total) {
    if (job.crowded) return largest_post;
    return total <= (64 << 10) ? 8 << 10 : 32 << 10;
  }
  static std::size_t exchange_piece() { return job.crowded ? largest_post : largest_post / 2; }

  // A free station of this rank, or -1.
  static int take_station();
  // Given every member's station. Null if one of them had none left.
  static std::unique_ptr<Board> join(Team& team, std::span<const int> stations);

  explicit Board(Team& team)
      : team_(team), owned_cells_(team.size == 2 ? 2 * cells_each : 0, team.rank) {}
  Board(const Board&) = delete;
  ~Board();

  // Things to `co_await`.
  struct Room {
    Board& board;
    std::size_t bytes;
    bool poll() { return board.claim(bytes); }
  };
  struct Posts {
    Board& board;
    int next;
    int end;
    bool poll() {
      while (next != end && board.has_posted(next)) ++next;
      if (next != end && job.crowded) board.consider_keeping_cpu();
      return next == end;
    }
  };
  Room room(std::size_t bytes) { return {*this, bytes}; }
  Posts post_of(int member) { return {*this, member, member + 1}; }
  Posts posts() {  // of all others
    if (!job.crowded && is_stamped(team_.rank)) ease_exchange();
    return {*this, 0, team_.size};
  }

  // Once there is room: puts a stretch of `source` at `place` in this member's post, for that
  // member to read, or for all if it is negative.
  void write(std::size_t place, const Buffer& source, std::size_t offset, std::size_t size,
             int member = -1) const {
    const bool is_far =
        (member < 0 ? far_members_ : far_members_ >> member & 1) != 0 && !is_cell(place_);
    source.pack(offset, draft_ + place, size,
                is_far ? transport::Reader::far : transport::Reader::near);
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
  const std::byte* data(int member) {
    const Slot& slot = slot_of(member);
    const auto place = static_cast<std::uint16_t>(slot.stamp.load(std::memory_order_relaxed));
    if (place == in_slot) return slot.data;
    if (!is_cell(place)) return stations_[member]->ring + place * line;
    cell_read_ = place - first_cell;
    return cell(cell_read_);
  }

  std::size_t total(int member) const { return slot_of(member).subject >> pattern_bits; }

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
      stations_[team_.rank]->finished.store(round_, std::memory_order_release);
      wake_others();
    }
    if (cell_read_ >= 0) owned_cells_.add(std::exchange(cell_read_, -1));
    ring_starts_[++round_ % slot_count] = ring_end_;
  }

 private:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t slot_bytes = 48;
  static constexpr std::size_t slot_count = 128;
  static constexpr std::size_t ring_bytes = 3 * largest_post;
  static constexpr std::size_t hot_bytes = 32 << 10;
  static constexpr int place_bits = 16;
  static constexpr int pattern_bits = 8;
  static constexpr int cells_each = 4;
  static constexpr std::size_t cell_bytes = largest_post / 2;
  static constexpr std::uint16_t first_cell = 0x8000;
  static constexpr std::uint16_t in_slot = 0xffff;

  // A short post crosses to its readers in this one cache line.
  struct alignas(line) Slot {
    std::byte data[slot_bytes];
    std::uint64_t subject;  // the total and the pattern
    std::atomic<std::uint64_t>
        stamp;  // the round, and the place: a line of the ring, a cell or `in_slot`
  };

  using MemberSet = std::uint32_t;  // a bit for each

  struct Station {
    // Apart by two lines, since processors fetch lines in pairs.
    alignas(2 * line) std::atomic<std::uint64_t> finished;  // every round up to this one
    alignas(2 * line) std::atomic<int> users;               // it is free again at zero
    std::atomic<int> cpu;              // where its owner last waited, if the host is crowded
    std::atomic<MemberSet> found_far;  // by its owner, likewise
    alignas(2 * line) Slot slots[slot_count];
    std::byte ring[ring_bytes];
    std::byte cells[cells_each][cell_bytes];
  };

  struct Other {
    std::uint64_t finished;  // as last seen
    transport::Distance distance;
  };

  static Station& station(int world_rank, int index);
  static bool is_cell(std::uint16_t place) { return place >= first_cell && place != in_slot; }
  std::byte* cell(int number) const {
    return stations_[number / cells_each]->cells[number % cells_each];
  }
  Slot& slot_of(int member) const { return stations_[member]->slots[round_ % slot_count]; }
  std::uint64_t subject(std::size_t size) const {
    return size << pattern_bits | static_cast<std::uint8_t>(team_.channel.pattern);
  }

  bool is_stamped(int member) const {
    return slot_of(member).stamp.load(std::memory_order_acquire) >> place_bits == round_;
  }
  bool has_posted(int member) const { return member == team_.rank || is_stamped(member); }

  // Taking a later slot back from its last readers saves that post a trip between cores. The others
  // are likely to be posting just now, and a look that came too early would undo that for them.
  void ease_exchange() const {
    transport::prefetch_for_write(&stations_[team_.rank]->slots[(round_ + 2) % slot_count]);
    transport::relax();
  }

  bool claim(std::size_t bytes) {
    if (bytes > slot_bytes || round_ - oldest_round_ >= slot_count) return claim_slowly(bytes);
    draft_ = slot_of(team_.rank).data;
    place_ = in_slot;
    return true;
  }

  bool claim_slowly(std::size_t bytes);
  std::uint64_t ring_start(std::size_t size);
  void refresh_oldest_round(std::size_t size);
  void pool_distances();
  void consider_keeping_cpu() const;
  void wake_others() const;
  [[gnu::cold]] void note_disagreement(int member, std::size_t expected);

  Team& team_;
  transport::OwnedCells owned_cells_;
  int cell_read_ = -1;  // in this round
  std::uint64_t round_ = 1;
  std::uint64_t oldest_round_ = 1;  // nobody still reads an earlier one
  std::uint64_t ring_end_ = 0;      // the bytes claimed so far, over all laps
  std::byte* draft_ = nullptr;
  std::uint16_t place_ = in_slot;
  bool is_stalled_ = false;
  MemberSet far_members_ = 0;
  std::array<Station*, most_members> stations_{};
  std::array<Other, most_members> others_{};
  std::array<std::uint64_t, slot_count> ring_starts_{};  // `ring_end_` as each recent round began
};

}  // namespace roster::mpi
