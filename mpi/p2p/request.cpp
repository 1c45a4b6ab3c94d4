#include "mpi/p2p/request.hpp"

#include <vector>

#include "mpi/immortal.hpp"
#include "mpi/p2p/message.hpp"

namespace roster::mpi {
namespace {

struct KeptRequests {
  std::vector<Ref<Request>> requests;
  std::size_t next_sweep = 0;
};

}  // namespace

void Request::cancel() { raise(MPI_ERR_REQUEST, "this kind of request cannot be cancelled"); }

void keep_until_complete(Ref<Request> request) {
  if (request->is_complete()) return;
  auto& [requests, next_sweep] = immortal<KeptRequests>();
  requests.push_back(std::move(request));
  if (requests.size() < next_sweep) return;
  progress();
  std::erase_if(requests, [](const Ref<Request>& kept) { return kept->is_complete(); });
  next_sweep = 2 * requests.size();
}

void finish_kept_requests() {
  for (const Ref<Request>& request : immortal<KeptRequests>().requests) {
    if (request->awaited().kind != Awaited::Kind::send) continue;
    wait_until([&] { return request->is_complete(); }, request->awaited());
  }
}

void finish_null(Transfer& transfer, bool is_send) {
  transfer = {};
  transfer.done = true;
  transfer.is_send = is_send;
  transfer.peer = MPI_PROC_NULL;
  transfer.envelope = {0, MPI_PROC_NULL, MPI_ANY_TAG};
}

std::string describe_truncation(const Transfer& receive) {
  return fmt::format("the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
                     receive.envelope.source, receive.envelope.tag, receive.bytes,
                     receive.buffer.bytes);
}

PackedCopy::PackedCopy(const Buffer& source)
    : bytes_(std::make_unique_for_overwrite<std::byte[]>(source.bytes)), size_(source.bytes) {
  source.pack(0, bytes_.get(), size_);
}

int TransferRequest::result(MPI_Status& status) {
  status.MPI_internal[status_cancelled_word] = transfer.cancelled;
  return transfer.is_send || transfer.cancelled ? MPI_SUCCESS : receive_result(transfer, &status);
}

void TransferRequest::cancel() {
  if (transfer.peer != MPI_PROC_NULL) mpi::cancel(transfer);
}

}  // namespace roster::mpi
