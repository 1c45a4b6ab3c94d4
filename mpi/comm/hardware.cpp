// Splitting communicators by the hardware that their ranks are bound to. It asks sysfs rather than
// hwloc, which every rank would otherwise have to load.
#include <glob.h>

#include <algorithm>

#include "base/cpus.hpp"
#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "mpi/coll/queue.hpp"
#include "mpi/comm/create.hpp"
#include "mpi/comm/info.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

struct HardwareLevel {
  std::string_view name;
  const char* cpu_list;  // under a CPU's folder: the CPUs that share this part with it
};

// From the largest parts to the smallest.
constexpr HardwareLevel hardware_levels[] = {
    {"hwloc://Machine", nullptr},
    {"hwloc://Package", "topology/package_cpus_list"},
    {"hwloc://NUMANode", "node*/cpulist"},
    {"hwloc://L3Cache", "cache/index3/shared_cpu_list"},
    {"hwloc://L2Cache", "cache/index2/shared_cpu_list"},
    {"hwloc://L1Cache", "cache/index0/shared_cpu_list"},
    {"hwloc://Core", "topology/core_cpus_list"},
    {"hwloc://PU", ""},
};

constexpr std::int64_t no_part = -1;

// Parts are named by their first CPU.
std::int64_t part_of_cpu(const HardwareLevel& level, int cpu) {
  if (*level.cpu_list == '\0') return cpu;
  const auto pattern = fmt::format("/sys/devices/system/cpu/cpu{}/{}", cpu, level.cpu_list);
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> freed_at_end(&found, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) return no_part;
  const std::string cpus = read_file(found.gl_pathv[0], SIZE_MAX);
  return to_number(cpus.substr(0, cpus.find_first_of(",-\n"))).value_or(no_part);
}

// The one part, in the whole job, that holds all of this rank's CPUs.
std::int64_t own_part(const HardwareLevel& level) {
  const std::int64_t host = std::int64_t{job.host_of[job.rank]} << 32;
  if (level.cpu_list == nullptr) return host;
  std::int64_t part = no_part;
  for (const int cpu : allowed_cpus()) {
    const std::int64_t other = part_of_cpu(level, cpu);
    if (other == no_part || (part != no_part && part != other)) return no_part;
    part = other;
  }
  return host | part;
}

Ref<Communicator> split_by_part(Communicator& parent, std::int64_t part, int key) {
  return split(parent, part == no_part ? std::nullopt : std::optional(part), key);
}

}  // namespace

Ref<Info> hardware_info() {
  auto info = make<Info>();
  for (const HardwareLevel& level : hardware_levels) {
    info->set(level.name, own_part(level) == no_part ? "false" : "true");
  }
  return info;
}

Ref<Communicator> split_by_hardware(Communicator& parent, std::string_view resource, int key) {
  const std::string name = lower_case(resource == "mpi_shared_memory" ? "machine" : resource);
  for (const HardwareLevel& level : hardware_levels) {
    const std::string known = lower_case(level.name);
    if (known == name || known == "hwloc://" + name)
      return split_by_part(parent, own_part(level), key);
  }
  return split_by_part(parent, no_part, key);
}

Ref<Communicator> split_by_any_hardware(Communicator& parent, bool takes_part, int key,
                                        std::string_view& resource) {
  constexpr std::int64_t absent = -2;
  for (const HardwareLevel& level : hardware_levels) {
    const std::int64_t part = takes_part ? own_part(level) : no_part;
    auto parts = parent.joint_queue().collect(takes_part ? part : absent);
    std::erase(parts, absent);
    if (std::ranges::adjacent_find(parts, std::not_equal_to()) == parts.end()) continue;
    resource = level.name;
    return split_by_part(parent, part, key);
  }
  return {};
}

}  // namespace roster::mpi
