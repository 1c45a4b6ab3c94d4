// Loading an hwloc topology cheaply, and reading it into plain data. Private to this folder.
#pragma once

#include <hwloc.h>

#include <memory>
#include <vector>

#include "pm/topology/topology.hpp"

namespace roster {

struct HwlocDeleter {
  void operator()(hwloc_topology* topology) const { hwloc_topology_destroy(topology); }
  void operator()(hwloc_bitmap_s* bitmap) const { hwloc_bitmap_free(bitmap); }
};
using HwlocTopology = std::unique_ptr<hwloc_topology, HwlocDeleter>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, HwlocDeleter>;

Bitmap make_bitmap(const std::vector<int>& ids = {});
std::vector<int> ids_in(hwloc_const_bitmap_t bitmap);

// Set up to find no more than `detail`, but not yet loaded.
HwlocTopology prepare_topology(TopologyDetail detail);

Topology read_topology(hwloc_topology_t source, hwloc_const_cpuset_t allowed);

}  // namespace roster
