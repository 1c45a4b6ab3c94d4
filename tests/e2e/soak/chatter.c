// chatter FILE: passes small and large messages among its ranks until FILE exists.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { large = 1 << 18 };

static char sent[large];
static char received[large];

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  puts("ready");
  fflush(stdout);
  for (int stop = 0; !stop; usleep(1000)) {
    MPI_Sendrecv(sent, large, MPI_CHAR, (rank + 1) % size, 0, received, large, MPI_CHAR,
                 MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const int exists = access(argv[1], F_OK) == 0;
    MPI_Allreduce(&exists, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  puts("done");
  return 0;
}
