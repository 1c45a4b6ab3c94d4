#include "mpi/api/guard.hpp"

#include <new>

#include "mpi/api/unsupported.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/comm/error_handler.hpp"

namespace roster::mpi {
namespace {

constexpr std::string_view unsupported_text =
    "Roster's MPI library does not support this call; see mpicc(1)";

// MPI 4 gives errors without a communicator to MPI_COMM_SELF. Programs written for earlier versions
// set MPI_COMM_WORLD's handler instead, so that one stands in for a fatal one.
Communicator* owner_of_error(MPI_Comm comm) {
  if (auto* const named = find_handle<Communicator>(comm)) return named;
  auto* const self = find_handle<Communicator>(MPI_COMM_SELF);
  if (self != nullptr && handle_of(*self->error_handler) != MPI_ERRORS_ARE_FATAL) return self;
  return find_handle<Communicator>(MPI_COMM_WORLD);
}

}  // namespace

Failure record_failure(const char* call, MPI_Comm comm) {
  Failure failure{MPI_ERR_OTHER, comm};
  try {
    throw;
  } catch (const MpiError& error) {
    failure = {error.code, error.comm == nullptr ? comm : error.comm};
    remember_error(failure.code, call, error.what());
  } catch (const std::bad_alloc&) {
    failure.code = MPI_ERR_NO_MEM;
    remember_error(failure.code, call, "memory ran out");
  } catch (const std::exception& error) {
    remember_error(failure.code, call, error.what());
  }
  return failure;
}

int report_failure(Failure failure) {
  Communicator* const owner = owner_of_error(failure.comm);
  const Ref<ErrorHandler> handler =
      owner != nullptr ? owner->error_handler : &from_handle<ErrorHandler>(MPI_ERRORS_ARE_FATAL);
  handler->call(owner != nullptr ? handle_of(*owner) : MPI_COMM_NULL, failure.code);
  return failure.code;
}

int unsupported(const char* call, MPI_Comm comm) {
  return guarded_anytime(call, comm,
                         [] { raise(MPI_ERR_UNSUPPORTED_OPERATION, unsupported_text); });
}

int unsupported(const char* call, MPI_Errhandler handler) {
  if (handler != MPI_ERRORS_RETURN) return unsupported(call, MPI_COMM_NULL);
  const CallScope scope(call);
  remember_error(MPI_ERR_UNSUPPORTED_OPERATION, call, unsupported_text);
  return MPI_ERR_UNSUPPORTED_OPERATION;
}

}  // namespace roster::mpi
