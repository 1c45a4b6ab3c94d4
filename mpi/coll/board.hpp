// The shared memory through which a team within one host runs its collectives.
//
// The members go through the same numbered rounds. In a round, each may post one piece of data at
// its own station, and read those of others; then it finishes the round. A station has one writer,
// so nothing is locked, and a member may run many rounds ahead of those that read its posts.
//
//   co_await board.room(size);  fill(board.draft());  board.post(total);
//   co_await board.posts();     use(board.data(peer));  board.finish_round(size);
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "mpi/coll/team.hpp"
#include "mpi/runtime/job.hpp"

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

  explicit Board(Team& team) : team_(team) {}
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
  Posts posts() { return {*this, 0, team_.size}; }  // of all others

  // Where this member's post goes, once there is room.
  std::byte* draft() const { return draft_; }

  // `total` is the size of the whole collective, for the readers to check.
  void post(std::size_t total) {
    Slot& slot = slot_of(team_.rank);
    slot.subject = subject(total);
    // Release: whoever sees the stamp sees the data.
    slot.stamp.store(round_ << place_bits | place_, std::memory_order_release);
    wake_others();
  }

  const std::byte* data(int member) const {
    const Slot& slot = slot_of(member);
    const auto place = static_cast<std::uint16_t>(slot.stamp.load(std::memory_order_relaxed));
    return place == in_slot ? slot.data : stations_[member]->ring + place * line;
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
    // Telling the others costs them a cache miss, so small rounds are reported in batches.
    if (largest > slot_bytes || round_ % (slot_count / 4) == 0) {
      // Release: the reads of this round are over before their memory is written again.
      stations_[team_.rank]->finished.store(round_, std::memory_order_release);
      wake_others();
    }
    ring_starts_[++round_ % slot_count] = ring_end_;
  }

 private:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t slot_bytes = 48;
  static constexpr std::size_t slot_count = 128;
  static constexpr std::size_t ring_bytes = 3 * largest_post;
  static constexpr int place_bits = 16;
  static constexpr int pattern_bits = 8;
  static constexpr std::uint16_t in_slot = 0xffff;

  // A short post crosses to its readers in this one cache line.
  struct alignas(line) Slot {
    std::byte data[slot_bytes];
    std::uint64_t subject;             // the total and the pattern
    std::atomic<std::uint64_t> stamp;  // the round, and the data's line in the ring or `in_slot`
  };

  struct Station {
    // Apart by two lines, since processors fetch lines in pairs.
    alignas(2 * line) std::atomic<std::uint64_t> finished;  // every round up to this one
    alignas(2 * line) std::atomic<int> users;               // it is free again at zero
    std::atomic<int> cpu;  // where its owner last waited, if the host is crowded
    alignas(2 * line) Slot slots[slot_count];
    std::byte ring[ring_bytes];
  };

  static Station& station(int world_rank, int index);
  Slot& slot_of(int member) const { return stations_[member]->slots[round_ % slot_count]; }
  std::uint64_t subject(std::size_t size) const {
    return size << pattern_bits | static_cast<std::uint8_t>(team_.channel.pattern);
  }

  bool is_stamped(int member) const {
    return slot_of(member).stamp.load(std::memory_order_acquire) >> place_bits == round_;
  }
  bool has_posted(int member) const { return member == team_.rank || is_stamped(member); }

  bool claim(std::size_t bytes) {
    if (bytes > slot_bytes || round_ - oldest_round_ >= slot_count) return claim_slowly(bytes);
    draft_ = slot_of(team_.rank).data;
    place_ = in_slot;
    return true;
  }

  bool claim_slowly(std::size_t bytes);
  void consider_keeping_cpu() const;
  void wake_others() const;
  [[gnu::cold]] void note_disagreement(int member, std::size_t expected);

  Team& team_;
  std::uint64_t round_ = 1;
  std::uint64_t oldest_round_ = 1;  // nobody still reads an earlier one
  std::uint64_t ring_end_ = 0;      // the bytes claimed so far, over all laps
  std::byte* draft_ = nullptr;
  std::uint16_t place_ = in_slot;
  std::array<Station*, most_members> stations_{};
  std::array<std::uint64_t, slot_count> ring_starts_{};  // `ring_end_` as each recent round began
};

}  // namespace roster::mpi
