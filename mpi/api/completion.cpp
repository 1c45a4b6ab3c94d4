// The wait and test family: one, any, some or all requests; waiting, testing, or only looking.
#include <algorithm>
#include <span>

#include "mpi/api/guard.hpp"
#include "mpi/p2p/request.hpp"
#include "mpi/p2p/status.hpp"
#include "mpi/p2p/transfer.hpp"

namespace roster::mpi {
namespace {

enum class Manner : std::uint8_t {
  wait,
  test,
  look,  // MPI_Request_get_status: tests, and leaves the requests as they are
};

// Null for MPI_REQUEST_NULL and for a persistent request that has not been started.
Request* active_request(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return nullptr;
  Request& request = from_handle<Request>(handle);
  return request.active ? &request : nullptr;
}

void set_empty_status(MPI_Status* status) {
  set_status(status);
  if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}

class Completion {
 public:
  Completion(Manner manner, int count, const MPI_Request* handles) : manner_(manner) {
    if (non_negative(count, "count of requests", MPI_ERR_COUNT) > 0) required(handles, "requests");
    handles_ = {const_cast<MPI_Request*>(handles), static_cast<std::size_t>(count)};
    flush_sends();
  }

  bool all(MPI_Status* statuses);
  bool any(int& which, MPI_Status* status);
  int some(int* which, MPI_Status* statuses);

  // Raises the first failure, as `code` unless that is MPI_SUCCESS. `owner` keeps its communicator.
  void report(Ref<Communicator>& owner, int code) const {
    if (failure_ == MPI_SUCCESS) [[likely]]
      return;
    owner = failed_comm_;
    raise_on(owner ? handle_of(*owner) : nullptr, code == MPI_SUCCESS ? failure_ : code, "{}",
             cause_);
  }

 private:
  template <typename Condition>
  bool reach(Condition condition, const Request& example) {
    if (condition()) return true;
    if (manner_ != Manner::wait) return test_once(condition, example.awaited());
    wait_until(condition, example.awaited());
    return true;
  }

  // The place of the first request that is complete; MPI_UNDEFINED if none is active; else -1.
  int find_complete();
  int conclude(Request& request, std::size_t place, MPI_Status* status);
  void conclude_into(std::size_t place, MPI_Status* statuses, std::size_t slot);

  Manner manner_;
  std::span<MPI_Request> handles_;
  int failure_ = MPI_SUCCESS;
  Ref<Communicator> failed_comm_;
  std::string cause_;
};

int Completion::conclude(Request& request, std::size_t place, MPI_Status* status) {
  MPI_Status own;
  MPI_Status& target = status == MPI_STATUS_IGNORE ? own : *status;
  set_status(&target);
  int code = request.result(target);
  const bool ends = manner_ != Manner::look && !request.persistent;
  if (const int disposal = ends ? request.dispose() : MPI_SUCCESS; code == MPI_SUCCESS) {
    code = disposal;
  }
  if (code != MPI_SUCCESS && failure_ == MPI_SUCCESS) [[unlikely]] {
    failure_ = code;
    failed_comm_ = request.communicator;
    cause_ = request.describe_error();
    if (handles_.size() > 1) cause_ = fmt::format("request {}: {}", place, cause_);
  }
  if (manner_ != Manner::look) request.active = false;
  if (ends) {
    handles_[place] = MPI_REQUEST_NULL;
    request.release();
  }
  return code;
}

// MPI_ERROR is set only if some request fails, and then in all the statuses.
void Completion::conclude_into(std::size_t place, MPI_Status* statuses, std::size_t slot) {
  MPI_Status* const status = statuses == MPI_STATUSES_IGNORE ? statuses : statuses + slot;
  Request* const request = active_request(handles_[place]);
  if (request == nullptr) return set_empty_status(status);
  const bool had_failure = failure_ != MPI_SUCCESS;
  const int code = conclude(*request, place, status);
  if (failure_ == MPI_SUCCESS || status == MPI_STATUS_IGNORE) return;
  if (!had_failure) {
    for (MPI_Status& earlier : std::span(statuses, slot)) earlier.MPI_ERROR = MPI_SUCCESS;
  }
  status->MPI_ERROR = code;
}

bool Completion::all(MPI_Status* statuses) {
  for (const MPI_Request handle : handles_) {
    Request* const request = active_request(handle);
    if (request != nullptr && !reach([&] { return request->is_complete(); }, *request))
      return false;
  }
  for (std::size_t place = 0; place < handles_.size(); ++place)
    conclude_into(place, statuses, place);
  return true;
}

int Completion::find_complete() {
  const auto first = std::ranges::find_if(handles_, active_request);
  if (first == handles_.end()) return MPI_UNDEFINED;
  auto found = first;
  const auto is_complete = [](MPI_Request handle) {
    Request* const request = active_request(handle);
    return request != nullptr && request->is_complete();
  };
  const auto has_any = [&] {
    return (found = std::find_if(first, handles_.end(), is_complete)) != handles_.end();
  };
  return reach(has_any, *active_request(*first)) ? static_cast<int>(found - handles_.begin()) : -1;
}

bool Completion::any(int& which, MPI_Status* status) {
  const int place = find_complete();
  which = place < 0 ? MPI_UNDEFINED : place;
  if (place >= 0) conclude(*active_request(handles_[place]), place, status);
  if (place == MPI_UNDEFINED) set_empty_status(status);
  return place != -1;
}

int Completion::some(int* which, MPI_Status* statuses) {
  if (!handles_.empty()) required(which, "indices");
  progress();  // or requests that are always complete at once would starve the others
  const int first = find_complete();
  if (first < 0) return first == MPI_UNDEFINED ? MPI_UNDEFINED : 0;
  int finished = 0;
  for (std::size_t place = first; place < handles_.size(); ++place) {
    Request* const request = active_request(handles_[place]);
    if (request == nullptr || !request->is_complete()) continue;
    which[finished] = static_cast<int>(place);
    conclude_into(place, statuses, finished++);
  }
  return finished;
}

// A request may hold the last reference to the communicator whose handler its failure calls.
template <typename Body>
int complete(const char* call, Manner manner, int count, const MPI_Request* handles, int code,
             Body body) {
  const CallScope scope(call);
  Ref<Communicator> owner;
  return guarded(call, [&] {
    Completion completion(manner, count, handles);
    body(completion);
    completion.report(owner, code);
  });
}

int complete_any(const char* call, Manner manner, int count, const MPI_Request* handles, int* which,
                 int* done, MPI_Status* status) {
  return complete(call, manner, count, handles, MPI_SUCCESS, [&](Completion& completion) {
    int& flag = required(done, "flag");
    flag = completion.any(required(which, "index"), status);
  });
}

int complete_all(const char* call, Manner manner, int count, const MPI_Request* handles, int* done,
                 MPI_Status* statuses) {
  return complete(call, manner, count, handles, MPI_ERR_IN_STATUS, [&](Completion& completion) {
    int& flag = required(done, "flag");
    flag = completion.all(statuses);
  });
}

int complete_some(const char* call, Manner manner, int count, const MPI_Request* handles,
                  int* finished, int* which, MPI_Status* statuses) {
  return complete(call, manner, count, handles, MPI_ERR_IN_STATUS, [&](Completion& completion) {
    int& number = required(finished, "count");
    number = completion.some(which, statuses);
  });
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  int unused = 0;
  return complete_any(__func__, Manner::wait, 1, request, &unused, &unused, status);
}

int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  int unused = 0;
  return complete_any(__func__, Manner::test, 1, request, &unused, done, status);
}

int MPI_Request_get_status(MPI_Request request, int* done, MPI_Status* status) {
  int unused = 0;
  return complete_any(__func__, Manner::look, 1, &request, &unused, done, status);
}

int MPI_Waitany(int count, MPI_Request requests[], int* which, MPI_Status* status) {
  int unused = 0;
  return complete_any(__func__, Manner::wait, count, requests, which, &unused, status);
}

int MPI_Testany(int count, MPI_Request requests[], int* which, int* done, MPI_Status* status) {
  return complete_any(__func__, Manner::test, count, requests, which, done, status);
}

int MPI_Request_get_status_any(int count, const MPI_Request requests[], int* which, int* done,
                               MPI_Status* status) {
  return complete_any(__func__, Manner::look, count, requests, which, done, status);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status* statuses) {
  int unused = 0;
  return complete_all(__func__, Manner::wait, count, requests, &unused, statuses);
}

int MPI_Testall(int count, MPI_Request requests[], int* done, MPI_Status* statuses) {
  return complete_all(__func__, Manner::test, count, requests, done, statuses);
}

int MPI_Request_get_status_all(int count, const MPI_Request requests[], int* done,
                               MPI_Status* statuses) {
  return complete_all(__func__, Manner::look, count, requests, done, statuses);
}

int MPI_Waitsome(int count, MPI_Request requests[], int* finished, int which[],
                 MPI_Status* statuses) {
  return complete_some(__func__, Manner::wait, count, requests, finished, which, statuses);
}

int MPI_Testsome(int count, MPI_Request requests[], int* finished, int which[],
                 MPI_Status* statuses) {
  return complete_some(__func__, Manner::test, count, requests, finished, which, statuses);
}

int MPI_Request_get_status_some(int count, const MPI_Request requests[], int* finished, int which[],
                                MPI_Status* statuses) {
  return complete_some(__func__, Manner::look, count, requests, finished, which, statuses);
}
