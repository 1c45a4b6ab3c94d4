// A point-to-point call's arguments, checked, and the requests that are made of them.
#pragma once

#include <memory>

#include "mpi/p2p/request.hpp"
#include "mpi/p2p/status.hpp"
#include "mpi/p2p/transfer.hpp"

namespace roster::mpi {

// Where a message goes or comes from.
struct Address {
  Communicator& comm;
  int peer;  // a world rank, MPI_ANY_SOURCE or MPI_PROC_NULL
  Envelope envelope;

  bool is_null() const { return peer == MPI_PROC_NULL; }

  static Address to(Communicator& comm, int destination, int tag) {
    non_negative(tag, "tag", MPI_ERR_TAG);
    return {comm, world_rank(comm, destination), {comm.context, comm.rank, tag}};
  }

  static Address from(Communicator& comm, int source, int tag) {
    if (tag != MPI_ANY_TAG) non_negative(tag, "tag", MPI_ERR_TAG);
    return {comm,
            source == MPI_ANY_SOURCE ? source : world_rank(comm, source),
            {comm.context, source, tag}};
  }

 private:
  static int world_rank(const Communicator& comm, int rank) {
    if (rank == MPI_PROC_NULL) return rank;
    comm.check_peer(rank);
    return comm.world_rank_of(rank);
  }
};

// These take MPI_PROC_NULL too, with which a transfer is done at once.
void finish_null(Transfer& transfer, bool is_send);

inline void start_send(Transfer& send, const Address& to, const Buffer& buffer, SendMode mode) {
  to.is_null() ? finish_null(send, true) : start_send(send, to.peer, to.envelope, buffer, mode);
}

inline void start_receive(Transfer& receive, const Address& from, const Buffer& buffer) {
  from.is_null() ? finish_null(receive, false)
                 : start_receive(receive, from.peer, from.envelope, buffer);
}

std::string describe_truncation(const Transfer& receive);

// The status of a finished receive; returns its error code.
inline int receive_result(const Transfer& receive, MPI_Status* status) {
  set_status(status, receive.envelope.source, receive.envelope.tag,
             static_cast<MPI_Count>(std::min(receive.bytes, receive.buffer.bytes)));
  return receive.truncated() ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

// A message's bytes, packed into memory of their own.
class PackedCopy {
 public:
  PackedCopy() = default;
  explicit PackedCopy(const Buffer& source);
  Buffer buffer() const { return Buffer::of_bytes(bytes_.get(), size_); }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

// One send or one receive.
class TransferRequest : public Request {
 public:
  TransferRequest(Communicator* owner, const Buffer& buffer, bool is_persistent = false)
      : Request(owner, is_persistent), layout_(buffer.layout) {}

  bool is_complete() override { return transfer.done; }
  int result(MPI_Status& status) override;
  std::string describe_error() const override { return describe_truncation(transfer); }
  void cancel() override;
  Awaited awaited() const override { return awaited_of(transfer); }

  Transfer transfer;

 private:
  Ref<Datatype> layout_;
};

// The kind that nonblocking calls make by the million; its memory is recycled.
class ImmediateRequest final : public TransferRequest {
 public:
  using TransferRequest::TransferRequest;

  static void* operator new(std::size_t size) {
    return spare_ == nullptr ? ::operator new(size) : std::exchange(spare_, spare_->next);
  }
  static void operator delete(void* memory) { spare_ = new (memory) Spare{spare_}; }

 private:
  struct Spare {
    Spare* next;
  };
  static inline Spare* spare_ = nullptr;
};

}  // namespace roster::mpi
