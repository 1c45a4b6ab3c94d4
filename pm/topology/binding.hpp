// Where one rank runs and keeps its memory, in the operating system's numbers.
#pragma once

#include <vector>

#include "grammar/memory_policy.hpp"

namespace roster {

struct Binding {
  std::vector<int> cpus;  // ascending; empty leaves the CPUs as inherited
  MemoryPolicy memory = MemoryPolicy::none;
  std::vector<int> memory_nodes;  // ascending; for `bind` and `interleave` alone

  bool empty() const { return cpus.empty() && memory == MemoryPolicy::none; }
  bool operator==(const Binding&) const = default;
};

}  // namespace roster
