// The private part of an MPI_Status: the bytes received, and whether the request was cancelled.
// MPI_ERROR is left alone, as MPI demands of most calls.
#pragma once

#include <cstring>

#include "mpi/abi.hpp"

namespace roster::mpi {

inline constexpr int status_cancelled_word = 2;

inline MPI_Count status_bytes(const MPI_Status& status) {
  MPI_Count bytes = 0;
  std::memcpy(&bytes, status.MPI_internal, sizeof bytes);
  return bytes;
}

inline void set_status_bytes(MPI_Status& status, MPI_Count bytes) {
  std::memcpy(status.MPI_internal, &bytes, sizeof bytes);
}

// `status` may be MPI_STATUS_IGNORE. The defaults make an empty status.
inline void set_status(MPI_Status* status, int source = MPI_ANY_SOURCE, int tag = MPI_ANY_TAG,
                       MPI_Count bytes = 0) {
  if (status == MPI_STATUS_IGNORE) return;
  status->MPI_SOURCE = source;
  status->MPI_TAG = tag;
  set_status_bytes(*status, bytes);
  status->MPI_internal[status_cancelled_word] = 0;
}

}  // namespace roster::mpi
