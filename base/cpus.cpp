#include "base/cpus.hpp"

#include <sched.h>

#include <array>

#include "base/error.hpp"

namespace roster {

std::vector<int> allowed_cpus() {
  std::array<cpu_set_t, 8> mask{};  // the kernel's limit is 8192 CPUs
  check(::sched_getaffinity(0, sizeof mask, mask.data()), "read the CPU affinity");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < std::ssize(mask) * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace roster
