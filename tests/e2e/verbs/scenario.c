// verbs_scenario NAME [COUNT [BYTES]]: programs for ranks 0 and 1. Each prints facts as NAME=VALUE,
// and aborts on wrong data.
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
  large = 256 << 10,
  anonymous = MAP_PRIVATE | MAP_ANONYMOUS,
  writable = PROT_READ | PROT_WRITE
};

static int rank;
static int count = 1;
static int bytes = large;

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int is_filled(const char* buffer, int value) {
  return buffer[0] == (char)value && memcmp(buffer, buffer + 1, bytes - 1) == 0;
}

// From rank `from` to the other, with new contents each time.
static void pass(char* buffer, int from) {
  static int value = 0;
  value = value % 100 + 1;
  if (rank == from) {
    memset(buffer, value, bytes);
    MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(is_filled(buffer, value), "wrong data");
  }
}

static void pass_both_ways(char* buffer) {
  pass(buffer, 0);
  pass(buffer, 1);
}

static void ping_pong(void) {
  char* buffer = malloc(bytes);
  for (int i = 0; i < count; ++i) pass_both_ways(buffer);
  free(buffer);
}

static void stream(void) {
  char* buffer = malloc(bytes);
  for (int i = 0; i < count; ++i) pass(buffer, 0);
  free(buffer);
}

static char* map(void* address, int flags, int file) {
  char* const memory = mmap(address, bytes, writable, flags, file, 0);
  require(memory != MAP_FAILED && (address == NULL || memory == address), "cannot map");
  return memory;
}

// Every way in which an address comes to have other pages.
static void reuse(void) {
  char* const buffer = map(NULL, anonymous, -1);
  pass_both_ways(buffer);
  munmap(buffer, bytes);
  pass_both_ways(map(buffer, anonymous | MAP_FIXED_NOREPLACE, -1));
  pass_both_ways(map(buffer, anonymous | MAP_FIXED, -1));
  madvise(buffer + 8192, 4096, MADV_DONTNEED);
  pass_both_ways(buffer);
  char* const moved =
      mremap(buffer, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, map(NULL, anonymous, -1));
  require(moved != MAP_FAILED, "cannot move a mapping");
  pass_both_ways(map(buffer, anonymous | MAP_FIXED_NOREPLACE, -1));
  pass_both_ways(moved);

  const int file = memfd_create("buffer", 0);
  char* const shared = map(NULL, MAP_SHARED, file);
  for (int i = 0; i < 2; ++i) {
    require(ftruncate(file, 0) == 0 && ftruncate(file, bytes) == 0, "cannot truncate");
    pass_both_ways(shared);
  }

  // From mappings of their own, and then from a heap that shrinks.
  int repeats = 0;
  mallopt(M_TRIM_THRESHOLD, 0);
  mallopt(M_TOP_PAD, 0);
  for (size_t i = 0, last = 0; i < 6; ++i) {
    mallopt(M_MMAP_THRESHOLD, i < 3 ? bytes / 2 : 2 * bytes);
    char* const block = malloc(bytes);
    repeats += (size_t)block == last;
    last = (size_t)block;
    pass_both_ways(block);
    free(block);
  }
  if (rank == 0) printf("same_address=%d\n", repeats);
}

// The child keeps what it was born with while the parent goes on, and outlives MPI_Finalize.
static void forks(void) {
  char* const buffer = map(NULL, anonymous, -1);
  pass_both_ways(buffer);
  const char at_birth = buffer[0];
  int gate[2];
  require(pipe(gate) == 0, "no pipe");
  const pid_t child = fork();
  if (child == 0) {
    close(gate[1]);
    _exit(read(gate[0], gate, 1) == 0 && is_filled(buffer, at_birth) ? 0 : 1);
  }
  pass_both_ways(buffer);
  require(system("true") == 0, "system() failed");
  pass_both_ways(buffer);
  MPI_Finalize();
  munmap(buffer, bytes);
  close(gate[1]);
  int status = -1;
  waitpid(child, &status, 0);
  exit(status != 0);
}

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

// The last rank waits for each of the others in turn; they take their time.
static void late_senders(void) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  const double cpu_start = cpu_seconds();
  if (rank < size - 1) {
    sleep(1 + rank);
    MPI_Send(NULL, 0, MPI_BYTE, size - 1, 0, MPI_COMM_WORLD);
    return;
  }
  for (int source = 0; source < size - 1; ++source) {
    MPI_Recv(NULL, 0, MPI_BYTE, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  printf("cpu_percent=%.0f\n", 100 * (cpu_seconds() - cpu_start) / (MPI_Wtime() - start));
}

// Ends only if the message arrives while rank 1 stays out of MPI.
static void unattended(void) {
  char* const buffer = map(NULL, anonymous, -1);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 1) MPI_Irecv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    usleep(100000);
    pass(buffer, 0);
  }
  while (((volatile char*)buffer)[bytes - 1] == 0) usleep(1000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Rank 0 runs $SABOTAGE in mid-conversation, and both wait for what never comes.
static void sabotage(void) {
  ping_pong();
  if (rank == 0) require(system(getenv("SABOTAGE")) == 0, "the sabotage failed");
  MPI_Recv(NULL, 0, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Rank 1 is gone, and the launcher none the wiser.
static void vanish(void) {
  ping_pong();
  if (rank == 1) execlp("sleep", "sleep", "600", NULL);
  MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*play)(void);
  } scenarios[] = {{"ping_pong", ping_pong},
                   {"stream", stream},
                   {"reuse", reuse},
                   {"forks", forks},
                   {"late_senders", late_senders},
                   {"unattended", unattended},
                   {"sabotage", sabotage},
                   {"vanish", vanish}};
  if (argc > 2) count = atoi(argv[2]);
  if (argc > 3) bytes = atoi(argv[3]);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("rails_of_%d=%s\n", rank, getenv("NRT_WINDOW_COUNT"));
  fflush(stdout);
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (argc < 2 || strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].play();
    return MPI_Finalize();
  }
  require(0, "no such scenario");
}
