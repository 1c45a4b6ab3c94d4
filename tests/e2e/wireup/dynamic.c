// dynamic names | dynamic spawn COUNT [KEY VALUE]: MPI's name service and MPI_Comm_spawn.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "finish.h"

static int rank;

static void use_names(void) {
  char port[MPI_MAX_PORT_NAME] = "the-port";
  if (rank == 0) MPI_Publish_name("service", MPI_INFO_NULL, port);
  MPI_Barrier(MPI_COMM_WORLD);
  char found[MPI_MAX_PORT_NAME] = "";
  if (rank == 1) MPI_Lookup_name("service", MPI_INFO_NULL, found);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Unpublish_name("service", MPI_INFO_NULL, port);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 1) return;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  const int again = MPI_Lookup_name("service", MPI_INFO_NULL, port);
  printf("%s, then %s\n", found, again == MPI_SUCCESS ? "still there" : "gone");
}

// Parents and children count themselves together.
static void meet(const char* role, MPI_Comm others) {
  MPI_Comm all;
  MPI_Intercomm_merge(others, 0, &all);
  int one = 1;
  int count = 0;
  MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, all);
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  printf("%s %d on %s of %d\n", role, rank, host, count);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&others);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm others;
  MPI_Comm_get_parent(&others);
  if (others != MPI_COMM_NULL) {
    meet(argv[1], others);
  } else if (strcmp(argv[1], "names") == 0) {
    use_names();
  } else {
    MPI_Info info;
    MPI_Info_create(&info);
    if (argc > 4) MPI_Info_set(info, argv[3], argv[4]);
    char* arguments[] = {"a child", NULL};
    MPI_Comm_spawn(argv[0], arguments, atoi(argv[2]), info, 0, MPI_COMM_WORLD, &others,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    meet("parent", others);
  }
  finish();
  return 0;
}
