// The body of every function in mpi/include/parts/unsupported.h; mpi/interface.cmake writes them.
#pragma once

#include "mpi/abi.hpp"

namespace roster::mpi {

// Both raise MPI_ERR_UNSUPPORTED_OPERATION: on the communicator's handler, or on the one given.
int unsupported(const char* call, MPI_Comm comm);
int unsupported(const char* call, MPI_Errhandler handler);

}  // namespace roster::mpi
