// The sender's side of the protocols in protocol.hpp.
#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {
namespace {

// The first batched sends in a row to one peer go at once; only a burst is worth holding back.
constexpr unsigned sends_before_burst = 2;
constexpr std::size_t largest_batched = 16 << 10;

struct Burst {
  int peer = -1;
  unsigned length = 0;
  bool is_held = false;
} burst;

bool joins_burst(const Transfer& send) {
  if (send.mode != SendMode::batched || send.bytes > largest_batched) return false;
  burst.length = std::exchange(burst.peer, send.peer) == send.peer ? burst.length + 1 : 0;
  burst.is_held |= burst.length >= sends_before_burst;
  return burst.length >= sends_before_burst;
}

void finish_send(Transfer& send) {
  send.step = Step::finished;
  send.done = !send.cancelling;
}

void withdraw_window(Transfer& send) {
  if (send.window != nullptr) route_of(send.peer).transport->withdraw(send.window);
  send.window = nullptr;
}

bool is_small(const Transfer& send) {
  return send.mode != SendMode::synchronous && send.bytes < limits.eager_below;
}

// Small pieces let an idle receiver start early. In an exchange, it is busy sending.
std::size_t next_piece(const Transfer& send, const transport::Transport& transport) {
  return std::min(
      send.limit - send.moved,
      transport.packet_size(has_posted_receives() ? transport::largest_packet : send.limit));
}

template <typename Transport>
bool put_packet(Transport& transport, int rank, const transport::Header& header,
                const Buffer& buffer, std::size_t offset, bool more) {
  if (buffer.is_contiguous()) [[likely]] {
    return transport.send(rank, header, buffer.data + offset, more);
  }
  std::byte* const room = transport.reserve(rank, header.size);
  if (room == nullptr) return false;
  buffer.pack(offset, room, header.size, transport.reader_of(rank));
  transport.commit(rank, header, more);
  return true;
}

bool put_eager(Transfer& send, Peer& peer, Route& route) {
  send.moved = 0;
  send.limit = send.bytes;
  const std::size_t size = next_piece(send, *route.transport);
  const auto header = make_header(Packet::eager, label_of(send.envelope), size, send.bytes);
  if (!put_packet(*route.transport, send.peer, header, send.buffer, 0, joins_burst(send))) {
    return false;
  }
  peer.credit -= charge_for(send.bytes);
  route.eager.add(send.bytes);
  route.packets.add(size);
  send.partner = 0;
  send.moved = size;
  send.step = size == send.bytes ? Step::draining : Step::streaming;
  return true;
}

bool put_offer(Transfer& send, transport::Transport& transport) {
  std::byte* const room = transport.reserve(send.peer, sizeof(Offer));
  if (room == nullptr) return false;
  Offer offer{.sender = address_of(send), .bytes = send.bytes, .lacked_credit = is_small(send)};
  if (send.bytes >= limits.bulk_from && send.buffer.is_contiguous()) {
    send.window = transport.expose(send.peer, send.buffer.data, send.bytes, offer.key);
    offer.has_key = send.window != nullptr;
  }
  std::memcpy(room, &offer, sizeof offer);
  transport.commit(send.peer, make_header(Packet::offer, label_of(send.envelope), sizeof offer),
                   false);
  send.step = Step::offered;
  return true;
}

bool put_data(Transfer& send, Route& route) {
  transport::Transport& transport = *route.transport;
  const std::size_t size = next_piece(send, transport);
  const auto header = make_header(Packet::data, {send.partner}, size);
  if (!put_packet(transport, send.peer, header, send.buffer, send.moved, false)) return false;
  route.packets.add(size);
  send.moved += size;
  if (send.moved == send.limit) send.step = Step::draining;
  return true;
}

// Not done before: the program may stop calling MPI once its send has returned.
bool finish_drained(int rank, Route& route) {
  List<Transfer>& draining = peers[rank].draining;
  if (draining.empty() || !route.transport->is_drained(rank)) return false;
  while (Transfer* const send = draining.front()) {
    send->unlink();
    finish_send(*send);
  }
  return true;
}

// Takes the first send in an outbox one packet further. False if it has to wait.
bool advance_send(Transfer& send, Peer& peer, Route& route) {
  if (send.step == Step::queued) {
    const bool is_eager = is_small(send) && peer.credit >= charge_for(send.bytes);
    if (!(is_eager ? put_eager(send, peer, route) : put_offer(send, *route.transport)))
      return false;
    send.sequence = ++peer.sent;
  } else if (!put_data(send, route)) {
    return false;
  }
  if (send.step != Step::streaming) send.unlink();
  if (send.step == Step::draining) peer.draining.push_back(send);
  return true;
}

void enqueue(Transfer& send) {
  Peer& peer = peers[send.peer];
  const bool is_first = peer.outbox.empty();
  peer.outbox.push_back(send);
  if (is_first) push_outbox(send.peer);
  if (peer.has_sends()) note_backlog(send.peer);
}

void start_self_send(Transfer& send) {
  send.sequence = ++peers[send.peer].sent;
  send.step = Step::offered;
  if (send_to_self(send, is_small(send))) {
    route_of(send.peer).eager.add(send.bytes);
    finish_send(send);
  }
  wake_threads();
}

}  // namespace

bool try_send(int rank, const Envelope& envelope, const Buffer& buffer) try {
  Peer& peer = peers[rank];
  const std::size_t charge = charge_for(buffer.bytes);
  if (!peer.by_shm || peer.is_backlogged || buffer.bytes >= limits.eager_below ||
      buffer.bytes > wiring.shm->whole_packet_bytes() || peer.credit < charge) {
    return false;
  }
  const auto header = make_header(Packet::eager, label_of(envelope), buffer.bytes, buffer.bytes);
  if (!put_packet(*wiring.shm, rank, header, buffer, 0, false)) return false;
  peer.credit -= charge;
  ++peer.sent;
  peer.route->eager.add(buffer.bytes);
  peer.route->packets.add(buffer.bytes);
  return true;
} catch (const std::exception&) {
  end_job_on_failure();
}

void start_send(Transfer& send, int peer, const Envelope& envelope, const Buffer& buffer,
                SendMode mode) try {
  send.done = mode != SendMode::synchronous && try_send(peer, envelope, buffer);
  send.cancelled = false;
  send.cancelling = false;
  send.is_send = true;
  send.peer = peer;
  send.envelope = envelope;
  send.buffer = buffer;
  send.bytes = buffer.bytes;
  send.mode = mode;
  send.window = nullptr;
  send.sequence = peers[peer].sent;
  send.step = send.done ? Step::finished : Step::queued;
  if (send.done) return;
  peer == job.rank ? start_self_send(send) : enqueue(send);
} catch (const std::exception&) {
  end_job_on_failure();
}

void flush_sends() try {
  burst.peer = -1;
  if (!burst.is_held) return;
  burst.is_held = false;
  for (transport::Transport* network : wiring.networks) network->flush();
} catch (const std::exception&) {
  end_job_on_failure();
}

bool push_outbox(int rank) {
  // A ring that is emptied as fast as it is filled must not keep this rank from its own input.
  constexpr int most_packets = 64;
  Peer& peer = peers[rank];
  Route& route = route_of(rank);
  const bool has_finished = finish_drained(rank, route);
  int packets = 0;
  while (packets < most_packets && !peer.outbox.empty() &&
         advance_send(*peer.outbox.front(), peer, route)) {
    ++packets;
    finish_drained(rank, route);
  }
  if (packets == most_packets) wake_threads();
  return has_finished || packets > 0;
}

void on_clear(Transfer& send, std::uint64_t receiver, std::size_t bytes) {
  withdraw_window(send);
  route_of(send.peer).rendezvous.add(send.bytes);
  send.partner = receiver;
  send.moved = 0;
  send.limit = bytes;
  send.step = Step::streaming;
  enqueue(send);
}

void on_fetched(Transfer& send) {
  Route& route = route_of(send.peer);
  (send.window != nullptr ? route.bulk : route.rendezvous).add(send.bytes);
  withdraw_window(send);
  finish_send(send);
}

void cancel_send(Transfer& send) {
  if (send.cancelling || send.cancelled) return;
  if (send.step == Step::queued) {
    send.unlink();
    return on_cancel_answer(send, true);
  }
  if (send.peer == job.rank) {
    return on_cancel_answer(send, drop_arrival(send.envelope, send.peer, send.sequence));
  }
  if (send.step == Step::streaming) return;  // too late to stop, and the rest would be stranded
  send.cancelling = true;
  send.done = false;
  send_control(send.peer, {make_header(Packet::cancel, label_of(send.envelope), sizeof(Words)),
                           {address_of(send), send.sequence}});
}

void on_cancel_answer(Transfer& send, bool is_gone) {
  send.cancelling = false;
  send.cancelled = is_gone;
  if (is_gone) withdraw_window(send);
  // A send that is still draining finishes there.
  if ((is_gone && send.step != Step::draining) || send.step == Step::finished) finish_send(send);
}

}  // namespace roster::mpi
