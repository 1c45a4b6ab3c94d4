// Buffered sends. An attached buffer only sets how much may be pending: the copies live on the
// heap, so no pattern of messages can fragment it, and its own pages are never touched.
#pragma once

#include <deque>
#include <memory>

#include "mpi/p2p/message.hpp"

namespace roster::mpi {

class BufferedSend final : public TransferRequest {
 public:
  BufferedSend(const Address& to, const Buffer& buffer);

  void drop_copy() { copy_ = {}; }

 private:
  PackedCopy copy_;
};

class SendBuffer {
 public:
  SendBuffer(void* start, MPI_Count bytes) : address(start), size(bytes) {}

  // Raises if there is no room.
  Ref<BufferedSend> send(const Address& to, const Buffer& buffer);

  // Complete when the messages now in the buffer have left.
  Ref<Request> start_flush(Communicator* owner) const;
  void flush();

  void* const address;  // may be MPI_BUFFER_AUTOMATIC
  const MPI_Count size;

 private:
  bool has_room(std::size_t bytes) const;
  bool release(BufferedSend& send);

  std::deque<Ref<BufferedSend>> pending_;
  MPI_Count used_ = 0;
};

// `comm` is null for the process's buffer. The last three raise if there is one already, or none.
bool has_send_buffer(Communicator* comm);
void attach_send_buffer(Communicator* comm, void* address, MPI_Count size);
std::shared_ptr<SendBuffer> attached_send_buffer(Communicator* comm);
std::shared_ptr<SendBuffer> detach_send_buffer(Communicator* comm);

// Uses the communicator's buffer if it has one. Null for MPI_PROC_NULL.
Ref<BufferedSend> send_buffered(const Address& to, const Buffer& buffer);

void flush_all_send_buffers();

}  // namespace roster::mpi
