// A message's data in memory, seen as the sequence of bytes that travels.
// A Buffer owns nothing: whoever keeps one past the call holds a Ref to its `layout`.
#pragma once

#include <cstddef>

#include "mpi/datatype/datatype.hpp"
#include "transport/copy.hpp"

namespace roster::mpi {

// Addresses are summed as integers, since MPI_BOTTOM is a null pointer.
inline std::byte* displaced(const void* address, std::ptrdiff_t distance) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

[[gnu::cold]] void check_unusual_buffer(const void* address, Count count, const Datatype& type);

struct Buffer {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  Datatype* layout = nullptr;  // null if the bytes lie one after another, from `data` on

  static Buffer of_bytes(const void* address, std::size_t size) {
    return {displaced(address, 0), size};
  }

  template <typename Value>
  static Buffer of_value(Value& value) {
    return of_bytes(&value, sizeof value);
  }
  static Buffer of(const void* address, Count count, Datatype& type) {
    const auto size = static_cast<std::size_t>(count * type.size);
    if (type.dense || count == 0 || (count == 1 && type.one.is_contiguous())) [[likely]] {
      return {displaced(address, type.true_lower_bound), size};
    }
    return {displaced(address, 0), size, &type};
  }

  // From a call's arguments; raises on bad ones.
  static Buffer checked(const void* address, Count count, Datatype& type) {
    Count size = 0;
    if (count < 0 || !type.committed || __builtin_mul_overflow(count, type.size, &size) ||
        reinterpret_cast<std::uintptr_t>(address) <= 1) [[unlikely]] {
      check_unusual_buffer(address, count, type);
    }
    return of(address, count, type);
  }

  static Buffer checked(const void* address, Count count, Handle<Datatype> type) {
    // Programs name no datatype for an empty message, and MPICH lets them.
    if (count == 0 && type.is_null()) [[unlikely]]
      return {};
    return checked(address, count, datatype(type));
  }

  bool is_contiguous() const { return layout == nullptr; }

  // Any stretch of the message, even one that starts or ends within a value.
  void pack(std::size_t offset, void* to, std::size_t size) const {
    if (layout == nullptr) return transport::copy_bytes(to, displaced(data, offset), size);
    layout->many.pack(data, offset, static_cast<std::byte*>(to), size);
  }

  // The same, into a packet. `is_shared` if another core reads that memory.
  void pack_for_peer(std::size_t offset, std::byte* to, std::size_t size, bool is_shared) const {
    if (is_contiguous() || !is_shared) return pack(offset, to, size);
    pack_in_stages(offset, to, size);
  }

  // `total` is as for copy_bytes.
  void unpack(std::size_t offset, const void* from, std::size_t size, std::size_t total = 0) const {
    if (layout == nullptr) return transport::copy_bytes(displaced(data, offset), from, size, total);
    layout->many.unpack(data, offset, static_cast<const std::byte*>(from), size);
  }

 private:
  // Where another core has just read `to`, narrow stores would each wait for their cache line to
  // come back, whereas a long copy overwrites whole lines.
  void pack_in_stages(std::size_t offset, std::byte* to, std::size_t size) const;
};

// Copies as many bytes as the smaller of the two holds.
void copy(const Buffer& to, const Buffer& from);

}  // namespace roster::mpi
