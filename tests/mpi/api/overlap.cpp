// Collectives that are under way at the same time, and the reuse of their shared memory.
#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <thread>

#include "tests/mpi/api/forms.hpp"

namespace suite {

// More than a board has slots, so a root that runs ahead has to wait for its readers.
CONFORMANCE_CASE(many_collectives_outstanding) {
  constexpr int calls = 600;
  std::vector<std::vector<int>> data(calls);
  std::vector<MPI_Request> requests(calls);
  for (int call = 0; call < calls; ++call) {
    data[call].assign(call % 50 == 0 ? 20000 : 1 + call % 15, rank + call);
    const auto count = static_cast<int>(data[call].size());
    if (call < 400) {
      MPI_Ibcast(data[call].data(), count, MPI_INT, 1, comm, &requests[call]);
    } else {
      MPI_Iallreduce(MPI_IN_PLACE, data[call].data(), count, MPI_INT, MPI_MAX, comm,
                     &requests[call]);
    }
  }
  MPI_Barrier(comm);
  MPI_Waitall(calls, requests.data(), MPI_STATUSES_IGNORE);
  for (int call = 0; call < calls; ++call) {
    EXPECT(data[call] == std::vector(data[call].size(), call + (call < 400 ? 1 : size - 1)));
  }
}

// Runs of one root leave one rank of a pair with all the cells, and send the other round its ring.
CONFORMANCE_CASE(pairs_pass_their_cells_in_any_pattern) {
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(comm, rank / 2, rank, &pair);
  const int side = rank % 2;
  const int members = rank - side + 1 < size ? 2 : 1;
  std::minstd_rand random(1);
  for (int call = 0; call < 400 && members == 2; ++call) {
    const int length = static_cast<int>(1 + random() % (random() % 8 == 0 ? 200'000 : 3000));
    const std::array parts{pattern(length, 2 * call), pattern(length, 2 * call + 1)};
    const int root = call / 50 % 2;
    if (random() % 8 != 0) {
      Bytes data = parts[side];
      MPI_Bcast(data.data(), length, MPI_BYTE, root, pair);
      EXPECT(data == parts[root]);
    } else {
      Bytes both(2 * parts[0].size());
      MPI_Allgather(parts[side].data(), length, MPI_BYTE, both.data(), length, MPI_BYTE, pair);
      EXPECT(std::ranges::equal(std::span(both).first(length), parts[0]));
      EXPECT(std::ranges::equal(std::span(both).last(length), parts[1]));
    }
  }
  MPI_Comm_free(&pair);
}

CONFORMANCE_CASE(persistent_collectives_start_in_any_order) {
  int values[2];
  int sums[2];
  MPI_Request requests[2];
  for (const int at : {0, 1})
    MPI_Allreduce_init(&values[at], &sums[at], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                       &requests[at]);
  for (int turn = 1; turn < 5; ++turn) {
    values[0] = turn;
    values[1] = -10 * turn;
    MPI_Start(&requests[rank % 2]);
    MPI_Start(&requests[1 - rank % 2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(sums[0] == turn * size && sums[1] == -10 * turn * size);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

// More communicators than there are boards, started in opposite orders, and freed while at work.
CONFORMANCE_CASE(many_communicators_at_once) {
  constexpr int count = 56;
  for (int lap = 0; lap < 2; ++lap) {
    std::vector<MPI_Comm> copies(count);
    std::vector<MPI_Request> requests(count);
    std::vector<int> sums(count);
    for (MPI_Comm& copy : copies) MPI_Comm_dup(comm, &copy);
    for (int step = 0; step < count; ++step) {
      const int at = rank % 2 == 0 ? step : count - 1 - step;
      sums[at] = at;
      MPI_Iallreduce(MPI_IN_PLACE, &sums[at], 1, MPI_INT, MPI_SUM, copies[at], &requests[at]);
    }
    for (MPI_Comm& copy : copies) MPI_Comm_free(&copy);
    MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
    for (int at = 0; at < count; ++at) EXPECT(sums[at] == at * size);
  }
}

CONFORMANCE_CASE(threads_run_collectives_side_by_side) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 3; ++thread) {
    MPI_Comm parent = MPI_COMM_NULL;
    MPI_Comm_dup(comm, &parent);
    threads.emplace_back([=]() mutable {
      for (int turn = 0; turn < 10; ++turn) {
        MPI_Comm own = MPI_COMM_NULL;
        MPI_Comm_dup(parent, &own);
        std::vector<int> sums(1 + turn * 9000, thread);
        MPI_Allreduce(MPI_IN_PLACE, sums.data(), 1 + turn * 9000, MPI_INT, MPI_SUM, own);
        EXPECT(sums == std::vector(sums.size(), thread * size));
        MPI_Comm_free(&own);
      }
      MPI_Comm_free(&parent);
    });
  }
}

CONFORMANCE_CASE(objects_outlive_their_handles) {
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  const auto add = [](void* left, void* right, MPI_Count*, MPI_Datatype*) {
    for (const int at : {0, 2}) static_cast<int*>(right)[at] += static_cast<int*>(left)[at];
  };
  MPI_Op_create_c(add, 1, &op);
  std::vector values{1, rank, 2};
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), 1, every_other, op, comm, &request);
  MPI_Type_free(&every_other);
  MPI_Op_free(&op);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(values == std::vector({size, rank, 2 * size}));
}

}  // namespace suite
