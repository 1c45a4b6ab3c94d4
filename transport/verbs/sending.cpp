// What the verbs transport posts: packets, and the notices that it owes its peers.
#include "transport/verbs/verbs_transport.hpp"

namespace roster::transport::verbs {

void VerbsTransport::dial(int peer) {
  if (is_dialled_[peer]) return;
  is_dialled_[peer] = true;
  const Address address = Address::from_text(owner_.address_of(peer));
  try {
    connector_.dial(peer, address);
  } catch (const Error& error) {
    fail("cannot connect to {}: {}", owner_.name_of(peer), error.what());
  }
}

std::byte* VerbsTransport::reserve(int peer, std::size_t size) {
  Link* const link = links_by_peer_[peer];
  if (link != nullptr && link->is_ready) [[likely]] {
    return reserve_on(*link, size, fits_slot(size));
  }
  dial(peer);
  return nullptr;
}

std::byte* VerbsTransport::reserve_on(Link& link, std::size_t size, bool may_use_ring) {
  const Lane& lane = link.lanes[0];
  const bool is_inline = sizeof(Frame) + size <=
                         std::min<std::size_t>(lane.rail->inline_bytes(), inline_frame_.size());
  reserved_ = reinterpret_cast<Frame*>(is_inline ? inline_frame_.data() : work_.next_buffer());
  if (reserved_ == nullptr || !work_.has_room(lane)) return nullptr;
  reserved_slot_ = may_use_ring ? link.claim_slot() : 0;
  if (reserved_slot_ == 0 && !link.has_credit()) {
    credit_desk_.note_starved(link);
    return nullptr;
  }
  return reserved_->payload();
}

// Nothing is held back for `more`: no timer would send it if the program went on to compute.
void VerbsTransport::commit(int peer, const Header& header, bool /*more*/) {
  Link& link = *links_by_peer_[peer];
  Frame& frame = *reserved_;
  frame = {.sequence = link.out.sequence++,
           .source = owner_.rank,
           .granted = link.in.granted_told = link.in.granted,
           .ring_taken = link.in.ring_taken_told = link.in.ring_taken,
           .header = header};
  ibv_send_wr request{.opcode = IBV_WR_SEND};
  if (reserved_slot_ != 0) {
    frame.checksum = checksum_of(&frame, frame.bytes());
    request = remote_request(IBV_WR_RDMA_WRITE, reserved_slot_, link.out.ring_key);
    counts_.ring_writes.add(header.size);
  } else {
    ++link.out.spent;
    counts_.sends.add(header.size);
  }
  if (static_cast<void*>(&frame) == inline_frame_.data()) {
    const auto size = static_cast<std::uint32_t>(frame.bytes());
    return work_.post(link, request, {reinterpret_cast<std::uintptr_t>(&frame), size});
  }
  Operation operation{&link, link.lanes.data()};
  const ibv_sge part = work_.take_buffer(frame.bytes(), operation);
  work_.post_signalled(request, part, std::move(operation));
  counts_.staged.add(header.size);
}

// A recall that cannot be met now is dropped: it comes again if the need lasts.
void VerbsTransport::release_credit(Link& link) {
  if (!link.is_ready || link.out.starved_at || !link.has_credit()) return;
  if (reserve_on(link, 0, false) == nullptr) return;
  const std::uint32_t others = link.out.granted - link.out.spent - 1;
  link.out.spent += others;
  commit(link.peer, {.label = {others}, .kind = release_kind}, false);
}

void VerbsTransport::owe_notice(Link& link) {
  if (!std::exchange(link.owes_notice, true)) debtors_.push_back(&link);
}

void VerbsTransport::pay_debts() {
  std::erase_if(debtors_, [&](Link* link) { return pay_debt(*link); });
}

// False if some has to wait for room.
bool VerbsTransport::pay_debt(Link& link) {
  Lane& lane = link.lanes[0];
  if (!work_.has_room(lane)) return false;
  const Ring* const ring = link.in.ring;
  const bool is_open = ring != nullptr && ring->state == Ring::State::open;
  // Where it cannot go inline, the last notice may still be being read. It then arrives torn and is
  // ignored, and this one follows it.
  Notice& notice = link.mailbox().outgoing;
  notice = {.ring = is_open ? reinterpret_cast<std::uintptr_t>(ring->memory.data()) : 0,
            .ring_key = is_open ? ring->memory.remote_key() : 0,
            .ring_taken = link.in.ring_taken_told = link.in.ring_taken,
            .granted = link.in.granted_told = link.in.granted,
            .has_left = is_closing_};
  notice.checksum = checksum_of(&notice, sizeof notice);
  const auto at_peer = [&](ibv_wr_opcode opcode, std::size_t offset) {
    return remote_request(opcode, link.peer_mailbox + offset, link.peer_mailbox_key);
  };
  const ibv_send_wr write = at_peer(IBV_WR_RDMA_WRITE, offsetof(Mailbox, incoming));
  const ibv_sge part = link.memory.part(&notice, sizeof notice);
  std::exchange(link.owes_signal, false) ? work_.post_signalled(write, part, {&link, &lane})
                                         : work_.post(link, write, part);
  counts_.notices.add(sizeof notice);

  if (link.owes_look) {
    if (!work_.has_room(lane)) return false;
    // A read is carried out after the writes that were posted before it.
    std::uint32_t& claimed = link.mailbox().peer_ring_claimed;
    work_.post_signalled(at_peer(IBV_WR_RDMA_READ, offsetof(Mailbox, ring_claimed)),
                         link.memory.part(&claimed, sizeof claimed),
                         {.link = &link, .lane = &lane, .is_look = true});
    counts_.notices.add(sizeof claimed);
  }
  link.owes_look = link.owes_notice = false;
  return true;
}

}  // namespace roster::transport::verbs
