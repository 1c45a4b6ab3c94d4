#include "pm/topology/hardware.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "grammar/limits.hpp"
#include "pm/topology/discovery.hpp"

namespace roster {
namespace {

constexpr int memory_flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT;
constexpr double most_synthetic_cpus = 16384;

// hwloc would spend minutes on "pack:1000 core:1000".
void check_synthetic_size(const std::string& description) {
  double cpus = 1;
  int depth = 0;
  for (const char* next = description.c_str(); *next != '\0'; ++next) {
    if (*next == '(' || *next == '[') ++depth;
    if (*next == ')' || *next == ']') --depth;
    const bool starts_a_count = next == description.c_str() || next[-1] == ':' || next[-1] == ' ';
    if (depth == 0 && starts_a_count) {
      cpus *= static_cast<double>(std::max(1UL, std::strtoul(next, nullptr, 0)));
    }
  }
  if (cpus > most_synthetic_cpus) {
    fail("the topology '{}' has more than the limit of {} CPUs", description, most_synthetic_cpus);
  }
}

}  // namespace

struct Hardware::State {
  HwlocTopology topology;
  bool real = false;
  Bitmap first_cpus = make_bitmap();
  static inline thread_local Bitmap first_nodes = make_bitmap();
  static inline thread_local hwloc_membind_policy_t first_policy = HWLOC_MEMBIND_DEFAULT;
  static inline thread_local bool cpus_changed = false;
  static inline thread_local bool memory_changed = false;

  void set_cpus(hwloc_const_cpuset_t cpus) const {
    const std::string action = "bind to CPUs " + as_ranges(ids_in(cpus));
    check(hwloc_set_cpubind(topology.get(), cpus, HWLOC_CPUBIND_THREAD), action);
  }

  void pin_cpus(const std::vector<int>& cpus) const {
    cpus_changed = true;
    const Bitmap mask = make_bitmap(cpus);
    set_cpus(mask.get());
    check(hwloc_get_cpubind(topology.get(), mask.get(), HWLOC_CPUBIND_THREAD), "read the CPU mask");
    if (const auto given = ids_in(mask.get()); given != cpus) {
      fail("asked for CPUs {}, but the kernel gave {}", as_ranges(cpus), as_ranges(given));
    }
  }

  void restore_cpus() const {
    if (std::exchange(cpus_changed, false)) set_cpus(first_cpus.get());
  }

  void get_memory(hwloc_nodeset_t nodes, hwloc_membind_policy_t& policy) const {
    check(hwloc_get_membind(topology.get(), nodes, &policy, memory_flags),
          "read the memory policy");
  }

  void set_memory(hwloc_const_nodeset_t nodes, hwloc_membind_policy_t policy) const {
    if (policy == HWLOC_MEMBIND_FIRSTTOUCH) policy = HWLOC_MEMBIND_DEFAULT;  // the same on Linux
    if (policy == HWLOC_MEMBIND_DEFAULT)
      nodes = hwloc_topology_get_topology_nodeset(topology.get());
    const std::string action = "take memory from NUMA nodes " + as_ranges(ids_in(nodes));
    check(hwloc_set_membind(topology.get(), nodes, policy, memory_flags), action);
  }

  void pin_memory(const Binding& binding) const {
    if (!memory_changed) get_memory(first_nodes.get(), first_policy);
    memory_changed = true;
    const Bitmap mask = make_bitmap(binding.memory_nodes);
    if (binding.memory == MemoryPolicy::firsttouch) {
      return set_memory(mask.get(), HWLOC_MEMBIND_FIRSTTOUCH);
    }
    const auto wanted =
        binding.memory == MemoryPolicy::bind ? HWLOC_MEMBIND_BIND : HWLOC_MEMBIND_INTERLEAVE;
    set_memory(mask.get(), wanted);
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    get_memory(mask.get(), policy);
    if (const auto given = ids_in(mask.get()); given != binding.memory_nodes || policy != wanted) {
      fail("asked to {} memory on NUMA nodes {}, but the kernel gave {}", name_of(binding.memory),
           as_ranges(binding.memory_nodes), as_ranges(given));
    }
  }

  void restore_memory() const {
    if (std::exchange(memory_changed, false)) set_memory(first_nodes.get(), first_policy);
  }
};

Hardware::Hardware(TopologyDetail detail) : state_(std::make_unique<State>()) {
  state_->topology = prepare_topology(detail);
  hwloc_topology_t topology = state_->topology.get();
  check(hwloc_topology_load(topology), "discover this machine's topology");
  state_->real = hwloc_topology_is_thissystem(topology) != 0;
  check(hwloc_get_cpubind(topology, state_->first_cpus.get(), HWLOC_CPUBIND_THREAD),
        "read the CPU mask");
}

Hardware::~Hardware() = default;

Topology Hardware::topology() const {
  return read_topology(state_->topology.get(), state_->first_cpus.get());
}

void Hardware::pin(const Binding& binding) {
  if (!state_->real) return;
  binding.cpus.empty() ? state_->restore_cpus() : state_->pin_cpus(binding.cpus);
  binding.memory == MemoryPolicy::none ? state_->restore_memory() : state_->pin_memory(binding);
}

void Hardware::unpin() { pin({}); }

Topology described_topology(const std::string& description) {
  const HwlocTopology topology = prepare_topology(TopologyDetail::devices);
  const bool is_file = ::access(description.c_str(), F_OK) == 0 || description.ends_with(".xml") ||
                       description.find('/') != std::string::npos;
  if (is_file) {
    std::string xml = read_file(description, limit::file_bytes);
    std::erase(xml, '\r');  // hwloc's own reader takes neither these nor a byte-order mark
    xml.erase(0, xml.find('<'));
    const int size = static_cast<int>(xml.size()) + 1;
    if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), size) < 0 ||
        hwloc_topology_load(topology.get()) < 0) {
      fail("{} is not an hwloc XML topology; 'lstopo FILE.xml' writes one", description);
    }
  } else {
    check_synthetic_size(description);
    if (hwloc_topology_set_synthetic(topology.get(), description.c_str()) < 0 ||
        hwloc_topology_load(topology.get()) < 0) {
      fail("the topology '{}' is neither a file nor a description like 'package:2 core:8 pu:2'",
           description);
    }
  }
  return read_topology(topology.get(), hwloc_topology_get_allowed_cpuset(topology.get()));
}

}  // namespace roster
