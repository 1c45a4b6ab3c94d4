// Receives and probes, and the calls that send and receive at once.
#include "mpi/api/guard.hpp"
#include "mpi/p2p/message.hpp"

namespace roster::mpi {
namespace {

// One half of a call.
struct Side {
  const void* data;
  MPI_Count count;
  MPI_Datatype type;
  int rank;
  int tag;

  Buffer buffer() const { return Buffer::checked(data, count, type); }
};

// What an MPI_Message stands for.
class MatchedMessage final : public Object {
 public:
  using Handle = MPI_Message;
  static constexpr Kind kind = Kind::message;

  MatchedMessage(Communicator& owner, Arrival& matched)
      : Object(kind), comm(&owner), arrival(matched) {}

  const Ref<Communicator> comm;
  Arrival& arrival;
};

class PersistentReceive final : public TransferRequest {
 public:
  PersistentReceive(const Address& from, const Buffer& buffer)
      : TransferRequest(&from.comm, buffer, true), from_(from), buffer_(buffer) {}

  void start() override { start_receive(transfer, from_, buffer_); }

 private:
  Address from_;
  Buffer buffer_;
};

// Its own transfer is the receive. If `replaces`, what is sent is a copy.
class Exchange final : public TransferRequest {
 public:
  Exchange(const Address& to, const Buffer& outgoing, const Address& from, const Buffer& incoming,
           bool replaces)
      : TransferRequest(&from.comm, incoming), sent_layout_(outgoing.layout) {
    if (replaces) copy_ = PackedCopy(outgoing);
    start_send(send_, to, replaces ? copy_.buffer() : outgoing, SendMode::standard);
    start_receive(transfer, from, incoming);
  }

  bool is_complete() override { return transfer.done && send_.done; }
  void cancel() override { Request::cancel(); }  // NOLINT(bugprone-parent-virtual-call)
  Awaited awaited() const override { return awaited_of(transfer.done ? send_ : transfer); }

 private:
  Transfer send_;
  Ref<Datatype> sent_layout_;
  PackedCopy copy_;
};

[[gnu::always_inline]] inline void finish_blocking(Transfer& receive, MPI_Status* status,
                                                   MPI_Comm comm = nullptr) {
  wait(receive);
  if (receive_result(receive, status) != MPI_SUCCESS) [[unlikely]] {
    raise_on(comm, MPI_ERR_TRUNCATE, "{}", describe_truncation(receive));
  }
}

[[gnu::always_inline]] inline bool receive_directly(Address& from, const Buffer& buffer,
                                                    MPI_Status* status) {
  const auto bytes = try_receive(from.peer, from.envelope, buffer);
  if (bytes) set_status(status, from.envelope.source, from.envelope.tag, *bytes);
  return bytes.has_value();
}

[[gnu::always_inline]] inline int receive_now(const char* call, const Side& side, MPI_Comm comm,
                                              MPI_Status* status) {
  return guarded(call, comm, [&] {
    Address from = Address::from(communicator(comm), side.rank, side.tag);
    const Buffer buffer = side.buffer();
    if (receive_directly(from, buffer, status)) return;
    Transfer receive;
    start_receive(receive, from, buffer);
    finish_blocking(receive, status);
  });
}

int receive_later(const char* call, const Side& side, MPI_Comm comm, MPI_Request* handle) {
  return guarded(call, comm, [&] {
    const Address from = Address::from(communicator(comm), side.rank, side.tag);
    const Buffer buffer = side.buffer();
    MPI_Request& result = required(handle, "request");
    const auto request = make<ImmediateRequest>(&from.comm, buffer);
    result = give_handle<Request>(*request);
    start_receive(request->transfer, from, buffer);
  });
}

int prepare_receive_request(const char* call, const Side& side, MPI_Comm comm,
                            MPI_Request* handle) {
  return guarded(call, comm, [&] {
    const Address from = Address::from(communicator(comm), side.rank, side.tag);
    MPI_Request& result = required(handle, "request");
    result = give_handle<Request>(*make<PersistentReceive>(from, side.buffer()));
  });
}

int exchange_now(const char* call, const Side& out, const Side& in, MPI_Comm comm,
                 MPI_Status* status, bool replaces = false) {
  return guarded(call, comm, [&] {
    const Address to = Address::to(communicator(comm), out.rank, out.tag);
    Address from = Address::from(to.comm, in.rank, in.tag);
    const Buffer outgoing = out.buffer();
    const Buffer incoming = in.buffer();
    PackedCopy copy;
    Transfer send;
    send.done = to.is_null() || try_send(to.peer, to.envelope, outgoing);
    if (send.done && receive_directly(from, incoming, status)) return;
    if (!send.done) {
      if (replaces) copy = PackedCopy(outgoing);
      start_send(send, to, replaces ? copy.buffer() : outgoing, SendMode::standard);
    }
    Transfer receive;
    start_receive(receive, from, incoming);
    wait(receive);
    if (!send.done) wait(send);
    finish_blocking(receive, status);
  });
}

int exchange_later(const char* call, const Side& out, const Side& in, MPI_Comm comm,
                   MPI_Request* handle, bool replaces = false) {
  return guarded(call, comm, [&] {
    const Address to = Address::to(communicator(comm), out.rank, out.tag);
    const Address from = Address::from(to.comm, in.rank, in.tag);
    MPI_Request& result = required(handle, "request");
    result = give_handle<Request>(*make<Exchange>(to, out.buffer(), from, in.buffer(), replaces));
  });
}

// `found` is null for the probes that wait, and `message` for those that leave the message there.
void probe_for(const Address& from, int* found, MPI_Message* message, MPI_Status* status) {
  if (from.is_null()) {
    if (found != nullptr) *found = 1;
    if (message != nullptr) *message = MPI_MESSAGE_NO_PROC;
    return set_status(status, MPI_PROC_NULL);
  }
  const Awaited awaited{Awaited::Kind::receive, from.peer, from.envelope.tag};
  Probed probed;
  const auto has_come = [&] { return (probed = probe(from.envelope)).arrival != nullptr; };
  if (found == nullptr) {
    wait_until(has_come, awaited);
  } else if (!(*found = test_once(has_come, awaited))) {
    return;
  }
  set_status(status, probed.envelope.source, probed.envelope.tag,
             static_cast<MPI_Count>(probed.bytes));
  if (message == nullptr) return;
  *message = give_handle(*make<MatchedMessage>(from.comm, *probed.arrival));
  set_aside(*probed.arrival);
}

// The message's communicator, or null for MPI_MESSAGE_NO_PROC.
Ref<Communicator> owner_of(MPI_Message* handle) {
  if (required(handle, "message") == MPI_MESSAGE_NO_PROC) return {};
  return from_handle<MatchedMessage>(*handle).comm;
}

void start_matched(Transfer& receive, MPI_Message& handle, const Buffer& buffer) {
  if (handle == MPI_MESSAGE_NO_PROC) {
    finish_null(receive, false);
  } else {
    MatchedMessage& message = from_handle<MatchedMessage>(handle);
    start_receive(receive, message.arrival, buffer);
    message.release();
  }
  handle = MPI_MESSAGE_NULL;
}

int receive_matched_now(const char* call, const Side& side, MPI_Message* message,
                        MPI_Status* status) {
  const CallScope scope(call);
  Ref<Communicator> owner;  // outlives the error handler's call
  return guarded(call, [&] {
    owner = owner_of(message);
    Transfer receive;
    start_matched(receive, *message, side.buffer());
    finish_blocking(receive, status, owner ? handle_of(*owner) : nullptr);
  });
}

int receive_matched_later(const char* call, const Side& side, MPI_Message* message,
                          MPI_Request* handle) {
  return guarded(call, [&] {
    const Buffer buffer = side.buffer();
    MPI_Request& result = required(handle, "request");
    const auto request = make<ImmediateRequest>(owner_of(message).get(), buffer);
    result = give_handle<Request>(*request);
    start_matched(request->transfer, *message, buffer);
  });
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return guarded(__func__, comm, [&] {
    probe_for(Address::from(communicator(comm), source, tag), nullptr, nullptr, status);
  });
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  return guarded(__func__, comm, [&] {
    probe_for(Address::from(communicator(comm), source, tag), &required(found, "flag"), nullptr,
              status);
  });
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  return guarded(__func__, comm, [&] {
    probe_for(Address::from(communicator(comm), source, tag), nullptr,
              &required(message, "message"), status);
  });
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int* found, MPI_Message* message,
                MPI_Status* status) {
  return guarded(__func__, comm, [&] {
    required(message, "message") = MPI_MESSAGE_NULL;
    probe_for(Address::from(communicator(comm), source, tag), &required(found, "flag"), message,
              status);
  });
}

int MPI_Recv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status* status) {
  return receive_now(__func__, {data, count, type, source, tag}, comm, status);
}

int MPI_Recv_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Status* status) {
  return receive_now(__func__, {data, count, type, source, tag}, comm, status);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return receive_later(__func__, {data, count, type, source, tag}, comm, request);
}

int MPI_Irecv_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                MPI_Request* request) {
  return receive_later(__func__, {data, count, type, source, tag}, comm, request);
}

int MPI_Recv_init(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  return prepare_receive_request(__func__, {data, count, type, source, tag}, comm, request);
}

int MPI_Recv_init_c(void* data, MPI_Count count, MPI_Datatype type, int source, int tag,
                    MPI_Comm comm, MPI_Request* request) {
  return prepare_receive_request(__func__, {data, count, type, source, tag}, comm, request);
}

int MPI_Mrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  return receive_matched_now(__func__, {data, count, type}, message, status);
}

int MPI_Mrecv_c(void* data, MPI_Count count, MPI_Datatype type, MPI_Message* message,
                MPI_Status* status) {
  return receive_matched_now(__func__, {data, count, type}, message, status);
}

int MPI_Imrecv(void* data, int count, MPI_Datatype type, MPI_Message* message,
               MPI_Request* request) {
  return receive_matched_later(__func__, {data, count, type}, message, request);
}

int MPI_Imrecv_c(void* data, MPI_Count count, MPI_Datatype type, MPI_Message* message,
                 MPI_Request* request) {
  return receive_matched_later(__func__, {data, count, type}, message, request);
}

int MPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int destination,
                 int send_tag, void* receive, int receive_count, MPI_Datatype receive_type,
                 int source, int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return exchange_now(__func__, {send, send_count, send_type, destination, send_tag},
                      {receive, receive_count, receive_type, source, receive_tag}, comm, status);
}

int MPI_Sendrecv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, int destination,
                   int send_tag, void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                   int source, int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return exchange_now(__func__, {send, send_count, send_type, destination, send_tag},
                      {receive, receive_count, receive_type, source, receive_tag}, comm, status);
}

int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int destination, int send_tag,
                         int source, int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return exchange_now(__func__, {data, count, type, destination, send_tag},
                      {data, count, type, source, receive_tag}, comm, status, true);
}

int MPI_Sendrecv_replace_c(void* data, MPI_Count count, MPI_Datatype type, int destination,
                           int send_tag, int source, int receive_tag, MPI_Comm comm,
                           MPI_Status* status) {
  return exchange_now(__func__, {data, count, type, destination, send_tag},
                      {data, count, type, source, receive_tag}, comm, status, true);
}

int MPI_Isendrecv(const void* send, int send_count, MPI_Datatype send_type, int destination,
                  int send_tag, void* receive, int receive_count, MPI_Datatype receive_type,
                  int source, int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return exchange_later(__func__, {send, send_count, send_type, destination, send_tag},
                        {receive, receive_count, receive_type, source, receive_tag}, comm, request);
}

int MPI_Isendrecv_c(const void* send, MPI_Count send_count, MPI_Datatype send_type, int destination,
                    int send_tag, void* receive, MPI_Count receive_count, MPI_Datatype receive_type,
                    int source, int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return exchange_later(__func__, {send, send_count, send_type, destination, send_tag},
                        {receive, receive_count, receive_type, source, receive_tag}, comm, request);
}

int MPI_Isendrecv_replace(void* data, int count, MPI_Datatype type, int destination, int send_tag,
                          int source, int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return exchange_later(__func__, {data, count, type, destination, send_tag},
                        {data, count, type, source, receive_tag}, comm, request, true);
}

int MPI_Isendrecv_replace_c(void* data, MPI_Count count, MPI_Datatype type, int destination,
                            int send_tag, int source, int receive_tag, MPI_Comm comm,
                            MPI_Request* request) {
  return exchange_later(__func__, {data, count, type, destination, send_tag},
                        {data, count, type, source, receive_tag}, comm, request, true);
}
