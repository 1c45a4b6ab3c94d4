// world [MODE]: an ordinary MPI program that reports what its launcher told it.
// In the modes abort, die, leave and pause, its last rank does that instead.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "finish.h"

static int rank;
static int size;

static int attribute(int key) {
  int* value = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
  return found ? *value : -1;
}

// The world ranks that share a host or a part of one with this rank, as a bit mask.
static long mates(int split_type) {
  MPI_Comm near;
  MPI_Comm_split_type(MPI_COMM_WORLD, split_type, 0, MPI_INFO_NULL, &near);
  long own = 1L << rank;
  long all = 0;
  MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, near);
  MPI_Comm_free(&near);
  return all;
}

static void report(void) {
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf(
      "{\"rank\": %d, \"size\": %d, \"sum\": %d, \"mates\": %ld, \"app\": %d, \"universe\": %d}\n",
      rank, size, sum, mates(MPI_COMM_TYPE_SHARED), attribute(MPI_APPNUM),
      attribute(MPI_UNIVERSE_SIZE));
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "report";
  if (strcmp(mode, "skip-init") == 0) return 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(mode, "report") == 0) {
    report();
#ifdef OPEN_MPI
  } else if (strcmp(mode, "core-mates") == 0) {
    printf("%ld\n", mates(OMPI_COMM_TYPE_CORE));
#endif
  } else if (rank == size - 1) {
    if (strcmp(mode, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(mode, "die") == 0) raise(SIGKILL);
    if (strcmp(mode, "leave") == 0) _Exit(0);
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  finish();
  return 0;
}
