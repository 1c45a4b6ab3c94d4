// The wait and test family, statuses, and generalized requests.
#include <string>

#include "tests/mpi/suite.hpp"

using namespace suite;

namespace {

// Receives from this rank itself, which complete exactly when the case says.
struct OwnReceives {
  static constexpr int count = 4;
  MPI_Request requests[count];
  int values[count] = {};

  OwnReceives() {
    requests[0] = MPI_REQUEST_NULL;
    for (int i = 1; i < count; ++i) MPI_Irecv(&values[i], 1, MPI_INT, rank, i, comm, &requests[i]);
  }

  static void feed(int tag, int length = 1) {
    const int values[] = {10 * tag, 0};
    MPI_Send(values, length, MPI_INT, rank, tag, comm);
  }
};

int note(void* log, char letter) {
  *static_cast<std::string*>(log) += letter;
  return MPI_SUCCESS;
}

MPI_Request start_logged_request(std::string& log) {
  MPI_Request request;
  MPI_Grequest_start(
      [](void* state, MPI_Status* status) {
        MPI_Status_set_elements(status, MPI_INT, 3);
        MPI_Status_set_tag(status, 42);
        return note(state, 'q');
      },
      [](void* state) { return note(state, 'f'); },
      [](void* state, int complete) { return note(state, complete ? 'C' : 'c'); }, &log, &request);
  return request;
}

}  // namespace

CONFORMANCE_CASE(any_finds_the_complete_request) {
  OwnReceives own;
  int which = 0;
  int done = 1;
  MPI_Status status;
  MPI_Testany(own.count, own.requests, &which, &done, &status);
  EXPECT(!done && which == MPI_UNDEFINED);
  for (const int tag : {2, 3, 1}) {
    OwnReceives::feed(tag);
    MPI_Request_get_status_any(own.count, own.requests, &which, &done, &status);
    EXPECT(done && which == tag && own.requests[tag] != MPI_REQUEST_NULL);
    MPI_Waitany(own.count, own.requests, &which, &status);
    EXPECT(which == tag && status.MPI_TAG == tag && own.values[tag] == 10 * tag);
  }
  MPI_Testany(own.count, own.requests, &which, &done, &status);
  EXPECT(done && which == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG);
}

CONFORMANCE_CASE(some_and_all_report_what_is_complete) {
  OwnReceives own;
  int finished = -1;
  int which[OwnReceives::count];
  MPI_Status statuses[OwnReceives::count];
  MPI_Testsome(own.count, own.requests, &finished, which, statuses);
  EXPECT(finished == 0);
  OwnReceives::feed(3);
  OwnReceives::feed(1);
  int done = 1;
  MPI_Testall(own.count, own.requests, &done, statuses);
  EXPECT(!done && own.requests[1] != MPI_REQUEST_NULL);
  MPI_Waitsome(own.count, own.requests, &finished, which, statuses);
  EXPECT(finished == 2 && which[0] == 1 && which[1] == 3 && statuses[1].MPI_TAG == 3);
  OwnReceives::feed(2);
  MPI_Request_get_status_all(own.count, own.requests, &done, statuses);
  EXPECT(done && statuses[2].MPI_TAG == 2 && own.requests[2] != MPI_REQUEST_NULL);
  MPI_Testall(own.count, own.requests, &done, statuses);
  MPI_Waitsome(own.count, own.requests, &finished, which, statuses);
  EXPECT(done && finished == MPI_UNDEFINED);
}

CONFORMANCE_CASE(a_failure_among_many_is_in_its_status) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  OwnReceives own;
  for (const int tag : {1, 2, 3}) OwnReceives::feed(tag, tag == 2 ? 2 : 1);
  MPI_Status statuses[OwnReceives::count];
  for (MPI_Status& status : statuses) status.MPI_ERROR = -1;
  EXPECT(class_of(MPI_Waitall(own.count, own.requests, statuses)) == MPI_ERR_IN_STATUS);
  for (int i = 0; i < own.count; ++i) {
    EXPECT(class_of(statuses[i].MPI_ERROR) == (i == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
  }
}

CONFORMANCE_CASE(a_freed_send_still_arrives) {
  const Bytes sent = pattern(300'000, rank);
  MPI_Request request;
  MPI_Isend(sent.data(), 300'000, MPI_BYTE, next_rank(), 0, comm, &request);
  MPI_Request_free(&request);
  Bytes got(sent.size());
  MPI_Recv(got.data(), 300'000, MPI_BYTE, previous_rank(), 0, comm, MPI_STATUS_IGNORE);
  EXPECT(got == pattern(got.size(), previous_rank()));
  MPI_Barrier(comm);
}

CONFORMANCE_CASE(a_cancelled_persistent_receive_starts_again) {
  int value = 0;
  MPI_Request request;
  MPI_Status status;
  MPI_Recv_init(&value, 1, MPI_INT, rank, 1, comm, &request);
  MPI_Start(&request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  EXPECT(was_cancelled(status));
  MPI_Start(&request);
  OwnReceives::feed(1);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  EXPECT(!was_cancelled(status) && value == 10);
  MPI_Request_free(&request);
}

CONFORMANCE_CASE(generalized_requests_call_back_in_order) {
  std::string log;
  MPI_Request request = start_logged_request(log);
  int done = 1;
  MPI_Status status;
  MPI_Test(&request, &done, &status);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  EXPECT(!done && log == "cCqf" && status.MPI_TAG == 42 && count_of(status, MPI_INT) == 3);
  EXPECT(count_of(status, MPI_DOUBLE) == MPI_UNDEFINED);

  log.clear();
  const MPI_Request copy = request = start_logged_request(log);
  MPI_Request_free(&request);
  EXPECT(log.empty());
  MPI_Grequest_complete(copy);
  EXPECT(log == "f");
}
