// The entry points that return a new communicator.
#pragma once

#include "mpi/api/guard.hpp"
#include "mpi/comm/communicator.hpp"

namespace roster::mpi {

// `body` takes the parent, and returns the new communicator or null.
template <typename Body>
int make_communicator(const char* call, MPI_Comm parent, MPI_Comm* result, const Body& body) {
  return guarded(call, parent, [&] {
    required(result, "new communicator") = MPI_COMM_NULL;
    if (const Ref<Communicator> made = body(communicator(parent))) *result = give_handle(*made);
  });
}

}  // namespace roster::mpi
