/* Each rank prints its host and the CPUs that the kernel lets it run on. Then a token goes round
 * all ranks, each adding one. Build it with any MPI library: mpicc ring.c -o ring */
#include <mpi.h>
#include <stdio.h>

static void read_cpus(char cpus[256]) {
  char line[4096];
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) return;
  while (fgets(line, sizeof line, status) != NULL) sscanf(line, "Cpus_allowed_list: %255s", cpus);
  fclose(status);
}

int main(int argc, char** argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  char cpus[256] = "unknown";
  int rank, size, length, token = 1;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_processor_name(host, &length);
  read_cpus(cpus);
  printf("rank %d of %d on %s, CPUs %s\n", rank, size, host, cpus);
  fflush(stdout);

  if (rank == 0) {
    MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 % size, 0, size - 1, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    printf("the token passed %d ranks\n", token);
  } else {
    MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    token++;
    MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  }

  MPI_Finalize();
  return rank == 0 && token != size;
}
