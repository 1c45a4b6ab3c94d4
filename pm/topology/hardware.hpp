// This machine through hwloc: its topology, and pinning. An unbound job never makes one.
//
// HWLOC_SYNTHETIC and HWLOC_XMLFILE stand in for the real machine, and pinning then does nothing,
// unless HWLOC_THISSYSTEM=1.
#pragma once

#include <memory>
#include <string>

#include "pm/topology/binding.hpp"
#include "pm/topology/topology.hpp"

namespace roster {

class Hardware {
 public:
  // Discovers the machine, once. It changes the environment for a moment, so no other thread may
  // be reading that. The calling thread's affinity mask and cgroup say which CPUs are allowed.
  explicit Hardware(TopologyDetail detail);
  Hardware(const Hardware&) = delete;
  Hardware& operator=(const Hardware&) = delete;
  ~Hardware();

  Topology topology() const;

  // Binds the calling thread, and so whatever it then starts. What `binding` leaves open is as it
  // was before the first pin(). Throws unless the kernel gave exactly what was asked.
  // Threads may do so side by side, if none was started by a pinned one.
  void pin(const Binding& binding);
  // Gives the calling thread back what it had before the first pin(); needed after the last alone.
  void unpin();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The topology in an hwloc XML file or synthetic description.
Topology described_topology(const std::string& description);

}  // namespace roster
