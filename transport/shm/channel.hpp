// The packets of one busy pair of ranks: lock-free, with one writer for each word.
//
// Each direction has a ring of slots and a ring of bytes (slot.hpp). The pair also shares one more
// slot, the reply slot, which belongs to whoever received in it last. A reply there reuses the
// cache line that its request came in, and so saves one of the two trips between cores that a store
// to a watched line costs. It serves short packets that answer exactly one; in any other pattern
// the two cores would contend for the line. Longer payloads get the same saving from the pair's
// cells (cells.hpp), for as long as their sender owns one.
//
// A slot's stamp is the count of its ring's packets so far; for the reply slot, see reply_stamp.
// The low bits of `data_end` hold the cell_tag.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "transport/cells.hpp"
#include "transport/cpu.hpp"
#include "transport/memcheck.hpp"
#include "transport/ring.hpp"
#include "transport/shm/slot.hpp"

namespace roster::transport::shm {

class Channel {
 public:
  static std::size_t bytes_for(RingSizes sizes) {
    return control_bytes + 2 * (sizes.slots * sizeof(Slot) + sizes.data) +
           cell_count(sizes) * sizes.cell;
  }

  // `memory` is zero at first. One end is side 0 and the other side 1.
  Channel(std::byte* memory, RingSizes sizes, int side)
      : control_(reinterpret_cast<Control*>(memory)),
        sizes_(sizes),
        owned_cells_(cell_count(sizes), side),
        side_(side),
        owns_reply_slot_(side == 0) {
    auto* slots = reinterpret_cast<Slot*>(memory + control_bytes);
    auto* data = reinterpret_cast<std::byte*>(slots + 2 * sizes.slots);
    out_slots_ = slots + side * sizes.slots;
    in_slots_ = slots + (1 - side) * sizes.slots;
    out_data_ = data + side * sizes.data;
    in_data_ = data + (1 - side) * sizes.data;
    cells_ = data + 2 * sizes.data;
  }

  // `size` is at most half the ring of bytes. Null if there is no room.
  std::byte* reserve(std::size_t size) {
    const bool is_inline = size <= sizeof(Slot::payload);
    uses_cell_ = !is_inline && !owned_cells_.empty() && size <= sizes_.cell;
    uses_reply_slot_ = owns_reply_slot_ && is_inline && taken_since_send_ == 1;
    const bool uses_ring = !is_inline && !uses_cell_;
    const std::uint32_t start = uses_ring ? data_start(size) : sent_.data;
    reserved_end_ = uses_ring ? start + padded(size) : start;
    if (!has_room() && !look_for_room()) [[unlikely]]
      return nullptr;
    if (is_inline) return out_slot().payload.data();
    return uses_cell_ ? cell(owned_cells_.next()) : out_data_ + (start & (sizes_.data - 1));
  }

  void commit(const Header& header) {
    Slot& slot = out_slot();
    slot.header = header;
    slot.data_end = sent_.data = reserved_end_;
    if (uses_cell_) {
      slot.data_end += owned_cells_.next() + 1;
      owned_cells_.give_next();
    }
    const std::uint32_t stamp = uses_reply_slot_ ? reply_stamp(sent_.slots, side_) : ++sent_.slots;
    // Release: whoever sees the stamp sees the header and the payload.
    slot.stamp.store(stamp, std::memory_order_release);
    owns_reply_slot_ &= !uses_reply_slot_;
    // A later store would otherwise wait its turn for the line to come from the other core.
    if (!uses_reply_slot_)
      prefetch_for_write(&out_slots_[(sent_.slots + slots_ahead) & (sizes_.slots - 1)]);
    if (std::exchange(taken_since_send_, 0) == 0) prepare_for_more(header.size);
  }

  // The oldest packet that has not been taken, or null.
  const Slot* peek() const {
    // The ring is read first. If a slot was sent after the reply slot and is visible, acquiring it
    // makes the reply slot visible too, and the reply slot then goes first.
    const Slot& slot = in_slots_[taken_.slots & (sizes_.slots - 1)];
    const bool in_ring = slot.stamp.load(std::memory_order_acquire) == taken_.slots + 1;
    if (!owns_reply_slot_ && control_->reply_slot.stamp.load(std::memory_order_acquire) ==
                                 reply_stamp(taken_.slots, 1 - side_)) {
      return &control_->reply_slot;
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
    const std::uint32_t size = slot.header.size;
    const std::byte* const bytes =
        size <= sizeof slot.payload ? slot.payload.data()
        : cell_tag(slot) != 0       ? cell(cell_tag(slot) - 1)
                              : in_data_ + ((slot.data_end - padded(size)) & (sizes_.data - 1));
    // This end may have sent undefined bytes from the same cell or slot before.
    mark_defined(bytes, size);
    return bytes;
  }

  // Frees the packet's room. True if the other end has found the rings full, and may be asleep.
  bool take(const Slot& slot) {
    if (&slot == &control_->reply_slot) {
      owns_reply_slot_ = true;
    } else {
      ++taken_.slots;
    }
    ++taken_since_send_;
    ++taken_packets_;
    const std::uint32_t size = slot.header.size;
    const std::uint32_t tag = cell_tag(slot);
    if (tag != 0) owned_cells_.add(static_cast<int>(tag) - 1);
    expected_bytes_ = tag == 0 && size > sizeof slot.payload && size <= most_prefetched ? size : 0;
    taken_.data = slot.data_end - tag;
    Flow& flow = control_->flows[1 - side_];
    // Release: the payload has been read before the other end may write over it.
    flow.taken.store(std::bit_cast<std::uint64_t>(taken_), std::memory_order_release);
    return flow.wants_room.load(std::memory_order_relaxed);
  }

  // Grows with the traffic in either direction, and wraps.
  std::uint32_t packets() const { return sent_.slots + taken_packets_; }

 private:
  // The sender looks at `taken` only when its last load no longer shows room.
  struct Flow {
    alignas(line_pair) std::atomic<std::uint64_t> taken;  // a Position
    alignas(line_pair) std::atomic<bool> wants_room;
  };

  struct Control {
    alignas(line_pair) Slot reply_slot;
    std::array<Flow, 2> flows;  // by sender
  };

  static constexpr std::size_t control_bytes = 4096;
  static constexpr std::uint32_t most_prefetched = 1024;
  static constexpr std::uint32_t slots_ahead = 4;
  static_assert(sizeof(Control) <= control_bytes);

  // Says who wrote the reply slot, and after how many packets of the ring it belongs. Never zero.
  static std::uint32_t reply_stamp(std::uint32_t slots_before, int side) {
    return slots_before << 2 | (side + 1);
  }

  static int cell_count(RingSizes sizes) {
    return static_cast<int>(std::min<std::uint32_t>(sizes.data / sizes.cell, OwnedCells::most));
  }
  // One more than the number of the payload's cell, or zero.
  static std::uint32_t cell_tag(const Slot& slot) { return slot.data_end % sizeof(Slot); }
  std::byte* cell(std::size_t number) const { return cells_ + number * sizes_.cell; }

  Slot& out_slot() {
    return uses_reply_slot_ ? control_->reply_slot : out_slots_[sent_.slots & (sizes_.slots - 1)];
  }

  // In a stream, takes over the lines of a later payload as well.
  void prepare_for_more(std::uint32_t size) {
    if (size <= sizeof(Slot::payload) || size > most_prefetched || !owned_cells_.empty() ||
        uses_cell_)
      return;
    for (std::uint32_t offset = padded(size); offset < 2 * padded(size); offset += sizeof(Slot)) {
      prefetch_for_write(out_data_ + ((sent_.data + offset) & (sizes_.data - 1)));
    }
  }

  std::uint32_t data_start(std::size_t size) {
    bool is_empty = false;
    const std::uint32_t skip =
        ring_skip(sent_.data & (sizes_.data - 1), padded(size), sizes_.data, hot_bytes, [&] {
          refresh_freed();
          return is_empty = freed_.data == sent_.data;
        });
    if (!is_empty) return sent_.data + skip;
    return freed_.data = sent_.data += skip;  // nobody reads the skipped part, so it is free now
  }

  bool has_room() const {
    return sent_.slots - freed_.slots < sizes_.slots && reserved_end_ - freed_.data <= sizes_.data;
  }

  void refresh_freed() {
    const auto taken =
        std::bit_cast<Position>(control_->flows[side_].taken.load(std::memory_order_acquire));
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
  std::byte* cells_;
  RingSizes sizes_;
  OwnedCells owned_cells_;
  Position sent_{};
  Position freed_{};  // as last seen
  Position taken_{};
  std::uint32_t reserved_end_ = 0;
  std::uint32_t taken_since_send_ = 0;
  std::uint32_t taken_packets_ = 0;
  std::uint32_t expected_bytes_ = 0;  // in the ring of bytes, going by the last packet
  int side_;
  bool owns_reply_slot_;
  bool uses_reply_slot_ = false;  // for the reserved packet
  bool uses_cell_ = false;        // likewise
  bool is_stalled_ = false;
};

}  // namespace roster::transport::shm
