// The memory policies that -membind names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace roster {

enum class MemoryPolicy : std::uint8_t { none, firsttouch, bind, interleave };

inline constexpr std::array<std::string_view, 4> memory_policy_names = {"none", "firsttouch",
                                                                        "bind", "interleave"};

inline std::string_view name_of(MemoryPolicy policy) {
  return memory_policy_names[static_cast<int>(policy)];
}

}  // namespace roster
