#include "transport/verbs/rings.hpp"

#include <algorithm>

#include "transport/verbs/barriers.hpp"

namespace roster::transport::verbs {
namespace {

constexpr std::uint32_t busy_streak = 16;
// Taking another's ring costs a registration, so it takes a longer streak.
constexpr std::uint32_t eviction_streak = 256;

}  // namespace

Frame* Rings::peek(const Link& link) {
  std::byte* const slot =
      link.in.ring->memory.data() + link.in.ring_taken % ring_slots * slot_bytes;
  auto* const frame = reinterpret_cast<Frame*>(slot);
  const std::uint64_t checksum = std::atomic_ref(frame->checksum).load(std::memory_order_relaxed);
  if (checksum == 0) return nullptr;
  order_device_loads();
  const Frame head = *frame;
  if (head.sequence != link.in.sequence || !fits_slot(head.header.size) ||
      checksum != checksum_of(frame, head.bytes())) {
    return nullptr;
  }
  order_device_loads();
  return frame;
}

// Posting whatever tells the sender of the free slot orders this store before its next write.
void Rings::take(Link& link, Frame& frame) {
  frame.checksum = 0;
  if (++link.in.ring_taken - link.in.ring_taken_told >= ring_slots / 2) announce_(link);
}

void Rings::note_send(Link& link) {
  auto& in = link.in;
  if (std::exchange(in.spell, spell_) != spell_) in.streak = 0;
  if (is_sleeping_ || ++in.streak % busy_streak != 0) return;
  if (in.ring == nullptr ? !find_ring(link) : in.ring->state != Ring::State::shut) return;
  in.ring->state = Ring::State::open;
  announce_(link);
}

bool Rings::find_ring(Link& link) {
  if (rings_.size() >= most_) {
    if (link.in.streak % eviction_streak != 0) return false;
    const auto shut = std::ranges::find(rings_, Ring::State::shut, &Ring::state);
    if (shut == rings_.end()) {
      for (Ring& ring : rings_) {
        const std::uint32_t taken = ring.link->in.ring_taken;
        if (std::exchange(ring.taken_at_review, taken) == taken) close(ring);
      }
      return false;
    }
    shut->link->in.ring = nullptr;
    rings_.erase(shut);
  }
  try {
    rings_.push_back({&link, PinnedMemory(rail_, ring_bytes, IBV_ACCESS_REMOTE_WRITE)});
  } catch (const Error&) {
    return false;  // no memory may be locked just now; sends do the same work
  }
  link.in.ring = &rings_.back();
  return true;
}

void Rings::close(Ring& ring) {
  if (ring.state != Ring::State::open) return;
  ring.state = Ring::State::closing;
  ring.link->owes_look = true;
  announce_(*ring.link);
}

void Rings::note_look(Link& link) {
  if (link.mailbox().peer_ring_claimed == link.in.ring_taken) {
    link.in.ring->state = Ring::State::shut;
    return;
  }
  // A write is on its way. The next look's completion keeps this rank from sleeping through it.
  link.owes_look = true;
  announce_(link);
}

void Rings::begin_sleep() {
  is_sleeping_ = true;
  ++spell_;
  for (Ring& ring : rings_) close(ring);
}

}  // namespace roster::transport::verbs
