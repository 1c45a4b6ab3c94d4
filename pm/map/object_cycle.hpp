// -bind-to TYPE:n -map-by TYPE:m on one machine.
#pragma once

#include <string_view>
#include <vector>

#include "grammar/binding.hpp"
#include "pm/topology/topology.hpp"

namespace roster {

struct ObjectCycle {
  // The CPUs at each position, ascending; later positions repeat the whole.
  std::vector<std::vector<int>> cpus;
  // Objects were passed over, so that no rank straddles sockets.
  bool has_gaps = false;
};

// Throws, naming `host`, if the machine has too few of what is asked for.
ObjectCycle deal_objects(const Topology& topology, const grammar::Objects& bind,
                         const grammar::Objects& map, int positions, std::string_view host);

}  // namespace roster
