#include "tests/mpi/api/forms.hpp"

#include <random>
#include <tuple>

namespace suite {

void complete(MPI_Request& request) {
  if (form == Form::persistent) MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (form == Form::persistent) MPI_Request_free(&request);
}

MPI_Datatype Integers::type() const {
  static MPI_Datatype spaced = MPI_DATATYPE_NULL;
  if (spaced == MPI_DATATYPE_NULL) {
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
  }
  return step_ == 1 ? MPI_INT : spaced;
}

Integers& Integers::fill(int position, int count, int from, int to) {
  for (int index = 0; index < count; ++index) *at(position + index) = value_of(from, to, index);
  return *this;
}

void within(MPI_Comm team, const std::function<void()>& body) {
  if (team == MPI_COMM_NULL) return;
  const std::tuple outer{comm, rank, size};
  comm = team;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  body();
  MPI_Comm_free(&comm);
  std::tie(comm, rank, size) = outer;
}

void for_each_trial(const std::function<void(const Trial&)>& body) {
  const auto run_trials = [&] {
    std::minstd_rand random(size);
    const auto coin = [&] { return random() / 7 % 2 == 0; };
    int turn = 0;
    for (const int count : {0, 1, 2, 12, 13, 100, 513, 2049, 9001, 3, 40003, 7, 150001, 5, 64, 1}) {
      if (count * size > 800000) continue;
      form = static_cast<Form>(++turn % 3);
      large_counts = turn % 2 == 0;
      body({count, static_cast<int>(random() % size), coin(), coin(), coin()});
    }
  };
  // The others fall into teams of one and of two, which have paths of their own.
  for (const int first : {size, size - 1, 2}) {
    MPI_Comm team = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank < first, rank, &team);
    within(team, run_trials);
  }
}

MPI_Comm make_intercommunicator() {
  const bool is_first = rank < size / 3;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(comm, is_first, rank, &half);
  MPI_Intercomm_create(half, 0, comm, is_first ? size / 3 : 0, 5, &both);
  MPI_Comm_free(&half);
  return both;
}

int error_of(const std::function<int()>& call) {
  for (MPI_Comm each : {comm, MPI_COMM_SELF}) MPI_Comm_set_errhandler(each, MPI_ERRORS_RETURN);
  const int code = call();
  for (MPI_Comm each : {comm, MPI_COMM_SELF}) MPI_Comm_set_errhandler(each, MPI_ERRORS_ARE_FATAL);
  return class_of(code);
}

}  // namespace suite
