#include "base/cpus.hpp"

#include <sched.h>

#include <array>

#include "base/error.hpp"

namespace roster {
namespace {

using CpuMask = std::array<cpu_set_t, 8>;  // the kernel's limit is 8192 CPUs

CpuMask own_cpu_mask() {
  CpuMask mask{};
  check(::sched_getaffinity(0, sizeof mask, mask.data()), "read the CPU affinity");
  return mask;
}

}  // namespace

std::vector<int> allowed_cpus() {
  const CpuMask mask = own_cpu_mask();
  std::vector<int> cpus;
  for (int cpu = 0; cpu < std::ssize(mask) * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void move_to_cpu(int cpu) {
  const CpuMask allowed = own_cpu_mask();
  CpuMask only{};
  CPU_SET_S(cpu, sizeof only, only.data());
  if (::sched_setaffinity(0, sizeof only, only.data()) < 0) return;
  check(::sched_setaffinity(0, sizeof allowed, allowed.data()), "restore the CPU affinity");
}

}  // namespace roster
