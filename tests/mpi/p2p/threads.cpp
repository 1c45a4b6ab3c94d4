// MPI_THREAD_MULTIPLE.
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "tests/mpi/suite.hpp"

using namespace suite;

namespace {

constexpr int thread_count = 4;

void in_threads(const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(body, thread);
}

// Long enough for the other threads to fall asleep in their waits.
void doze() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

}  // namespace

CONFORMANCE_CASE(threads_exchange_at_once) {
  in_threads([](int thread) {
    int is_main = 1;
    MPI_Is_thread_main(&is_main);
    EXPECT(!is_main);
    for (const int length : sizes) {
      Bytes data = pattern(length, thread);
      for (int round = 0; round < (length < 10'000 ? 20 : 1); ++round) {
        MPI_Sendrecv_replace(data.data(), length, MPI_BYTE, next_rank(), thread, previous_rank(),
                             thread, comm, MPI_STATUS_IGNORE);
      }
      EXPECT(data == pattern(length, thread));
    }
  });
}

CONFORMANCE_CASE(threads_share_out_messages_by_matched_probe) {
  constexpr int each = 100;
  std::atomic<int> sum = 0;
  in_threads([&](int thread) {
    for (int i = 0; i < each; ++i) {
      const int number = thread * each + i;
      MPI_Request request;
      MPI_Isend(&number, 1, MPI_INT, next_rank(), number, comm, &request);
      MPI_Message message;
      MPI_Status status;
      MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &message, &status);
      int got = -1;
      MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
      EXPECT(got == status.MPI_TAG);
      sum += got;
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
  });
  EXPECT(sum == thread_count * each * (thread_count * each - 1) / 2);
}

// Run with a long polling interval, a lost wake-up makes these hang.
CONFORMANCE_CASE(threads_wake_each_other) {
  MPI_Request general;
  MPI_Grequest_start(nullptr, nullptr, nullptr, nullptr, &general);
  const MPI_Request handle = general;
  in_threads([&](int thread) {
    int value = 0;
    if (thread == 0) {
      for (const int destination : {rank, next_rank()}) {
        doze();
        MPI_Ssend(&rank, 1, MPI_INT, destination, 0, comm);
      }
      doze();
      MPI_Grequest_complete(handle);
    } else if (thread == 1) {
      MPI_Wait(&general, MPI_STATUS_IGNORE);
    } else {
      const int source = thread == 2 ? rank : previous_rank();
      MPI_Recv(&value, 1, MPI_INT, source, 0, comm, MPI_STATUS_IGNORE);
      EXPECT(value == source);
    }
  });
}
