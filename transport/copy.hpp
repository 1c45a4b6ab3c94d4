// Copies of message data, which mostly go to or come from another core.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace roster::transport {

// Below this, all ways of copying are alike.
inline constexpr std::size_t long_copy_bytes = 2048;

// AMD's Zen 3 and 4 run the string instruction, which memcpy and the kernel use, up to thirty times
// slower if the destination's place in its page is less than this far ahead of the source's.
inline constexpr std::size_t string_copy_grain = 32;

// Most of a delivery this large would have left the caches before the program came to it, and
// pushed the sender's data out on the way. So it is stored past them.
inline constexpr std::size_t uncached_delivery_bytes = 6 << 20;

[[gnu::noinline]] void copy_long(void* to, const void* from, std::size_t size, std::size_t total);

// Like memcpy, but a size of zero allows null pointers. A release store after it publishes it.
// `total` is the size of the delivery that this is a piece of, if any.
inline void copy_bytes(void* to, const void* from, std::size_t size, std::size_t total = 0) {
  if (size >= long_copy_bytes) return copy_long(to, from, size, total);
  if (size > 0) std::memcpy(to, from, size);
}

}  // namespace roster::transport
