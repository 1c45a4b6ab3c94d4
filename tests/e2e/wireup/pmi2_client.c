// Goes through PMI-2 with Slurm's libpmi2, and prints what it learns.
// With "abort" it aborts; with "spawn" rank 0 starts two children, which print their inheritance.
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) must((call) == PMI2_SUCCESS, #call)

static void must(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(3);
}

static void spawn_children(const char* program) {
  const char* arguments[] = {"a; child"};
  const char** argument_lists[] = {arguments};
  int argument_counts[] = {1};
  const int counts[] = {2};
  const int info_counts[] = {0};
  const MPID_Info* infos[] = {NULL};
  const MPID_Info pair = {.key = "legacy", .value = "a;b"};
  const MPID_Info* pairs[] = {&pair};
  char job[PMI2_MAX_VALLEN] = "";
  int errors[2] = {-1, -1};
  MUST(PMI2_Job_Spawn(1, &program, argument_counts, argument_lists, counts, info_counts, infos, 1,
                      pairs, job, sizeof job, errors));
  must(job[0] != '\0', "the children's job has a name");
}

static void exchange(int rank, int size, int app) {
  char key[32];
  char value[PMI2_MAX_VALLEN];
  snprintf(key, sizeof key, "key%d", rank);
  snprintf(value, sizeof value, "from;%d = x", rank);
  MUST(PMI2_KVS_Put(key, value));
  if (strcmp(getenv("MPI_LOCALRANKID"), "0") == 0) MUST(PMI2_Info_PutNodeAttr("leader", key));
  if (rank == 0) MUST(PMI2_Nameserv_publish("service", NULL, "the port"));
  MUST(PMI2_KVS_Fence());

  char job[PMI2_MAX_VALLEN];
  char leader[32];
  char mapping[PMI2_MAX_VALLEN];
  char port[32];
  int length = 0;
  int found = 0;
  MUST(PMI2_Job_GetId(job, sizeof job));
  must(PMI2_KVS_Get(job, PMI2_ID_NULL, "absent", value, sizeof value, &length) != PMI2_SUCCESS,
       "an absent key is an error");
  snprintf(key, sizeof key, "key%d", (rank + 1) % size);
  MUST(PMI2_KVS_Get(job, PMI2_ID_NULL, key, value, sizeof value, &length));
  MUST(PMI2_Info_GetNodeAttr("leader", leader, sizeof leader, &found, 1));
  MUST(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
  MUST(PMI2_Nameserv_lookup("service", NULL, port, sizeof port));
  MUST(PMI2_KVS_Fence());
  if (rank == 0) MUST(PMI2_Nameserv_unpublish("service", NULL));
  printf("%d/%d app %d|%s|%s|%s|%s\n", rank, size, app, value, leader, mapping, port);
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  int spawned = 0;
  int size = 0;
  int rank = 0;
  int app = 0;
  MUST(PMI2_Init(&spawned, &size, &rank, &app));
  if (spawned) {
    char value[32];
    int length = 0;
    MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, "legacy", value, sizeof value, &length));
    printf("%s %d/%d has %s\n", mode, rank, size, value);
  } else if (strcmp(mode, "abort") == 0) {
    PMI2_Abort(1, "enough; stop");
  } else if (strcmp(mode, "spawn") == 0) {
    spawn_children(argv[0]);
  } else {
    exchange(rank, size, app);
  }
  MUST(PMI2_Finalize());
  return 0;
}
