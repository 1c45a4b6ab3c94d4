// Preloaded into a job of any MPI library, it tells whether CPUs 0 and 1 share a cache.
//
// A virtual CPU may land on another core whenever it has been idle, so only a measurement within
// the job holds for the job. After MPI_Init two ranks nap until a cache line's round trip is as
// CORES_WANTED says, "near" or "far". Before MPI_Finalize they measure again. They meet in
// CORES_FILE, a page of zeros, whose first two bytes get the two answers' first letters.
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

int PMPI_Init(int* argc, char*** argv);
int PMPI_Init_thread(int* argc, char*** argv, int wanted, int* provided);
int PMPI_Finalize(void);

enum { batches = 10, trips_per_batch = 50, most_naps = 150, spins_per_yield = 1 << 14 };
enum { longest_nap_us = 8000 };
enum { far_from_ns = 250 };  // a round trip takes about 100 within a die, and 450 between two

static struct {
  atomic_char found[2];
  atomic_int ranks;
  atomic_int measurements;
  _Alignas(128) atomic_long turn;
} * page;
static int side;
static long turns;

static long now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void take_turn(void) {
  const long own = 2 * turns++ + side;
  for (unsigned spin = 1; atomic_load_explicit(&page->turn, memory_order_acquire) != own; ++spin) {
    if (spin % spins_per_yield == 0) sched_yield();
  }
  atomic_store_explicit(&page->turn, own + 1, memory_order_release);
}

static char measure(int which) {
  bool is_near = false;
  for (int batch = 0; batch < batches; ++batch) {
    const long start = now_ns();
    for (int trip = 0; trip < trips_per_batch; ++trip) take_turn();
    is_near |= (now_ns() - start) / trips_per_batch < far_from_ns;
  }
  if (side == 0) page->found[which] = is_near ? 'n' : 'f';
  take_turn();
  return page->found[which];
}

static void move_to(int cpu) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);
}

// The other ranks sleep meanwhile. Each rank ends up where its library had put it.
static void measure_until(int which, char wanted, int naps) {
  if (side > 1) {
    while (page->measurements <= which) usleep(5000);
    return;
  }
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int home = sched_getcpu();
  move_to(side);
  for (; measure(which) != wanted && naps > 0; --naps) usleep(now_ns() % longest_nap_us);
  move_to(home);
  sched_setaffinity(0, sizeof allowed, &allowed);
  page->measurements = which + 1;
}

static int settle(int result) {
  const char* const path = getenv("CORES_FILE");
  const char* const wanted = getenv("CORES_WANTED");
  if (!path || !wanted) abort();
  page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  if (page == MAP_FAILED) abort();
  side = page->ranks++;
  measure_until(0, wanted[0], most_naps);
  return result;
}

int MPI_Init(int* argc, char*** argv) { return settle(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
  return settle(PMPI_Init_thread(argc, argv, wanted, provided));
}

int MPI_Finalize(void) {
  measure_until(1, 0, 0);
  return PMPI_Finalize();
}
