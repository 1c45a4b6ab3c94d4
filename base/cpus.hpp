#pragma once

#include <vector>

namespace roster {

// The OS ids of the CPUs that the calling thread may run on, ascending.
std::vector<int> allowed_cpus();

}  // namespace roster
