// What an MPI_Request stands for. The wait and test calls know this class alone.
#pragma once

#include "mpi/abi.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/handle.hpp"
#include "mpi/p2p/progress.hpp"

namespace roster::mpi {

class Request : public Object {
 public:
  using Handle = MPI_Request;
  static constexpr Kind kind = Kind::request;

  // `owner` handles the request's errors; null stands for MPI_COMM_SELF.
  Request(Communicator* owner, bool is_persistent)
      : Object(kind), communicator(owner), persistent(is_persistent), active(!is_persistent) {}

  virtual bool is_complete() = 0;

  // Fills in a complete request's status, which comes empty, and returns its error code.
  // `describe_error` says more about a code that is not MPI_SUCCESS.
  virtual int result(MPI_Status& /*status*/) { return MPI_SUCCESS; }
  virtual std::string describe_error() const { return "the request failed"; }

  virtual void start() {}  // persistent requests only
  virtual void cancel();   // raises, unless overridden
  virtual Awaited awaited() const { return {}; }
  // Called as the program gives up its handle, complete or not; returns an error code.
  virtual int dispose() { return MPI_SUCCESS; }

  const Ref<Communicator> communicator;
  const bool persistent;
  bool active;
};

// Keeps a request that nobody will wait for until it is complete.
void keep_until_complete(Ref<Request> request);
// For MPI_Finalize: waits for the kept requests that send.
void finish_kept_requests();

}  // namespace roster::mpi
