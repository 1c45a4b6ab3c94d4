// Memory that collectives share within a host. Usable if `job.shares_memory`; ranks are world
// ranks of host-mates.
#pragma once

#include <cstddef>

namespace roster::mpi {

inline constexpr std::size_t shared_region_bytes = std::size_t{32} << 20;

// That rank's region, page-aligned and zero at first. A page costs memory once touched, and no
// file system's size limits it. The first call for a rank maps it; keep the pointer.
std::byte* shared_region(int rank);

// Call after a store that the rank may be waiting for. One load, unless it sleeps.
void wake_host_mate(int rank);

}  // namespace roster::mpi
