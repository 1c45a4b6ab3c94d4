// A rank's receive queue, which all the other ranks of its host write to without a lock.
//
// A sender claims a slot and its bytes with one compare-and-swap, fills them, and stamps the slot
// with its own number. The owner takes packets in the order of the claims.
#pragma once

#include <bit>
#include <span>

#include "transport/cpu.hpp"
#include "transport/shm/slot.hpp"

namespace roster::transport::shm {

// One rank's view of an inbox: the owner's, or a sender's.
class Inbox {
 public:
  static std::size_t bytes_for(RingSizes sizes, int senders);

  // `memory` is zero at first. Senders are numbered from 0.
  Inbox(std::byte* memory, RingSizes sizes, int senders);

  // For a sender. `size` is at most half the ring of bytes. Null if there is no room; the sender
  // is then among the waiters.
  std::byte* reserve(int sender, std::size_t size);
  // The slot is written all at once: the owner polls its line, and would take it back in between.
  void commit(int sender, const Header& header) {
    reserved_->header = header;
    reserved_->data_end = reserved_end_;
    // Release: whoever sees the stamp sees the header and the payload.
    reserved_->stamp.store(sender + 1, std::memory_order_release);
  }

  // For the owner. The oldest packet, or null.
  const Slot* peek() const {
    return next_->stamp.load(std::memory_order_acquire) != 0 ? next_ : nullptr;
  }
  static std::uint32_t sender_of(const Slot& slot) {
    return slot.stamp.load(std::memory_order_relaxed) - 1;
  }
  const std::byte* payload(const Slot& slot) const;
  // Removes the oldest packet. True if that has made room.
  bool take();

  // Calls `wake(sender)` for each sender that has found no room since the last call.
  template <typename Wake>
  void wake_waiters(Wake wake) {
    if (!control_->has_waiters.load(std::memory_order_relaxed)) return;
    control_->has_waiters = false;
    for (int first = 0; auto& word : waiters_) {
      for (auto bits = word == 0 ? 0 : word.exchange(0); bits != 0; bits &= bits - 1) {
        wake(first + std::countr_zero(bits));
      }
      first += 64;
    }
  }

 private:
  struct Control {
    // Both are Positions. They share a line, since a sender needs both.
    alignas(line_pair) std::atomic<std::uint64_t> claimed;
    std::atomic<std::uint64_t> freed;
    alignas(line_pair) std::atomic<bool> has_waiters;
  };

  static std::size_t control_bytes(int senders);
  void add_waiter(int sender);
  void free_taken();
  void rewind_if_empty();

  Control* control_;
  std::span<std::atomic<std::uint64_t>> waiters_;  // a bit for each sender
  Slot* slots_;
  std::byte* data_;
  RingSizes sizes_;
  // A sender's.
  Slot* reserved_ = nullptr;
  std::uint32_t reserved_end_ = 0;
  // The owner's.
  Slot* next_;
  Position taken_{};
  Position freed_{};
};

}  // namespace roster::transport::shm
