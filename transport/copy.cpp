#include "transport/copy.hpp"

// The sanitizers see into memcpy alone.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <immintrin.h>

namespace roster::transport {
namespace {

constexpr std::size_t copied_line = 64;
constexpr std::size_t aliasing_period = 4096;
constexpr std::size_t smallest_streamed = 4096;  // the fence after it costs as much as it saves
constexpr std::size_t largest_looped = 1 << 20;  // memcpy knows when to spare the caches

// Whole lines of the destination go by vector stores, and the two ends by memcpy.
template <bool PastCaches>
[[gnu::target("avx2")]] void copy_by_lines(void* to, const void* from, std::size_t size) {
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % copied_line;
  if (done != 0) std::memcpy(to, from, done);
#pragma GCC unroll 2
  for (; done + copied_line <= size; done += copied_line) {
    const __m256i first = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done));
    const __m256i second = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done) + 1);
    auto* const line = reinterpret_cast<__m256i*>(target + done);
    PastCaches ? _mm256_stream_si256(line, first) : _mm256_store_si256(line, first);
    PastCaches ? _mm256_stream_si256(line + 1, second) : _mm256_store_si256(line + 1, second);
  }
  if (done != size) std::memcpy(target + done, source + done, size - done);
  if (PastCaches) _mm_sfence();  // a release store alone does not order such stores
}

}  // namespace

void copy_long(void* to, const void* from, std::size_t size, Reader reader) {
  if (__builtin_cpu_supports("avx2")) {
    if (reader == Reader::far && size >= smallest_streamed)
      return copy_by_lines<true>(to, from, size);
    const std::size_t lead =
        (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) %
        aliasing_period;
    // memcpy's string instruction is the quicker only over lines that another core has just read,
    // which it overwrites without fetching them.
    if ((lead != 0 && lead < string_copy_grain) ||
        (reader == Reader::self && size <= largest_looped)) {
      return copy_by_lines<false>(to, from, size);
    }
  }
  std::memcpy(to, from, size);
}

}  // namespace roster::transport
#else
void roster::transport::copy_long(void* to, const void* from, std::size_t size, Reader /*reader*/) {
  std::memcpy(to, from, size);
}
#endif
