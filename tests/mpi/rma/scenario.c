/* rma_scenario NAME...: plays those scenarios of windows, and prints "passed NAME" after each.
 * Rank 0 is the target unless one says otherwise. SIGNAL_FILE names a file that does not exist. */
#include <dirent.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { LONG_ARRAY = 40000, MANY_PIECES = 450001, TURNS = 200, THREADS = 3 };

static int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

static void for_each_flavor(long cells, void (*play)(const Window*)) {
  for (int flavor = 0; flavor < FLAVORS; ++flavor) {
    Window window = make_window(flavor, cells);
    play(&window);
    free_window(&window);
  }
}

/* Rank 0 makes no MPI call until the last rank has finished whole epochs on it. */
static void access_unattended(const Window* w) {
  const char* const signal_file = getenv("SIGNAL_FILE");
  CHECK(signal_file != NULL);
  if (signal_file == NULL) return;
  if (rank == 0) {
    MPI_Send(NULL, 0, MPI_BYTE, size - 1, 0, MPI_COMM_WORLD);
    while (unlink(signal_file) != 0) usleep(1000);
  } else if (rank == size - 1) {
    static long data[LONG_ARRAY], back[LONG_ARRAY];
    for (long at = 0; at < LONG_ARRAY; ++at) data[at] = at + 1;
    long old = 0, seven = 7, two = 2;
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Put(data, LONG_ARRAY, MPI_LONG, 0, place(w, 0, 0), LONG_ARRAY, MPI_LONG, w->win);
    MPI_Win_unlock(0, w->win);
    MPI_Win_lock_all(0, w->win);
    MPI_Accumulate(data, LONG_ARRAY, MPI_LONG, 0, place(w, 0, 0), LONG_ARRAY, MPI_LONG, MPI_SUM,
                   w->win);
    MPI_Compare_and_swap(&seven, &two, &old, MPI_LONG, 0, place(w, 0, 0), w->win);
    MPI_Win_flush(0, w->win);
    MPI_Get(back, LONG_ARRAY, MPI_LONG, 0, place(w, 0, 0), LONG_ARRAY, MPI_LONG, w->win);
    MPI_Win_unlock_all(w->win);
    CHECK(old == 2 && back[0] == 7);
    for (long at = 1; at < LONG_ARRAY; ++at) CHECK(back[at] == 2 * data[at]);
    FILE* const file = fopen(signal_file, "w");
    CHECK(file != NULL && fclose(file) == 0);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void unattended(void) { for_each_flavor(LONG_ARRAY, access_unattended); }

/* Accesses of several megabytes. Rank 0 begins to wait during them, which changes their way. */
static void access_in_pieces(const Window* w) {
  if (rank == 0) usleep(5000);
  if (rank == size - 1) {
    static long data[MANY_PIECES], back[MANY_PIECES];
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    for (long turn = 0; turn < 8; ++turn) {
      for (long at = 0; at < MANY_PIECES; ++at) data[at] = at + turn;
      MPI_Put(data, MANY_PIECES, MPI_LONG, 0, place(w, 0, 0), MANY_PIECES, MPI_LONG, w->win);
      MPI_Win_flush(0, w->win);
      MPI_Get(back, MANY_PIECES, MPI_LONG, 0, place(w, 0, 0), MANY_PIECES, MPI_LONG, w->win);
      MPI_Win_flush(0, w->win);
      CHECK(memcmp(data, back, sizeof data) == 0);
    }
    MPI_Win_unlock(0, w->win);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void pieces(void) { for_each_flavor(MANY_PIECES, access_in_pieces); }

static void check_total(const Window* w, long cell, long expected) {
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, w->win);
  if (rank == 0) CHECK(w->cells[cell] == expected);
  MPI_Win_unlock(rank, w->win);
}

/* Writers keep two cells equal, by steps that are not atomic, and readers never see them differ. */
static void contend_for_lock(const Window* w) {
  for (int turn = 0; turn < TURNS; ++turn) {
    long pair[2];
    const int writes = (turn + rank) % 2;
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, w->win);
    MPI_Get(pair, 2, MPI_LONG, 0, place(w, 0, 0), 2, MPI_LONG, w->win);
    for (int cell = 0; cell < 2 && writes; ++cell) {
      MPI_Win_flush(0, w->win);
      ++pair[cell];
      MPI_Put(&pair[cell], 1, MPI_LONG, 0, place(w, 0, cell), 1, MPI_LONG, w->win);
    }
    MPI_Win_unlock(0, w->win);
    CHECK(pair[0] == pair[1]);
  }
  check_total(w, 0, (long)size * TURNS / 2);
}

static void locks(void) { for_each_flavor(2, contend_for_lock); }

/* The others read a flag in epochs that overlap, until the last rank has got the lock to set it. */
static void set_polled_flag(const Window* w) {
  long flag = rank == size - 1;
  if (flag) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Put(&flag, 1, MPI_LONG, 0, place(w, 0, 0), 1, MPI_LONG, w->win);
    MPI_Win_unlock(0, w->win);
  }
  while (!flag) {
    MPI_Win_lock_all(0, w->win);
    MPI_Get(&flag, 1, MPI_LONG, 0, place(w, 0, 0), 1, MPI_LONG, w->win);
    MPI_Win_unlock_all(w->win);
  }
}

static void writer(void) { for_each_flavor(1, set_polled_flag); }

static int copy_first_cell(MPI_Win win, int key, void* cells, void* copy) {
  (void)win, (void)key;
  *(long*)copy = *(long*)cells;
  return MPI_SUCCESS;
}

/* A callback may free the memory, so it must not run while another rank can still access that. */
static void late_access(void) {
  Window w = make_window(CREATE, 1);
  long seen = 0, seven = 7;
  int key = 0;
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, copy_first_cell, &key, &seen);
  MPI_Win_set_attr(w.win, key, w.cells);
  if (rank == size - 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
    MPI_Put(&seven, 1, MPI_LONG, 0, 0, 1, MPI_LONG, w.win);
    MPI_Win_unlock(0, w.win);
  }
  free_window(&w);
  MPI_Win_free_keyval(&key);
  CHECK(seen == (rank == 0 ? 7 : 0));
}

/* Adds to a cell in three ways, which must be atomic among each other. */
static void* add_to_counter(void* window) {
  const Window* const w = window;
  const long ones[] = {1, 1, 1};
  long last = -1, seen = 0;
  for (int turn = 0; turn < TURNS / 4; ++turn) {
    MPI_Fetch_and_op(ones, &seen, MPI_LONG, 0, place(w, 0, 1), MPI_SUM, w->win);
    MPI_Win_flush(0, w->win);
    CHECK(seen > last);
    for (long guess = -1; guess != seen;) {
      guess = seen;
      const long next = guess + 1;
      MPI_Compare_and_swap(&next, &guess, &seen, MPI_LONG, 0, place(w, 0, 1), w->win);
      MPI_Win_flush_all(w->win);
    }
    MPI_Accumulate(ones, 3, MPI_LONG, 0, place(w, 0, 0), 3, MPI_LONG, MPI_SUM, w->win);
    last = seen + 1;
  }
  return NULL;
}

static void count_by_threads(const Window* w) {
  int level = 0;
  MPI_Query_thread(&level);
  const int helpers = level == MPI_THREAD_MULTIPLE ? THREADS - 1 : 0;
  pthread_t threads[THREADS];
  MPI_Win_lock_all(0, w->win);
  for (int at = 0; at < helpers; ++at) pthread_create(&threads[at], NULL, add_to_counter, (void*)w);
  add_to_counter((void*)w);
  for (int at = 0; at < helpers; ++at) pthread_join(threads[at], NULL);
  MPI_Win_unlock_all(w->win);
  check_total(w, 1, 3L * (TURNS / 4) * size * (helpers + 1));
}

static void counter(void) { for_each_flavor(3, count_by_threads); }

/* The last rank alone, so that the result is right even where adapter and CPU do not agree. */
static void count_alone(const Window* w) {
  MPI_Win_lock_all(0, w->win);
  if (rank == size - 1) add_to_counter((void*)w);
  MPI_Win_unlock_all(w->win);
  check_total(w, 1, 3L * (TURNS / 4));
}

static void lone_counter(void) { for_each_flavor(3, count_alone); }

/* A type with a hole in it, in more pairs than a packet holds. */
static void find_maxima(const Window* w) {
  enum { PAIRS = 3000 };
  typedef struct {
    short value;
    int index;
  } Pair;
  static Pair pairs[PAIRS];
  for (int at = 0; at < PAIRS; ++at) pairs[at] = (Pair){(short)(1 + (at + rank) % size), rank};
  MPI_Win_fence(0, w->win);
  MPI_Accumulate(pairs, PAIRS, MPI_SHORT_INT, 0, place(w, 0, 0), PAIRS, MPI_SHORT_INT, MPI_MAXLOC,
                 w->win);
  MPI_Win_fence(0, w->win);
  memcpy(pairs, w->cells, sizeof pairs);
  for (int at = 0; at < PAIRS && rank == 0; ++at) {
    CHECK(pairs[at].value == size && pairs[at].index == size - 1 - at % size);
  }
}

static void pair_types(void) { for_each_flavor(3000, find_maxima); }

static void make_mistakes(const Window* w) {
  const int next = (rank + 1) % size;
  const MPI_Aint at = place(w, next, 0);
  long values[5] = {1, 2, 3, 4, 5};
  MPI_Win win = w->win;
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  CHECK(class_of(MPI_Put(values, 1, MPI_LONG, next, at, 1, MPI_LONG, win)) == MPI_ERR_RMA_SYNC);
  CHECK(class_of(MPI_Win_unlock(next, win)) == MPI_ERR_RMA_SYNC);
  CHECK(class_of(MPI_Win_flush(next, win)) == MPI_ERR_RMA_SYNC);
  CHECK(class_of(MPI_Win_wait(win)) == MPI_ERR_RMA_SYNC);
  CHECK(class_of(MPI_Win_lock(0, next, 0, win)) == MPI_ERR_LOCKTYPE);
  CHECK(class_of(MPI_Win_fence(1, win)) == MPI_ERR_ASSERT);
  CHECK(class_of(MPI_Win_attach(win, w->cells + 1, 8)) ==
        (w->flavor == DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR));
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
  CHECK(class_of(MPI_Win_free(&win)) == MPI_ERR_RMA_SYNC);
  CHECK(class_of(MPI_Put(values, 1, MPI_LONG, size, at, 1, MPI_LONG, win)) == MPI_ERR_RANK);
  CHECK(class_of(MPI_Put(values, 2, MPI_LONG, next, at, 1, MPI_LONG, win)) == MPI_ERR_TRUNCATE);
  CHECK(class_of(MPI_Accumulate(values, 1, MPI_DOUBLE, next, at, 1, MPI_DOUBLE, MPI_BOR, win)) ==
        MPI_ERR_OP);
  /* Only the target knows what it has attached, so that error may come with the flush. */
  for (int gets = 0; gets < 2; ++gets) {
    const int now = gets ? MPI_Get(values, 5, MPI_LONG, next, at, 5, MPI_LONG, win)
                         : MPI_Put(values, 5, MPI_LONG, next, at, 5, MPI_LONG, win);
    const int later = MPI_Win_flush(next, win);
    CHECK(class_of(now != MPI_SUCCESS ? now : later) == MPI_ERR_RMA_RANGE);
  }
  CHECK(MPI_Win_unlock(next, win) == MPI_SUCCESS);
  check_total(w, 0, 0);
}

static void mistakes(void) {
  for_each_flavor(4, make_mistakes);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  void* base = NULL;
  MPI_Win win = MPI_WIN_NULL;
  const MPI_Aint bytes = rank == 0 ? (MPI_Aint)1 << 60 : 8;
  CHECK(class_of(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win)) ==
        MPI_ERR_NO_MEM);
  CHECK(class_of(MPI_Win_create(&base, rank - 1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win)) ==
        MPI_ERR_SIZE);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void shared_memory(void) {
  MPI_Comm host;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int own = 0, count = 0, unit = 0, found = 0, *mine = NULL, *first = NULL, *flavor = NULL;
  MPI_Comm_rank(host, &own);
  MPI_Comm_size(host, &count);
  MPI_Win win;
  MPI_Win_allocate_shared(own * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, host, &mine,
                          &win);
  for (int at = 0; at < own; ++at) mine[at] = own;
  MPI_Win_fence(0, win);
  MPI_Aint bytes = 0;
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
  CHECK(bytes == (count > 1 ? unit : 0) && unit == sizeof(int));
  for (int other = 1; other < count; ++other) {
    for (int at = 0; at < other; ++at) CHECK(*first++ == other);
  }
  MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
  CHECK(found && *flavor == MPI_WIN_FLAVOR_SHARED);
  MPI_Win_free(&win);
  MPI_Comm_free(&host);
}

static void hints(void) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
  MPI_Info_set(info, "accumulate_ordering", "rar,waw");
  MPI_Info_set(info, "no_locks", "perhaps");
  char *base = NULL, text[32];
  MPI_Win win;
  MPI_Win_allocate(100, 1, info, MPI_COMM_WORLD, &base, &win);
  CHECK((uintptr_t)base % 1048576 == 0);
  MPI_Info_free(&info);
  MPI_Win_get_info(win, &info);
  const char* const expected[][2] = {{"accumulate_ordering", "rar,waw"}, {"no_locks", "false"}};
  for (int at = 0; at < 2; ++at) {
    int room = sizeof text, found = 0;
    MPI_Info_get_string(info, expected[at][0], &room, text, &found);
    CHECK(found && strcmp(text, expected[at][1]) == 0);
  }
  MPI_Info_free(&info);
  MPI_Win_free(&win);
}

static int count_threads(void) {
  int count = 0;
  DIR* const tasks = opendir("/proc/self/task");
  for (struct dirent* entry; tasks && (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  if (tasks) closedir(tasks);
  return count;
}

/* On one host, and as the first scenario. */
static void thread_only_if_needed(void) {
  const int before = count_threads();
  Window window = make_window(ALLOCATE, 1);
  CHECK(count_threads() == before);
  free_window(&window);
  window = make_window(CREATE, 1);
  CHECK(count_threads() > before);
  free_window(&window);
}

/* Never ends: 1 keeps the lock of 0, which 2 wants; 3 lacks a post from 0, which is in a fence. */
static void hang(void) {
  const Window w = make_window(ALLOCATE, 1);
  if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Group all, one;
  MPI_Win_get_group(w.win, &all);
  MPI_Group_incl(all, 1, (int[]){rank == 1 ? 2 : 0}, &one);
  if (rank == 0) fputs("started\n", stderr);
  if (rank == 0) MPI_Win_fence(0, w.win);
  if (rank == 1) MPI_Win_post(one, 0, w.win);
  if (rank == 1) MPI_Win_wait(w.win);
  if (rank == 2) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
  if (rank == 3) MPI_Win_start(one, 0, w.win);
  CHECK(!"the hang has ended");
}

#define SCENARIO(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*play)(void);
} scenarios[] = {SCENARIO(unattended),   SCENARIO(locks),         SCENARIO(counter),
                 SCENARIO(lone_counter), SCENARIO(pair_types),    SCENARIO(mistakes),
                 SCENARIO(hints),        SCENARIO(shared_memory), SCENARIO(thread_only_if_needed),
                 SCENARIO(writer),       SCENARIO(late_access),   SCENARIO(hang),
                 SCENARIO(pieces)};

int main(int argc, char** argv) {
  int level = getenv("USE_THREADS") != NULL ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, level, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int word = 1; word < argc; ++word) {
    for (size_t at = 0; at < sizeof scenarios / sizeof *scenarios; ++at) {
      if (strcmp(argv[word], scenarios[at].name) != 0) continue;
      scenarios[at].play();
      if (rank == 0) printf("passed %s\n", argv[word]);
    }
  }
  return MPI_Finalize();
}
