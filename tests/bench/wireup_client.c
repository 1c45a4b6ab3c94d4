// wireup_client none|ring|all KEYS: a light PMI-1 client. Each rank puts KEYS keys of 100 bytes,
// and after a fence reads those of its two neighbours (ring), or its share of everyone's, so that
// each host reads them all once, as MPICH does (all). Rank 0 prints the seconds from first to last
// fence.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int socket_number;
static FILE* replies;
static char reply[2048];
static char space[256];

static int variable(const char* name) {
  const char* text = getenv(name);
  if (!text) abort();
  return atoi(text);
}

static void ask(const char* request) {
  if (write(socket_number, request, strlen(request)) < 0 || !fgets(reply, sizeof reply, replies))
    abort();
}

// As with real addresses, compression gains little on it.
static const char* value_of(int rank, int key) {
  static char value[101];
  unsigned long long state = (unsigned long long)rank << 32 | (unsigned)key;
  for (size_t at = 0; at < sizeof value - 1; ++at) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    value[at] = "0123456789abcdef"[state >> 60];
  }
  return value;
}

static void get_keys_of(int rank, int keys) {
  for (int key = 0; key < keys; ++key) {
    char text[512];
    snprintf(text, sizeof text, "cmd=get kvsname=%s key=address-%d-%d\n", space, rank, key);
    ask(text);
    if (!strstr(reply, value_of(rank, key))) abort();
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int keys = atoi(argv[2]);
  const int rank = variable("PMI_RANK");
  const int size = variable("PMI_SIZE");
  socket_number = variable("PMI_FD");
  replies = fdopen(socket_number, "r");
  ask("cmd=init pmi_version=1 pmi_subversion=1\n");
  ask("cmd=get_my_kvsname\n");
  if (sscanf(strstr(reply, " kvsname="), " kvsname=%255s", space) != 1) abort();
  ask("cmd=barrier_in\n");

  const double start = now();
  for (int key = 0; key < keys; ++key) {
    char text[512];
    snprintf(text, sizeof text, "cmd=put kvsname=%s key=address-%d-%d value=%s\n", space, rank, key,
             value_of(rank, key));
    ask(text);
  }
  ask("cmd=barrier_in\n");
  if (strcmp(argv[1], "ring") == 0) {
    get_keys_of((rank + 1) % size, keys);
    get_keys_of((rank + size - 1) % size, keys);
  } else if (strcmp(argv[1], "all") == 0) {
    const int step = variable("MPI_LOCALNRANKS");
    for (int peer = variable("MPI_LOCALRANKID"); peer < size; peer += step) get_keys_of(peer, keys);
  }
  ask("cmd=barrier_in\n");
  if (rank == 0) printf("%f\n", now() - start);
  ask("cmd=barrier_in\n");  // or the others' exits would compete with rank 0 for the CPUs
  ask("cmd=finalize\n");
  return 0;
}
