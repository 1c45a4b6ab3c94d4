#pragma once

#include <vector>

namespace roster {

// The OS ids of the CPUs that the calling thread may run on, ascending.
std::vector<int> allowed_cpus();

// Moves the calling thread there if it can, and leaves it as free to move on as it was.
void move_to_cpu(int cpu);

}  // namespace roster
