#include "mpi/runtime/host_memory.hpp"

#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {

std::byte* shared_region(int rank) { return wiring.shm->region(rank); }

void wake_host_mate(int rank) { wiring.shm->wake(rank); }

bool read_host_mate(int rank, std::uintptr_t from, void* to, std::size_t bytes) {
  return limits.bulk_from != SIZE_MAX && wiring.shm->memory_of(rank).read(from, to, bytes);
}

bool write_host_mate(int rank, std::uintptr_t to, const void* from, std::size_t bytes) {
  return limits.bulk_from != SIZE_MAX && wiring.shm->memory_of(rank).write(to, from, bytes);
}

}  // namespace roster::mpi
