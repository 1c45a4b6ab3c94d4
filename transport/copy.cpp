#include "transport/copy.hpp"

// The sanitizers see into memcpy alone.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <cpuid.h>
#include <immintrin.h>

#include <algorithm>

namespace roster::transport {
namespace {

constexpr std::size_t copied_line = 64;
constexpr std::size_t aliasing_period = 4096;

bool has_fast_string_copy() {
  constexpr unsigned features_leaf = 7, enhanced_rep_movsb = 1 << 9;
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid_count(features_leaf, 0, &a, &b, &c, &d) != 0 && (b & enhanced_rep_movsb) != 0;
}

const bool prefers_string_copy = has_fast_string_copy();

// Whole lines of the destination go by vector stores, and the two ends by memcpy.
template <bool PastCaches>
[[gnu::target("avx2")]] void copy_by_vectors(void* to, const void* from, std::size_t size) {
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % copied_line;
  const std::size_t end = size - (size - done) % copied_line;
  std::memcpy(to, from, done);
#pragma GCC unroll 4
  for (; done < end; done += sizeof(__m256i)) {
    const __m256i vector = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done));
    auto* const place = reinterpret_cast<__m256i*>(target + done);
    PastCaches ? _mm256_stream_si256(place, vector) : _mm256_store_si256(place, vector);
  }
  std::memcpy(target + done, source + done, size - done);
  if (PastCaches) _mm_sfence();  // a release store alone does not order such stores
}

}  // namespace

// The string instruction overwrites a cache line without fetching it from the core that has it.
// Whether memcpy uses it depends on the version of the C library.
void copy_long(void* to, const void* from, std::size_t size, std::size_t total) {
  const bool has_avx2 = __builtin_cpu_supports("avx2");
  const std::size_t lead =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) %
      aliasing_period;
  if (has_avx2 && std::max(size, total) >= uncached_delivery_bytes) {
    copy_by_vectors<true>(to, from, size);
  } else if (has_avx2 && lead != 0 && lead < string_copy_grain) {
    copy_by_vectors<false>(to, from, size);
  } else if (!prefers_string_copy) {
    std::memcpy(to, from, size);
  } else {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  }
}

}  // namespace roster::transport
#else
void roster::transport::copy_long(void* to, const void* from, std::size_t size,
                                  std::size_t /*total*/) {
  std::memcpy(to, from, size);
}
#endif
