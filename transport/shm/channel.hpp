// The packets between two host-mates: lock-free, with one writer for each word.
//
// Each direction has a ring of one-line slots, and a ring of bytes for the payloads that do not fit
// in a slot. The pair also shares one more slot, the baton, which belongs to whoever received in it
// last. A reply in the baton reuses the cache line that its request came in, and so saves one of
// the two trips between cores that a store to a watched line costs. It serves short packets that
// answer exactly one; in any other pattern the line would only be fought over.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "transport/cpu.hpp"
#include "transport/transport.hpp"

namespace roster::transport::shm {

struct alignas(64) Slot {
  std::array<std::byte, 32> payload;
  Header header;
  std::uint32_t data_end;  // where the ring of bytes stands after this packet
  // Stored last. In a ring: the count of its packets so far. In the baton: see baton_stamp.
  std::atomic<std::uint32_t> stamp;
};
static_assert(sizeof(Slot) == 64);

// Both are powers of two.
struct RingSizes {
  std::uint32_t slots;
  std::uint32_t data;
};

// A bulk read of which the buffer's owner may take over parts; see cross_memory.hpp.
struct alignas(line_pair) SharedRead {
  std::atomic<std::uint64_t> next_part;  // the read's number in the upper half
  std::atomic<std::uint32_t> parts_settled;
  std::atomic<bool> failed;
};

class Channel {
 public:
  static std::size_t bytes_for(RingSizes sizes) {
    return control_bytes + 2 * (sizes.slots * sizeof(Slot) + sizes.data);
  }

  // `memory` is zero at first. One end is side 0 and the other side 1.
  Channel(std::byte* memory, RingSizes sizes, int side)
      : control_(reinterpret_cast<Control*>(memory)),
        sizes_(sizes),
        side_(side),
        has_baton_(side == 0) {
    auto* slots = reinterpret_cast<Slot*>(memory + control_bytes);
    auto* data = reinterpret_cast<std::byte*>(slots + 2 * sizes.slots);
    out_slots_ = slots + side * sizes.slots;
    in_slots_ = slots + (1 - side) * sizes.slots;
    out_data_ = data + side * sizes.data;
    in_data_ = data + (1 - side) * sizes.data;
  }

  // `size` is at most half the ring of bytes. Null if there is no room.
  std::byte* reserve(std::size_t size) {
    const bool is_inline = size <= sizeof(Slot::payload);
    uses_baton_ = has_baton_ && is_inline && taken_since_send_ == 1;
    const std::uint32_t start = is_inline ? sent_.data : data_start(size);
    reserved_end_ = is_inline ? start : start + padded(size);
    if (!has_room() && !look_for_room()) [[unlikely]]
      return nullptr;
    return is_inline ? out_slot().payload.data() : out_data_ + (start & (sizes_.data - 1));
  }

  void commit(const Header& header) {
    Slot& slot = out_slot();
    slot.header = header;
    slot.data_end = sent_.data = reserved_end_;
    const std::uint32_t stamp = uses_baton_ ? baton_stamp(sent_.slots, side_) : ++sent_.slots;
    // Release: whoever sees the stamp sees the header and the payload.
    slot.stamp.store(stamp, std::memory_order_release);
    has_baton_ &= !uses_baton_;
    if (std::exchange(taken_since_send_, 0) == 0) prepare_for_more(header.size);
  }

  // The oldest packet that has not been taken, or null.
  const Slot* peek() const {
    // The ring is read first. If a slot was sent after the baton and is visible, acquiring it makes
    // the baton visible too, and the baton then goes first.
    const Slot& slot = in_slots_[taken_.slots & (sizes_.slots - 1)];
    const bool in_ring = slot.stamp.load(std::memory_order_acquire) == taken_.slots + 1;
    if (!has_baton_ && control_->baton.stamp.load(std::memory_order_acquire) ==
                           baton_stamp(taken_.slots, 1 - side_)) {
      return &control_->baton;
    }
    return in_ring ? &slot : nullptr;
  }

  // Watching the next payload's place too lets it cross between the cores along with its slot.
  void anticipate() const {
    for (std::uint32_t offset = 0; offset < expected_bytes_; offset += sizeof(Slot)) {
      __builtin_prefetch(in_data_ + ((taken_.data + offset) & (sizes_.data - 1)));
    }
  }

  const std::byte* payload(const Slot& slot) const {
    if (slot.header.size <= sizeof slot.payload) return slot.payload.data();
    return in_data_ + ((slot.data_end - padded(slot.header.size)) & (sizes_.data - 1));
  }

  // Frees the packet's room. True if the other end has found the rings full, and may be asleep.
  bool take(const Slot& slot) {
    if (&slot == &control_->baton) {
      has_baton_ = true;
    } else {
      ++taken_.slots;
    }
    ++taken_since_send_;
    const std::uint32_t size = slot.header.size;
    expected_bytes_ = size > sizeof slot.payload && size <= most_prefetched ? size : 0;
    taken_.data = slot.data_end;
    Flow& flow = control_->flows[1 - side_];
    // Release: the payload has been read before the other end may write over it.
    flow.taken.store(taken_, std::memory_order_release);
    return flow.wants_room.load(std::memory_order_relaxed);
  }

  SharedRead& own_read() { return control_->reads[side_]; }
  SharedRead& other_read() { return control_->reads[1 - side_]; }

 private:
  // Counts since the start, which wrap.
  struct alignas(8) Position {
    std::uint32_t slots;
    std::uint32_t data;
  };

  // The sender looks at `taken` only when its last look no longer shows room.
  struct Flow {
    alignas(line_pair) std::atomic<Position> taken;
    alignas(line_pair) std::atomic<bool> wants_room;
  };

  struct Control {
    alignas(line_pair) Slot baton;
    std::array<Flow, 2> flows;  // by sender
    std::array<SharedRead, 2> reads;
  };

  static constexpr std::size_t control_bytes = 4096;
  static constexpr std::uint32_t hot_bytes = 16 << 10;
  static constexpr std::uint32_t most_prefetched = 1024;
  static constexpr std::uint32_t slots_ahead = 4;
  static_assert(sizeof(Control) <= control_bytes && std::atomic<Position>::is_always_lock_free);

  // Says who wrote the baton, and after how many packets of the ring it belongs. Never zero.
  static std::uint32_t baton_stamp(std::uint32_t slots_before, int side) {
    return slots_before << 2 | (side + 1);
  }

  static std::uint32_t padded(std::size_t size) { return (size + 63) & ~std::uint32_t{63}; }

  Slot& out_slot() {
    return uses_baton_ ? control_->baton : out_slots_[sent_.slots & (sizes_.slots - 1)];
  }

  // In a stream, each store would otherwise wait its turn for a line from the other core.
  void prepare_for_more(std::uint32_t size) {
    prefetch_for_write(&out_slots_[(sent_.slots + slots_ahead) & (sizes_.slots - 1)]);
    if (size <= sizeof(Slot::payload) || size > most_prefetched) return;
    for (std::uint32_t offset = padded(size); offset < 2 * padded(size); offset += sizeof(Slot)) {
      prefetch_for_write(out_data_ + ((sent_.data + offset) & (sizes_.data - 1)));
    }
  }

  // A payload never wraps: it starts the next lap instead. So does a short one now and then if the
  // ring is empty, so that a pair that exchanges little touches few pages.
  std::uint32_t data_start(std::size_t size) {
    const std::uint32_t next_lap = (sent_.data | (sizes_.data - 1)) + 1;
    if (size > next_lap - sent_.data) return next_lap;
    if (size > hot_bytes / 4 || sent_.data % hot_bytes + padded(size) < hot_bytes)
      return sent_.data;
    refresh_freed();
    if (freed_.data == sent_.data) freed_.data = sent_.data = next_lap;
    return sent_.data;
  }

  bool has_room() const {
    return sent_.slots - freed_.slots < sizes_.slots && reserved_end_ - freed_.data <= sizes_.data;
  }

  void refresh_freed() {
    const Position taken = control_->flows[side_].taken.load(std::memory_order_acquire);
    freed_.slots = taken.slots;
    // The other end learns of a skipped stretch only with the packet after it.
    if (static_cast<std::int32_t>(taken.data - freed_.data) > 0) freed_.data = taken.data;
  }

  bool look_for_room() {
    refresh_freed();
    const bool found = has_room();
    if (is_stalled_ == found) {
      is_stalled_ = !found;
      control_->flows[side_].wants_room.store(is_stalled_, std::memory_order_relaxed);
    }
    return found;
  }

  Control* control_;
  Slot* out_slots_;
  Slot* in_slots_;
  std::byte* out_data_;
  std::byte* in_data_;
  RingSizes sizes_;
  Position sent_{};
  Position freed_{};  // as last seen
  Position taken_{};
  std::uint32_t reserved_end_ = 0;
  std::uint32_t taken_since_send_ = 0;
  std::uint32_t expected_bytes_ = 0;  // in the ring of bytes, going by the last packet
  int side_;
  bool has_baton_;
  bool uses_baton_ = false;  // for the reserved packet
  bool is_stalled_ = false;
};

}  // namespace roster::transport::shm
