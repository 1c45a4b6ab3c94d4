#include "transport/verbs/link.hpp"

#include <algorithm>

#include "transport/secret.hpp"
#include "transport/verbs/barriers.hpp"

namespace roster::transport::verbs {

// A random PSN keeps out stray packets for an earlier queue pair of the same number.
Link::Link(int rank, const Rails& rails, ibv_srq* shared)
    : peer(rank),
      first_serial(random_number() & 0xffffff),
      memory(*rails[0], sizeof(Mailbox), IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ) {
  for (int i = 0; i < std::ssize(rails); ++i) {
    lanes.push_back({rails[i].get(), rails[i]->make_queue(i == 0 ? shared : nullptr), i});
  }
}

Terminal Link::terminal() const {
  Terminal own{.rails = static_cast<std::uint32_t>(lanes.size()),
               .first_serial = first_serial,
               .mailbox = reinterpret_cast<std::uintptr_t>(&mailbox()),
               .mailbox_key = memory.remote_key()};
  for (const Lane& lane : lanes) {
    own.ports[lane.own_rail] = lane.rail->local().port;
    own.queues[lane.own_rail] = lane.queue->qp_num;
  }
  return own;
}

void Link::connect(const Terminal& other, bool leads) {
  const Terminal own = terminal();
  const auto partners = pair_rails(std::span(own.ports).first(own.rails),
                                   std::span(other.ports).first(other.rails), leads);
  if (partners[0] != 0) fail("{} is on another fabric", describe(other.ports[0]));
  std::erase_if(lanes, [&](const Lane& lane) { return partners[lane.own_rail] < 0; });
  for (Lane& lane : lanes) {
    lane.peer_rail = partners[lane.own_rail];
    lane.largest_message = std::min(own.ports[lane.own_rail].largest_message,
                                    other.ports[lane.peer_rail].largest_message);
    lane.rail->connect(*lane.queue, first_serial, other, lane.peer_rail);
  }
  peer_mailbox = other.mailbox;
  peer_mailbox_key = other.mailbox_key;
}

std::optional<Notice> Link::read_notice() {
  order_device_loads();
  const Notice notice = mailbox().incoming;
  // Keeps the compiler from loading the fields again after they have been checked.
  order_device_loads();
  if (notice.checksum != checksum_of(&notice, sizeof notice)) return std::nullopt;
  learn(notice.granted, notice.ring_taken);
  return notice;
}

// The counts come by several ways, which may overtake each other.
void Link::learn(std::uint32_t peer_granted, std::uint32_t peer_ring_taken) {
  if (is_after(peer_granted, out.granted)) out.granted = peer_granted;
  if (is_after(peer_ring_taken, out.ring_taken)) out.ring_taken = peer_ring_taken;
}

bool Link::has_credit() {
  if (out.granted == out.spent) read_notice();
  return out.granted != out.spent;
}

std::uint64_t Link::claim_slot() {
  if (std::atomic_ref(mailbox().incoming.ring).load(std::memory_order_relaxed) == 0) return 0;
  mailbox().ring_claimed.store(out.ring_sent + 1, std::memory_order_relaxed);
  // Either this end sees that the ring has been closed, or the peer sees the claim.
  order_device_stores_and_loads();
  const auto notice = read_notice();
  if (!notice || notice->ring == 0 || out.ring_sent - out.ring_taken == ring_slots) {
    mailbox().ring_claimed.store(out.ring_sent, std::memory_order_relaxed);
    return 0;
  }
  out.ring_key = notice->ring_key;
  return notice->ring + out.ring_sent++ % ring_slots * slot_bytes;
}

}  // namespace roster::transport::verbs
