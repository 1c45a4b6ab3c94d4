/* Times messages and collectives with any MPI library.
 *
 *   messages [SECONDS_PER_ROW [PATTERN...]]
 *
 * Prints "NAME/BYTES MICROSECONDS" for each row that a shell pattern matches: the time of one
 * operation on the slowest rank, as the median of several batches. Buffers are written anew before
 * they are sent, and that time counts. The two-sided rows pair the first rank with the last. */
#include <fnmatch.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 5, WINDOW = 64, ARENA_BYTES = 64 << 20 };

static int rank, size, partner;
static char *outgoing, *incoming;
static MPI_Datatype strided = MPI_DATATYPE_NULL;

typedef void Operation(int bytes, long turn);

static void refresh(char* buffer, size_t bytes, long turn) {
  if (bytes > 0) memset(buffer, (int)(turn % 64), bytes); /* stays finite when read as doubles */
}

static void round_trip(int count, MPI_Datatype type, size_t span, long turn) {
  if (partner < 0) return;
  if (rank > 0) MPI_Recv(incoming, count, type, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  refresh(outgoing, span, turn);
  MPI_Send(outgoing, count, type, partner, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(incoming, count, type, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void pingpong(int bytes, long turn) { round_trip(bytes, MPI_BYTE, bytes, turn); }

/* Every other block, of 8 or of 256 bytes. */
static void strided_round_trip(int bytes, int block, long turn) {
  if (strided == MPI_DATATYPE_NULL) {
    MPI_Type_vector(bytes / block, block / 8, block / 4, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
  }
  round_trip(1, strided, 2 * (size_t)bytes, turn);
}

static void strided8(int bytes, long turn) { strided_round_trip(bytes, 8, turn); }
static void strided256(int bytes, long turn) { strided_round_trip(bytes, 256, turn); }

/* One window of messages, as many as fit in 16 MB but at least two, and its acknowledgement. */
static void stream(int bytes, long turn) {
  if (partner < 0) return;
  MPI_Request requests[WINDOW];
  int count = WINDOW;
  while (count > 2 && (long)count * bytes > 16 << 20) count /= 2;
  for (int i = 0; i < count; ++i) {
    const size_t offset = (size_t)i * bytes;
    if (rank == 0) {
      refresh(outgoing + offset, bytes, turn);
      MPI_Isend(outgoing + offset, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &requests[i]);
    } else {
      MPI_Irecv(incoming + offset, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &requests[i]);
    }
  }
  MPI_Status statuses[WINDOW];
  MPI_Waitall(count, requests, statuses);
  if (rank > 0) MPI_Send(NULL, 0, MPI_BYTE, partner, 1, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(NULL, 0, MPI_BYTE, partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* With both neighbours in a ring. */
static void halo(int bytes, long turn) {
  const int neighbours[] = {(rank + size - 1) % size, (rank + 1) % size};
  MPI_Request requests[4];
  MPI_Status statuses[4];
  for (int side = 0; side < 2; ++side) {
    MPI_Irecv(incoming + (size_t)side * bytes, bytes, MPI_BYTE, neighbours[side], side,
              MPI_COMM_WORLD, &requests[side]);
  }
  refresh(outgoing, 2 * (size_t)bytes, turn);
  for (int side = 0; side < 2; ++side) {
    MPI_Isend(outgoing + (size_t)side * bytes, bytes, MPI_BYTE, neighbours[side], 1 - side,
              MPI_COMM_WORLD, &requests[2 + side]);
  }
  MPI_Waitall(4, requests, statuses);
}

/* Defines NAME and iNAME, which write WRITTEN bytes and then make the call. */
#define COLLECTIVE(name, blocking, nonblocking, written, ...) \
  static void name(int bytes, long turn) {                    \
    refresh(outgoing, written, turn);                         \
    blocking(__VA_ARGS__);                                    \
  }                                                           \
  static void i##name(int bytes, long turn) {                 \
    MPI_Request request;                                      \
    refresh(outgoing, written, turn);                         \
    nonblocking(__VA_ARGS__, &request);                       \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                    \
  }

COLLECTIVE(barrier, MPI_Barrier, MPI_Ibarrier, bytes, MPI_COMM_WORLD)
COLLECTIVE(bcast, MPI_Bcast, MPI_Ibcast, turn % size == rank ? bytes : 0, outgoing, bytes, MPI_BYTE,
           (int)(turn % size), MPI_COMM_WORLD)
COLLECTIVE(reduce, MPI_Reduce, MPI_Ireduce, bytes, outgoing, incoming, bytes / 8, MPI_DOUBLE,
           MPI_SUM, (int)(turn % size), MPI_COMM_WORLD)
COLLECTIVE(allreduce, MPI_Allreduce, MPI_Iallreduce, bytes, outgoing, incoming, bytes / 8,
           MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)
COLLECTIVE(allgather, MPI_Allgather, MPI_Iallgather, bytes, outgoing, bytes, MPI_BYTE, incoming,
           bytes, MPI_BYTE, MPI_COMM_WORLD)
COLLECTIVE(alltoall, MPI_Alltoall, MPI_Ialltoall, (size_t)bytes* size, outgoing, bytes, MPI_BYTE,
           incoming, bytes, MPI_BYTE, MPI_COMM_WORLD)

static double dot(const double* one, const double* other, int count) {
  double own = 0, all = 0;
  for (int i = 0; i < count; ++i) own += one[i] * other[i];
  MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return all;
}

/* The five-point operator on this rank's square; `in` has a ghost row on either side. */
static void apply_stencil(double* in, double* out, int side) {
  const int up = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int down = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  const int cells = side * side;
  MPI_Sendrecv(in, side, MPI_DOUBLE, up, 0, in + cells, side, MPI_DOUBLE, down, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(in + cells - side, side, MPI_DOUBLE, down, 1, in - side, side, MPI_DOUBLE, up, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int row = 0; row < cells; row += side) {
    for (int i = row; i < row + side; ++i) {
      const double across = (i > row ? in[i - 1] : 0) + (i + 1 < row + side ? in[i + 1] : 0);
      out[i] = 5 * in[i] - across - in[i - side] - in[i + side];
    }
  }
}

/* A conjugate-gradient solve, with `bytes` in a row of each rank's square. */
static void cg(int bytes, long turn) {
  const int side = bytes / 8, cells = side * side;
  double* solution = (double*)incoming;
  double* residual = solution + cells;
  double* product = residual + cells;
  double* direction = product + cells + side;
  memset(solution, 0, (4 * (size_t)cells + 2 * (size_t)side) * sizeof(double));
  for (int i = 0; i < cells; ++i) direction[i] = residual[i] = (double)(1 + (i + turn) % 7);
  double norm = dot(residual, residual, cells);
  const double goal = norm * 1e-16;
  for (int step = 0; norm > goal; ++step) {
    apply_stencil(direction, product, side);
    const double length = norm / dot(direction, product, cells);
    if (step > 100 || !isfinite(length)) MPI_Abort(MPI_COMM_WORLD, 3);
    for (int i = 0; i < cells; ++i) solution[i] += length * direction[i];
    for (int i = 0; i < cells; ++i) residual[i] -= length * product[i];
    const double last_norm = norm;
    norm = dot(residual, residual, cells);
    for (int i = 0; i < cells; ++i) direction[i] = residual[i] + norm / last_norm * direction[i];
  }
}

static double time_batch(Operation* operation, int bytes, long turns) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long turn = 0; turn < turns; ++turn) operation(bytes, turn);
  double own = MPI_Wtime() - start, slowest = 0;
  MPI_Allreduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return slowest;
}

static int ascending(const void* one, const void* other) {
  return (*(const double*)one > *(const double*)other) -
         (*(const double*)one < *(const double*)other);
}

/* Finding the number of turns is also the warm-up. */
static double time_row(Operation* operation, int bytes, double seconds) {
  long turns = 2;
  time_batch(operation, bytes, turns);
  while (time_batch(operation, bytes, turns) < seconds / (2 * BATCHES)) turns *= 2;
  double times[BATCHES];
  for (int i = 0; i < BATCHES; ++i) times[i] = time_batch(operation, bytes, turns) / (double)turns;
  qsort(times, BATCHES, sizeof *times, ascending);
  if (strided != MPI_DATATYPE_NULL) MPI_Type_free(&strided);
  return times[BATCHES / 2];
}

/* Each ends with -1. */
static const int message_sizes[] = {0,     8,      64,     250,     1024,    4099,     16384,
                                    65536, 100003, 262144, 1048576, 4194304, 16777216, -1};
static const int strided_sizes[] = {1024, 65536, 2097152, -1};
static const int collective_sizes[] = {8, 1000, 32768, 1048576, -1};
static const int cg_sizes[] = {128, 512, -1};
static const int no_size[] = {0, -1};

#define ROW(operation, sizes) \
  { #operation, operation, sizes }

static const struct {
  const char* name;
  Operation* operation;
  const int* sizes;
} rows[] = {
    ROW(pingpong, message_sizes),
    ROW(stream, message_sizes),
    ROW(strided8, strided_sizes),
    ROW(strided256, strided_sizes),
    ROW(halo, collective_sizes),
    ROW(cg, cg_sizes),
    ROW(barrier, no_size),
    ROW(ibarrier, no_size),
    ROW(bcast, collective_sizes),
    ROW(ibcast, collective_sizes),
    ROW(reduce, collective_sizes),
    ROW(ireduce, collective_sizes),
    ROW(allreduce, collective_sizes),
    ROW(iallreduce, collective_sizes),
    ROW(allgather, collective_sizes),
    ROW(iallgather, collective_sizes),
    ROW(alltoall, collective_sizes),
    ROW(ialltoall, collective_sizes),
};

static int is_wanted(const char* name, int count, char** patterns) {
  for (int i = 0; i < count; ++i) {
    if (fnmatch(patterns[i], name, 0) == 0) return 1;
  }
  return count <= 0;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const double seconds = argc > 1 ? atof(argv[1]) : 0.05;
  outgoing = aligned_alloc(4096, ARENA_BYTES);
  incoming = aligned_alloc(4096, ARENA_BYTES);
  if (size < 2 || size > 64 || !(seconds > 0) || outgoing == NULL || incoming == NULL) {
    if (rank == 0) fputs("usage: messages [SECONDS_PER_ROW [PATTERN...]], on 2-64 ranks\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  partner = rank == 0 ? size - 1 : rank == size - 1 ? 0 : -1;

  for (size_t row = 0; row < sizeof rows / sizeof *rows; ++row) {
    for (const int* bytes = rows[row].sizes; *bytes >= 0; ++bytes) {
      char name[64];
      snprintf(name, sizeof name, "%s/%d", rows[row].name, *bytes);
      if (!is_wanted(name, argc - 2, argv + 2)) continue;
      const double time = time_row(rows[row].operation, *bytes, seconds);
      if (rank == 0) printf("%s %.4f\n", name, time * 1e6);
      fflush(stdout);
    }
  }
  free(outgoing);
  free(incoming);
  MPI_Finalize();
  return 0;
}
