#include "mpi/p2p/buffered.hpp"

#include <vector>

#include "mpi/immortal.hpp"

namespace roster::mpi {
namespace {

struct SendBuffers {
  std::shared_ptr<void> of_process;
  // Holds those of freed communicators too, whose messages must still leave.
  std::vector<std::shared_ptr<SendBuffer>> attached;
};

std::shared_ptr<void>& buffer_slot(Communicator* comm) {
  return comm != nullptr ? comm->send_buffer : immortal<SendBuffers>().of_process;
}

MPI_Count room_for(std::size_t bytes) { return static_cast<MPI_Count>(bytes) + MPI_BSEND_OVERHEAD; }

class FlushRequest final : public Request {
 public:
  FlushRequest(Communicator* owner, std::deque<Ref<BufferedSend>> sends)
      : Request(owner, false), sends_(std::move(sends)) {}

  bool is_complete() override {
    while (!sends_.empty() && sends_.front()->is_complete()) sends_.pop_front();
    return sends_.empty();
  }

  Awaited awaited() const override {
    return sends_.empty() ? Awaited() : sends_.front()->awaited();
  }

 private:
  std::deque<Ref<BufferedSend>> sends_;
};

}  // namespace

BufferedSend::BufferedSend(const Address& to, const Buffer& buffer)
    : TransferRequest(nullptr, {}), copy_(buffer) {
  start_send(transfer, to, copy_.buffer(), SendMode::standard);
}

bool SendBuffer::has_room(std::size_t bytes) const {
  return address == MPI_BUFFER_AUTOMATIC || used_ + room_for(bytes) <= size;
}

bool SendBuffer::release(BufferedSend& send) {
  if (!send.is_complete()) return false;
  send.drop_copy();
  used_ -= room_for(send.transfer.bytes);
  return true;
}

Ref<BufferedSend> SendBuffer::send(const Address& to, const Buffer& buffer) {
  if (!pending_.empty() && !pending_.front()->is_complete()) progress();
  while (!pending_.empty() && release(*pending_.front())) pending_.pop_front();
  // Before giving up, the sends that can finish with no help from their receivers get to.
  while (!has_room(buffer.bytes)) {
    const bool has_moved = progress();
    std::erase_if(pending_, [&](const Ref<BufferedSend>& send) { return release(*send); });
    if (has_moved || has_room(buffer.bytes)) continue;
    raise(MPI_ERR_BUFFER,
          "a message of {} bytes needs {} in the attached buffer, of whose {} bytes {} are in use",
          buffer.bytes, room_for(buffer.bytes), size, used_);
  }
  pending_.push_back(make<BufferedSend>(to, buffer));
  used_ += room_for(buffer.bytes);
  return pending_.back();
}

Ref<Request> SendBuffer::start_flush(Communicator* owner) const {
  return new FlushRequest(owner, pending_);
}

void SendBuffer::flush() {
  const Ref<Request> request = start_flush(nullptr);
  wait_until([&] { return request->is_complete(); }, request->awaited());
}

bool has_send_buffer(Communicator* comm) { return buffer_slot(comm) != nullptr; }

void attach_send_buffer(Communicator* comm, void* address, MPI_Count size) {
  if (address == MPI_BUFFER_AUTOMATIC) size = 0;
  if (non_negative(size, "buffer's size") > 0 && address == nullptr) {
    raise(MPI_ERR_BUFFER, "the buffer is a null pointer");
  }
  if (buffer_slot(comm)) raise(MPI_ERR_BUFFER, "a buffer is attached already");
  auto& attached = immortal<SendBuffers>().attached;
  std::erase_if(attached, [](const std::shared_ptr<SendBuffer>& buffer) {
    return buffer.use_count() == 1 && buffer->start_flush(nullptr)->is_complete();
  });
  buffer_slot(comm) = attached.emplace_back(std::make_shared<SendBuffer>(address, size));
}

std::shared_ptr<SendBuffer> attached_send_buffer(Communicator* comm) {
  if (!buffer_slot(comm)) raise(MPI_ERR_BUFFER, "no buffer is attached");
  return std::static_pointer_cast<SendBuffer>(buffer_slot(comm));
}

std::shared_ptr<SendBuffer> detach_send_buffer(Communicator* comm) {
  auto buffer = attached_send_buffer(comm);
  buffer_slot(comm).reset();
  buffer->flush();
  return buffer;
}

Ref<BufferedSend> send_buffered(const Address& to, const Buffer& buffer) {
  if (to.is_null()) return {};
  return attached_send_buffer(to.comm.send_buffer ? &to.comm : nullptr)->send(to, buffer);
}

void flush_all_send_buffers() {
  for (const auto& buffer : immortal<SendBuffers>().attached) buffer->flush();
}

}  // namespace roster::mpi
