#pragma once

#include <cstddef>
#include <span>

#include "pm/control/messages.hpp"

namespace roster::mpirun {

// Gives the members their parents: flat up to `fanout`, then an even tree. A fan-out of 0 is flat.
void arrange_tree(std::span<control::Member> members, std::size_t fanout,
                  int parent = control::root_id);

}  // namespace roster::mpirun
