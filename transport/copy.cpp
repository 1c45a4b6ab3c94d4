#include "transport/copy.hpp"

// The sanitizers see into memcpy alone.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <cpuid.h>
#include <immintrin.h>

namespace roster::transport {
namespace {

constexpr std::size_t aliasing_period = 4096;

bool has_fast_string_copy() {
  constexpr unsigned features_leaf = 7, enhanced_rep_movsb = 1 << 9;
  unsigned a = 0, b = 0, c = 0, d = 0;
  __builtin_cpu_init();
  return __get_cpuid_count(features_leaf, 0, &a, &b, &c, &d) != 0 &&
         (b & enhanced_rep_movsb) != 0 && __builtin_cpu_supports("avx2");
}

const bool prefers_string_copy = has_fast_string_copy();

[[gnu::target("avx2")]] void copy_by_vectors(void* to, const void* from, std::size_t size) {
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % sizeof(__m256i);
  std::memcpy(to, from, done);
#pragma GCC unroll 4
  for (; done + sizeof(__m256i) <= size; done += sizeof(__m256i)) {
    _mm256_store_si256(reinterpret_cast<__m256i*>(target + done),
                       _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done)));
  }
  std::memcpy(target + done, source + done, size - done);
}

}  // namespace

// The string instruction overwrites a cache line without fetching it from the core that has it.
// Whether memcpy uses it depends on the version of the C library.
void copy_long(void* to, const void* from, std::size_t size) {
  const std::size_t lead =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) %
      aliasing_period;
  if (!prefers_string_copy) {
    std::memcpy(to, from, size);
  } else if (lead != 0 && lead < string_copy_grain) {
    copy_by_vectors(to, from, size);
  } else {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  }
}

}  // namespace roster::transport
#else
void roster::transport::copy_long(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
}
#endif
