// The work of MPI_Init and MPI_Finalize.
#pragma once

namespace roster::mpi {

// Grants `thread_level`, unless MP_SINGLE_THREAD forbids it; see `job.thread_level`.
void initialize(int thread_level);

// Returns once every rank has called it and this rank's messages have left.
void finalize();

bool is_main_thread();

}  // namespace roster::mpi
