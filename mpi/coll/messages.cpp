#include "mpi/coll/messages.hpp"

#include "mpi/runtime/job.hpp"

namespace roster::mpi {

// Envelopes carry world ranks, which mean the same in all parts of a team.
Messages& Messages::send(int peer, const Buffer& data) {
  const Envelope envelope{channel_.context, job.rank, channel_.tag()};
  if (!try_send(peers_[peer], envelope, data)) {
    start_send(next_transfer(), peers_[peer], envelope, data);
  }
  return *this;
}

Messages& Messages::receive(int peer, const Buffer& data) {
  const Envelope envelope{channel_.context, peers_[peer], channel_.tag()};
  start_receive(next_transfer(), peers_[peer], envelope, data);
  return *this;
}

bool Messages::poll() {
  for (; finished_ < started_; ++finished_) {
    const Transfer& transfer = transfers_.as<Transfer>()[finished_];
    if (!transfer.done) return false;
    if (!transfer.is_send && transfer.truncated()) {
      channel_.note_mismatch(transfer.peer, transfer.bytes, transfer.buffer.bytes);
    }
  }
  started_ = finished_ = 0;
  return true;
}

}  // namespace roster::mpi
