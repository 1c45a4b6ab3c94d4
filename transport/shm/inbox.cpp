#include "transport/shm/inbox.hpp"

#include "transport/ring.hpp"

namespace roster::transport::shm {
namespace {

constexpr std::uint32_t hot_slots = 48;  // with the control lines, one page

std::size_t words_for(int bits) { return (bits + 63) / 64; }

}  // namespace

std::size_t Inbox::control_bytes(int senders) {
  return sizeof(Control) + padded(words_for(senders) * sizeof(std::uint64_t));
}

std::size_t Inbox::bytes_for(RingSizes sizes, int senders) {
  return control_bytes(senders) + sizes.slots * sizeof(Slot) + sizes.data;
}

Inbox::Inbox(std::byte* memory, RingSizes sizes, int senders)
    : control_(reinterpret_cast<Control*>(memory)),
      waiters_(reinterpret_cast<std::atomic<std::uint64_t>*>(control_ + 1), words_for(senders)),
      slots_(reinterpret_cast<Slot*>(memory + control_bytes(senders))),
      data_(reinterpret_cast<std::byte*>(slots_ + sizes.slots)),
      sizes_(sizes),
      next_(slots_) {}

std::byte* Inbox::reserve(int sender, std::size_t size) {
  const std::uint32_t bytes = size <= sizeof(Slot::payload) ? 0 : padded(size);
  prefetch_for_write(control_);
  std::uint64_t claimed = control_->claimed.load(std::memory_order_acquire);
  while (true) {
    const auto start = std::bit_cast<Position>(claimed);
    // Only the owner starts a lap early: see rewind_if_empty.
    const std::uint32_t skip = ring_skip(start.data & (sizes_.data - 1), bytes, sizes_.data,
                                         hot_bytes, [] { return false; });
    const Position end{start.slots + 1, start.data + skip + bytes};
    // Acquire: the owner has finished reading the room that it has freed.
    const auto freed = std::bit_cast<Position>(control_->freed.load(std::memory_order_acquire));
    if (end.slots - freed.slots > sizes_.slots || end.data - freed.data > sizes_.data) {
      const std::uint64_t before = std::exchange(claimed, control_->claimed.load());
      if (claimed != before) continue;  // `freed` may have passed the old value
      add_waiter(sender);
      return nullptr;
    }
    if (control_->claimed.compare_exchange_weak(claimed, std::bit_cast<std::uint64_t>(end))) {
      reserved_ = &slots_[start.slots & (sizes_.slots - 1)];
      reserved_end_ = end.data;
      return bytes == 0 ? reserved_->payload.data()
                        : data_ + ((end.data - bytes) & (sizes_.data - 1));
    }
  }
}

void Inbox::add_waiter(int sender) {
  std::atomic<std::uint64_t>& word = waiters_[sender / 64];
  const std::uint64_t bit = std::uint64_t{1} << (sender % 64);
  if ((word & bit) != 0) return;
  word |= bit;
  control_->has_waiters = true;
}

const std::byte* Inbox::payload(const Slot& slot) const {
  if (slot.header.size <= sizeof slot.payload) return slot.payload.data();
  return data_ + ((slot.data_end - padded(slot.header.size)) & (sizes_.data - 1));
}

// Near the start of both rings there is room for any packet, so freeing is put off. That spares
// each packet two cache misses.
bool Inbox::take() {
  taken_ = {taken_.slots + 1, next_->data_end};
  const bool frees = taken_.slots - (freed_.slots & -sizes_.slots) >= hot_slots ||
                     taken_.data - (freed_.data & -sizes_.data) >= hot_bytes;
  if (frees) free_taken();
  next_ = &slots_[taken_.slots & (sizes_.slots - 1)];
  return frees;
}

void Inbox::free_taken() {
  for (; freed_.slots != taken_.slots; ++freed_.slots) {
    slots_[freed_.slots & (sizes_.slots - 1)].stamp.store(0, std::memory_order_relaxed);
  }
  rewind_if_empty();
  freed_ = taken_;
  control_->freed.store(std::bit_cast<std::uint64_t>(freed_), std::memory_order_release);
}

// Claims the rest of both laps and frees it at once, so that an inbox that is emptied often
// touches few pages, yet has all its room when the owner stays away.
void Inbox::rewind_if_empty() {
  const Position next_lap{(taken_.slots | (sizes_.slots - 1)) + 1,
                          (taken_.data | (sizes_.data - 1)) + 1};
  auto empty = std::bit_cast<std::uint64_t>(taken_);
  if (control_->claimed.load(std::memory_order_relaxed) == empty &&
      control_->claimed.compare_exchange_strong(empty, std::bit_cast<std::uint64_t>(next_lap))) {
    taken_ = next_lap;
  }
}

}  // namespace roster::transport::shm
