#pragma once

#include <chrono>
#include <cstdint>

namespace roster {

// The same in every process of a host.
inline std::int64_t monotonic_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double monotonic_seconds() { return static_cast<double>(monotonic_ns()) * 1e-9; }

}  // namespace roster
