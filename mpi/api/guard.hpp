// What every entry point wraps its body in: the state check, the lock, and the error handler.
//
//   int MPI_Comm_rank(MPI_Comm comm, int* rank) {
//     return guarded(__func__, comm, [&] { required(rank, "rank") = communicator(comm).rank; });
//   }
//
// A body returns nothing, or a code that is passed on as it is. The linker adds the PMPI_ names, so
// the library must never call an MPI_ function itself.
#pragma once

#include <exception>
#include <type_traits>

#include "mpi/error.hpp"
#include "mpi/runtime/call.hpp"

namespace roster::mpi {

// Records the message of the exception being handled.
struct Failure {
  int code;
  MPI_Comm comm;
};
[[gnu::cold]] Failure record_failure(const char* call, MPI_Comm comm);

// Calls the communicator's error handler, and returns the code if that returns.
[[gnu::cold]] int report_failure(Failure failure);

// For the calls that MPI allows before MPI_Init and after MPI_Finalize.
template <typename Body>
[[gnu::always_inline]] inline int guarded_anytime(const char* call, MPI_Comm comm, Body&& body) {
  const CallScope scope(call);
  Failure failure{};
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return MPI_SUCCESS;
    } else {
      return body();
    }
  } catch (const std::exception&) {
    failure = record_failure(call, comm);
  }
  // Outside the catch block, since the program's handler may throw or jump.
  return report_failure(failure);
}

template <typename Body>
[[gnu::always_inline]] inline int guarded(const char* call, MPI_Comm comm, Body&& body) {
  return guarded_anytime(
      call, comm, [&]() __attribute__((always_inline)) {
        require_running();
        return body();
      });
}

// For calls that have no communicator.
template <typename Body>
[[gnu::always_inline]] inline int guarded_anytime(const char* call, Body&& body) {
  return guarded_anytime(call, MPI_COMM_NULL, body);
}

template <typename Body>
[[gnu::always_inline]] inline int guarded(const char* call, Body&& body) {
  return guarded(call, MPI_COMM_NULL, body);
}

}  // namespace roster::mpi
