// Makes communicators from a session, without MPI_Init: of all ranks, and of the odd or even ones.
// Each rank prints the sums of the ranks in both.
#include <mpi.h>
#include <stdio.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static int sum_over(MPI_Group group, const char* tag, int rank) {
  MPI_Comm comm;
  MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
  MPI_Comm_free(&comm);
  return sum;
}

int main(void) {
  MPI_Session session;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group all;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
  int rank = 0;
  int size = 0;
  MPI_Group_rank(all, &rank);
  MPI_Group_size(all, &size);
  int every_other[][3] = {{rank % 2, size - 1, 2}};
  MPI_Group half;
  MPI_Group_range_incl(all, 1, every_other, &half);
  const int of_all = sum_over(all, "all", rank);
  printf("%d: %d %d\n", rank, of_all, sum_over(half, rank % 2 ? "odd" : "even", rank));
  MPI_Group_free(&half);
  MPI_Group_free(&all);
  return MPI_Session_finalize(&session);
}
#else
int main(void) { return 77; }
#endif
