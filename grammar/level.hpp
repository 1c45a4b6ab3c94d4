// The kinds of thing that group a machine's CPUs, as the binding language names them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace roster {

enum class Level : std::uint8_t {
  hwthread,
  core,
  l1icache,
  l1cache,
  l2icache,
  l2cache,
  l3icache,
  l3cache,
  l4cache,
  l5cache,
  die,
  numa,
  socket,
  machine,
};

inline constexpr int level_count = static_cast<int>(Level::machine) + 1;

inline constexpr std::array<std::string_view, level_count> level_names = {
    "hwthread", "core",    "l1icache", "l1cache", "l2icache", "l2cache", "l3icache",
    "l3cache",  "l4cache", "l5cache",  "die",     "numa",     "socket",  "machine"};

inline std::string_view name_of(Level level) { return level_names[static_cast<int>(level)]; }

}  // namespace roster
