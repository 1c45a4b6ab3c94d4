// Rings that busy peers write their short packets into by RDMA, which spares this end a receive
// request and a completion for each. There are few, and they go to whoever is busy.
//
// A write wakes nobody, so rings are closed before sleep. This end writes a notice that says so,
// and then reads how many slots the sender has claimed; the sender claims a slot, and then reads
// the notice. So one of the two sees the other, and the ring is shut once all that was claimed is
// taken.
#pragma once

#include <list>

#include "transport/verbs/link.hpp"

namespace roster::transport::verbs {

struct Ring {
  enum class State : std::uint8_t { open, closing, shut };

  Link* link;
  PinnedMemory memory;  // registered for this one peer
  State state = State::shut;
  std::uint32_t taken_at_review = 0;
};

class Rings {
 public:
  // `announce` is called for a link whose ring has opened or begun to close, or needs a new look.
  Rings(const Rail& rail, std::size_t most, std::function<void(Link&)> announce)
      : rail_(rail), most_(most), announce_(std::move(announce)) {}

  std::list<Ring>& all() { return rings_; }

  // The link's next packet, if that is in its ring and whole. Take it once it has been used.
  static Frame* peek(const Link& link);
  void take(Link& link, Frame& frame);

  // Counts a short packet that came as a send, and opens a ring if the peer proves busy.
  void note_send(Link& link);
  // The read of the peer's claims has completed.
  void note_look(Link& link);

  void begin_sleep();
  void end_sleep() { is_sleeping_ = false; }

 private:
  bool find_ring(Link& link);
  void close(Ring& ring);

  const Rail& rail_;
  std::size_t most_;
  std::function<void(Link&)> announce_;
  std::list<Ring> rings_;
  std::uint32_t spell_ = 0;  // counts the sleeps
  bool is_sleeping_ = false;
};

}  // namespace roster::transport::verbs
