// Copies of message data, by the instructions that suit where the bytes are going.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace roster::transport {

// Who reads the copy next.
enum class Reader : std::uint8_t {
  self,
  near,  // a core that shares a cache with this one
  far,   // one that is best served from memory: on another die, or much later
};

// Below this, all ways of copying are alike.
inline constexpr std::size_t long_copy_bytes = 2048;

// AMD's Zen 3 and 4 run the string instruction, which memcpy and the kernel use, up to thirty times
// slower if the destination's place in its page is less than this far ahead of the source's.
inline constexpr std::size_t string_copy_grain = 32;

// Who reads a delivery of that many bytes. Most of a large one would have left the caches before
// the program came to it, and pushed the senders' data out on the way.
inline Reader reader_of_delivery(std::size_t bytes) {
  return bytes >= 6 << 20 ? Reader::far : Reader::self;
}

void copy_long(void* to, const void* from, std::size_t size, Reader reader);

// Like memcpy, but a size of zero allows null pointers. A release store after it publishes it.
inline void copy_bytes(void* to, const void* from, std::size_t size, Reader reader = Reader::self) {
  if (size >= long_copy_bytes) return copy_long(to, from, size, reader);
  if (size > 0) std::memcpy(to, from, size);
}

}  // namespace roster::transport
