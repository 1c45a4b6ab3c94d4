#include "mpi/runtime/host_memory.hpp"

#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {

std::byte* shared_region(int rank) { return wiring.shm->region(rank); }

void wake_host_mate(int rank) { wiring.shm->wake(rank); }

}  // namespace roster::mpi
