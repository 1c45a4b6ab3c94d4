// MPI_Finalize, except with MPICH 4.0 across hosts. There it hangs in some runs, under Hydra
// too, so the job ends by an abort with status 0.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void finish(void) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION / 100000 == 400
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* local_size = getenv("MPI_LOCALNRANKS");
  if (local_size && atoi(local_size) < size) {
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 0);
  }
#endif
  MPI_Finalize();
}
