// The sends, in every mode: blocking, nonblocking and persistent.
#include "mpi/api/guard.hpp"
#include "mpi/p2p/buffered.hpp"
#include "mpi/p2p/message.hpp"

namespace roster::mpi {
namespace {

struct SendArguments {
  const void* data;
  MPI_Count count;
  MPI_Datatype type;
  int destination;
  int tag;
  MPI_Comm comm;

  Address address() const { return Address::to(communicator(comm), destination, tag); }
  Buffer buffer() const { return Buffer::checked(data, count, type); }
};

class PersistentSend final : public TransferRequest {
 public:
  PersistentSend(const Address& to, const Buffer& buffer, SendMode mode)
      : TransferRequest(&to.comm, buffer, true), to_(to), buffer_(buffer), mode_(mode) {}

  void start() override { start_send(transfer, to_, buffer_, mode_); }

 private:
  Address to_;
  Buffer buffer_;
  SendMode mode_;
};

// Complete as soon as it has started; it keeps the buffered copy's send only to cancel it.
class BufferedRequest final : public Request {
 public:
  BufferedRequest(const Address& to, const Buffer& buffer, bool is_persistent)
      : Request(&to.comm, is_persistent), to_(to), buffer_(buffer), layout_(buffer.layout) {
    if (!is_persistent) start();
  }

  void start() override { send_ = send_buffered(to_, buffer_); }
  bool is_complete() override { return !send_ || !send_->transfer.cancelling; }
  int result(MPI_Status& status) override { return send_ ? send_->result(status) : MPI_SUCCESS; }

  void cancel() override {
    if (!send_) return;
    send_->cancel();
    keep_until_complete(send_.get());
  }

 private:
  Address to_;
  Buffer buffer_;
  Ref<Datatype> layout_;
  Ref<BufferedSend> send_;
};

[[gnu::always_inline]] inline int send_now(const char* call, const SendArguments& arguments,
                                           SendMode mode = SendMode::standard) {
  return guarded(call, arguments.comm, [&] {
    const Address to = arguments.address();
    const Buffer buffer = arguments.buffer();
    if (to.is_null() || (mode == SendMode::standard && try_send(to.peer, to.envelope, buffer))) {
      return;
    }
    Transfer send;
    start_send(send, to, buffer, mode);
    wait(send);
  });
}

int send_later(const char* call, const SendArguments& arguments, MPI_Request* handle,
               SendMode mode = SendMode::batched) {
  return guarded(call, arguments.comm, [&] {
    const Address to = arguments.address();
    const Buffer buffer = arguments.buffer();
    MPI_Request& result = required(handle, "request");
    const auto request = make<ImmediateRequest>(&to.comm, buffer);
    result = give_handle<Request>(*request);
    start_send(request->transfer, to, buffer, mode);
  });
}

int prepare_send(const char* call, const SendArguments& arguments, MPI_Request* handle,
                 SendMode mode = SendMode::batched) {
  return guarded(call, arguments.comm, [&] {
    const Address to = arguments.address();
    MPI_Request& result = required(handle, "request");
    result = give_handle<Request>(*make<PersistentSend>(to, arguments.buffer(), mode));
  });
}

int buffer_now(const char* call, const SendArguments& arguments) {
  return guarded(call, arguments.comm, [&] {
    const Address to = arguments.address();
    send_buffered(to, arguments.buffer());
  });
}

int buffer_by_request(const char* call, const SendArguments& arguments, MPI_Request* handle,
                      bool persistent) {
  return guarded(call, arguments.comm, [&] {
    const Address to = arguments.address();
    MPI_Request& result = required(handle, "request");
    result = give_handle<Request>(*make<BufferedRequest>(to, arguments.buffer(), persistent));
  });
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Send(const void* data, int count, MPI_Datatype type, int destination, int tag,
             MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Send_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Rsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Rsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Ssend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm}, SendMode::synchronous);
}

int MPI_Ssend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm) {
  return send_now(__func__, {data, count, type, destination, tag, comm}, SendMode::synchronous);
}

int MPI_Bsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm) {
  return buffer_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Bsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm) {
  return buffer_now(__func__, {data, count, type, destination, tag, comm});
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Isend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Irsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Irsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Issend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request,
                    SendMode::synchronous);
}

int MPI_Issend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request) {
  return send_later(__func__, {data, count, type, destination, tag, comm}, request,
                    SendMode::synchronous);
}

int MPI_Ibsend(const void* data, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request* request) {
  return buffer_by_request(__func__, {data, count, type, destination, tag, comm}, request, false);
}

int MPI_Ibsend_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                 MPI_Comm comm, MPI_Request* request) {
  return buffer_by_request(__func__, {data, count, type, destination, tag, comm}, request, false);
}

int MPI_Send_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                  MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Send_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                    MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Rsend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Rsend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request);
}

int MPI_Ssend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request,
                      SendMode::synchronous);
}

int MPI_Ssend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request) {
  return prepare_send(__func__, {data, count, type, destination, tag, comm}, request,
                      SendMode::synchronous);
}

int MPI_Bsend_init(const void* data, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request* request) {
  return buffer_by_request(__func__, {data, count, type, destination, tag, comm}, request, true);
}

int MPI_Bsend_init_c(const void* data, MPI_Count count, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request* request) {
  return buffer_by_request(__func__, {data, count, type, destination, tag, comm}, request, true);
}
