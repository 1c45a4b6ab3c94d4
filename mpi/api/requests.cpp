// Starting, cancelling and freeing requests, and the requests that a program defines itself.
#include "mpi/api/guard.hpp"
#include "mpi/p2p/request.hpp"
#include "mpi/p2p/transfer.hpp"

namespace roster::mpi {
namespace {

struct UserCallbacks {
  MPI_Grequest_query_function* on_query;
  MPI_Grequest_free_function* on_free;
  MPI_Grequest_cancel_function* on_cancel;
  void* state;
};

class GeneralizedRequest final : public Request {
 public:
  explicit GeneralizedRequest(const UserCallbacks& callbacks)
      : Request(nullptr, false), callbacks_(callbacks) {}

  bool is_complete() override { return is_complete_; }
  std::string describe_error() const override { return "the request's callback failed"; }

  int result(MPI_Status& status) override {
    return callbacks_.on_query == nullptr ? MPI_SUCCESS
                                          : callbacks_.on_query(callbacks_.state, &status);
  }

  void cancel() override {
    if (callbacks_.on_cancel == nullptr) return;
    check_code(callbacks_.on_cancel(callbacks_.state, is_complete_));
  }

  // The callback runs once the request is both complete and freed, in whichever order.
  int dispose() override {
    is_freed_ = true;
    const bool is_due = is_complete_ && callbacks_.on_free != nullptr;
    return is_due ? callbacks_.on_free(callbacks_.state) : MPI_SUCCESS;
  }

  void complete() {
    if (std::exchange(is_complete_, true))
      raise(MPI_ERR_REQUEST, "the request is complete already");
    wake_threads();
    if (is_freed_) check_code(dispose());
  }

 private:
  void check_code(int code) const {
    if (code != MPI_SUCCESS) raise(code, "{}", describe_error());
  }

  UserCallbacks callbacks_;
  bool is_complete_ = false;
  bool is_freed_ = false;
};

// Runs `action` on a request, and sends its errors to the request's communicator.
template <typename Action>
void with_request(MPI_Request handle, Action action) {
  Request& request = from_handle<Request>(handle);
  try {
    action(request);
  } catch (MpiError& error) {
    if (request.communicator) error.comm = handle_of(*request.communicator);
    throw;
  }
}

void start_request(Request& request) {
  if (!request.persistent) raise(MPI_ERR_REQUEST, "the request is not persistent");
  if (request.active) raise(MPI_ERR_REQUEST, "the request is active already");
  request.start();
  request.active = true;
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Start(MPI_Request* request) {
  return guarded(__func__, [&] { with_request(required(request, "request"), start_request); });
}

int MPI_Startall(int count, MPI_Request requests[]) {
  return guarded(__func__, [&] {
    if (non_negative(count, "count of requests", MPI_ERR_COUNT) > 0) required(requests, "requests");
    for (int i = 0; i < count; ++i) with_request(requests[i], start_request);
    flush_sends();
  });
}

int MPI_Cancel(MPI_Request* request) {
  return guarded(__func__, [&] {
    with_request(required(request, "request"), [](Request& target) {
      if (!target.active) raise(MPI_ERR_REQUEST, "the request is not active");
      target.cancel();
    });
  });
}

int MPI_Request_free(MPI_Request* request) {
  return guarded(__func__, [&] {
    const Ref<Request> target = &from_handle<Request>(required(request, "request"));
    const int code = target->dispose();
    free_handle<Request>(request, MPI_REQUEST_NULL);
    flush_sends();
    if (target->active) keep_until_complete(target);
    if (code != MPI_SUCCESS) raise(code, "{}", target->describe_error());
  });
}

int MPI_Grequest_start(MPI_Grequest_query_function* on_query, MPI_Grequest_free_function* on_free,
                       MPI_Grequest_cancel_function* on_cancel, void* state, MPI_Request* request) {
  return guarded(__func__, [&] {
    MPI_Request& result = required(request, "request");
    const UserCallbacks callbacks{on_query, on_free, on_cancel, state};
    result = give_handle<Request>(*make<GeneralizedRequest>(callbacks));
  });
}

int MPI_Grequest_complete(MPI_Request request) {
  return guarded(__func__, [&] {
    const Ref<GeneralizedRequest> target =
        dynamic_cast<GeneralizedRequest*>(&from_handle<Request>(request));
    if (!target) raise(MPI_ERR_REQUEST, "the request is not a generalized one");
    target->complete();
  });
}
