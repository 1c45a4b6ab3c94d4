// The sender's side of the protocols in packets.hpp.
#include "mpi/p2p/protocol.hpp"

namespace roster::mpi {
namespace {

// The first batched sends in a row to one peer go at once; only a burst is worth holding back.
constexpr unsigned sends_before_burst = 2;
constexpr std::size_t largest_batched = 16 << 10;

bool joins_burst(const Transfer& send) {
  if (send.mode != SendMode::batched || send.bytes > largest_batched) return false;
  auto& burst = point_to_point().burst;
  burst.length = std::exchange(burst.peer, send.peer) == send.peer ? burst.length + 1 : 0;
  burst.is_held |= burst.length >= sends_before_burst;
  return burst.length >= sends_before_burst;
}

// A retained copy ends here.
void finish_send(Peer& peer, Transfer& send) {
  if (send.is_retained_copy) [[unlikely]] {
    point_to_point().flow.release(peer.credit, send.bytes);
    peer.retained.erase(std::uint64_t{send.sequence});
    return;
  }
  send.step = Step::finished;
  if (!send.cancelling) mark_done(send);
}

void withdraw_buffer(Transfer& send) {
  if (send.exposure != nullptr) send.peer->transport().withdraw(send.exposure);
  send.exposure = nullptr;
}

bool is_small(const Transfer& send) {
  return send.mode != SendMode::synchronous && send.bytes < point_to_point().eager_below;
}

// Small pieces let an idle receiver start early. In an exchange, it is busy sending.
std::size_t next_piece(const Transfer& send, const transport::Transport& transport) {
  const bool is_exchange = !point_to_point().posted.empty();
  return std::min(send.limit - send.moved,
                  transport.packet_size(is_exchange ? transport::largest_packet : send.limit));
}

template <typename Transport>
bool put_packet(Transport& transport, int peer, const transport::Header& header,
                const Buffer& buffer, std::size_t offset, bool more) {
  if (buffer.is_contiguous()) [[likely]] {
    return transport.send(peer, header, buffer.data + offset, more);
  }
  std::byte* const room = transport.reserve(peer, header.size);
  if (room == nullptr) return false;
  buffer.pack_for_peer(offset, room, header.size, transport.shares_room());
  transport.commit(peer, header, more);
  return true;
}

void announce(Peer& peer, Transfer& send) {
  send.step = Step::announced;
  peer.announced.emplace(send.sequence, &send);
}

// Null unless a send with that number awaits CTS or FIN.
Transfer* take_announced(Peer& peer, std::uint64_t sequence) {
  const auto entry = peer.announced.extract(sequence);
  return entry ? entry.mapped() : nullptr;
}

void retain_copy(Peer& peer, const Transfer& send) {
  point_to_point().flow.retain(peer.credit, send.bytes);
  RetainedCopy& copy = peer.retained[send.sequence];
  copy.data = PackedCopy(send.buffer);
  copy.send = send;
  copy.send.buffer = copy.data.buffer();
  copy.send.waiter = nullptr;
  copy.send.is_retained_copy = true;
  announce(peer, copy.send);
}

bool put_eager(Peer& peer, Transfer& send, Packet type) {
  transport::Transport& transport = peer.endpoint.transport();
  send.moved = 0;
  send.limit = send.bytes;
  const std::size_t size = next_piece(send, transport);
  const auto header = make_header(type, label_of(send.envelope), size, send.bytes);
  if (!put_packet(transport, peer.endpoint.number, header, send.buffer, 0, joins_burst(send))) {
    return false;
  }
  send.sequence = ++peer.sent;
  if (type == Packet::eager) {
    peer.credit.available -= charge_for(send.bytes);
  } else {
    retain_copy(peer, send);
  }
  peer.counts().eager->add(send.bytes);
  peer.counts().packets->add(size);
  send.moved = size;
  send.step = size == send.bytes ? Step::draining : Step::streaming_eagerly;
  return true;
}

bool put_rts(Peer& peer, Transfer& send) {
  transport::Transport& transport = peer.endpoint.transport();
  const int number = peer.endpoint.number;
  std::byte* const room = transport.reserve(number, sizeof(Rts));
  if (room == nullptr) return false;
  Rts rts{.bytes = send.bytes, .lacked_credit = is_small(send)};
  if (send.bytes >= point_to_point().bulk_from && send.buffer.is_contiguous()) {
    send.exposure = transport.expose(number, send.buffer.data, send.bytes, rts.key);
    rts.has_key = send.exposure != nullptr;
  }
  std::memcpy(room, &rts, sizeof rts);
  transport.commit(number, make_header(Packet::rts, label_of(send.envelope), sizeof rts), false);
  send.sequence = ++peer.sent;
  announce(peer, send);
  return true;
}

bool put_first_packet(Peer& peer, Transfer& send) {
  if (!is_small(send)) return put_rts(peer, send);
  if (peer.credit.available >= charge_for(send.bytes)) return put_eager(peer, send, Packet::eager);
  if (!point_to_point().flow.may_retain(peer.credit, send.bytes)) return put_rts(peer, send);
  return put_eager(peer, send, Packet::speculative);
}

bool put_data(Peer& peer, Transfer& send) {
  transport::Transport& transport = peer.endpoint.transport();
  const std::size_t size = next_piece(send, transport);
  const auto header =
      make_header(Packet::data, {send.step == Step::streaming ? send.sequence : 0}, size);
  if (!put_packet(transport, peer.endpoint.number, header, send.buffer, send.moved, false)) {
    return false;
  }
  peer.counts().packets->add(size);
  send.moved += size;
  if (send.moved == send.limit) send.step = Step::draining;
  return true;
}

// Not done before: the program may stop calling MPI once its send has returned.
bool finish_drained(Peer& peer) {
  if (peer.draining.empty() || !peer.endpoint.transport().is_drained(peer.endpoint.number)) {
    return false;
  }
  while (Transfer* const send = peer.draining.front()) {
    send->unlink();
    finish_send(peer, *send);
  }
  return true;
}

bool is_streaming(const Transfer& send) {
  return send.step == Step::streaming || send.step == Step::streaming_eagerly;
}

// Takes the first send in an outbox one packet further. False if it has to wait.
bool advance_send(Peer& peer, Transfer& send) {
  if (!(send.step == Step::queued ? put_first_packet(peer, send) : put_data(peer, send))) {
    return false;
  }
  if (!is_streaming(send)) send.unlink();
  if (send.step == Step::draining) peer.draining.push_back(send);
  return true;
}

// True if anything went.
bool push_outbox(Peer& peer) {
  // A ring that is emptied as fast as it is filled must not keep this rank from its own input.
  constexpr int most_packets = 64;
  const bool has_finished = finish_drained(peer);
  int packets = 0;
  while (packets < most_packets && !peer.outbox.empty() &&
         advance_send(peer, *peer.outbox.front())) {
    ++packets;
    finish_drained(peer);
  }
  if (packets == most_packets) wake_threads();
  return has_finished || packets > 0;
}

void enqueue(Peer& peer, Transfer& send) {
  const bool is_first = peer.outbox.empty();
  peer.outbox.push_back(send);
  if (is_first) push_outbox(peer);
  if (peer.has_sends()) instance->backlog.add(peer);
}

void start_send_to_self(Peer& self, Transfer& send) {
  send.sequence = ++self.sent;
  if (deliver_to_self(self, send, is_small(send))) {
    self.counts().eager->add(send.bytes);
    finish_send(self, send);
  } else {
    announce(self, send);
  }
  wake_threads();
}

void finish_announced(Peer& peer, Transfer& send) {
  if (!send.is_retained_copy) {
    (send.exposure != nullptr ? peer.counts().bulk : peer.counts().rendezvous)->add(send.bytes);
  }
  withdraw_buffer(send);
  finish_send(peer, send);
}

void finish_cancelling(Peer& peer, Transfer& send, bool is_gone) {
  send.cancelling = false;
  send.cancelled = is_gone;
  // No CTS or FIN will come for a message that is gone, be it for this send or for its copy.
  if (Transfer* const stranded = is_gone ? take_announced(peer, send.sequence) : nullptr) {
    withdraw_buffer(*stranded);
    finish_send(peer, *stranded);
  }
  if (send.step == Step::finished) mark_done(send);
}

}  // namespace

bool Peer::advance() {
  const bool has_moved = push_outbox(*this);
  if (!has_sends()) instance->backlog.remove(*this);
  return has_moved;
}

bool try_send(Endpoint& to, const Envelope& envelope, const Buffer& buffer) try {
  Peer* const peer = known_peer(to);
  const std::size_t bytes = buffer.bytes;
  if (peer == nullptr || bytes >= peer->direct_below || peer->is_queued() ||
      peer->credit.available < charge_for(bytes)) {
    return false;
  }
  const auto header = make_header(Packet::eager, label_of(envelope), bytes, bytes);
  if (!put_packet(*instance->transports.shm, to.number, header, buffer, 0, false)) return false;
  peer->credit.available -= charge_for(bytes);
  ++peer->sent;
  to.bytes_sent += bytes;
  const SendCounts& counts = point_to_point().shm_counts;
  counts.eager->add(bytes);
  counts.packets->add(bytes);
  return true;
} catch (const std::exception&) {
  end_job_on_failure();
}

void start_send(Transfer& send, Endpoint& to, const Envelope& envelope, const Buffer& buffer,
                SendMode mode) try {
  Peer& peer = peer_of(to);
  send.done = mode != SendMode::synchronous && try_send(to, envelope, buffer);
  send.cancelled = false;
  send.is_send = true;
  send.peer = &to;
  send.envelope = envelope;
  send.buffer = buffer;
  send.bytes = buffer.bytes;
  send.waiter = nullptr;
  send.step = send.done ? Step::finished : Step::queued;
  send.cancelling = false;
  send.is_retained_copy = false;
  send.mode = mode;
  send.sequence = peer.sent;
  send.exposure = nullptr;
  if (send.done) return;
  to.bytes_sent += send.bytes;
  if (peer.is_self) return start_send_to_self(peer, send);
  // A program that only sends never waits, and so would not see the credit that has come.
  if (peer.credit.available < charge_for(send.bytes) && peer.sent > 0 && is_small(send)) {
    poll_transports();
  }
  enqueue(peer, send);
} catch (const std::exception&) {
  end_job_on_failure();
}

void flush_sends() try {
  auto& burst = point_to_point().burst;
  burst.peer = nullptr;
  if (!burst.is_held) return;
  burst.is_held = false;
  for (const auto& network : instance->transports.networks) network->flush();
} catch (const std::exception&) {
  end_job_on_failure();
}

bool on_cts(Endpoint& from, const transport::Header& header, const std::byte* /*payload*/) {
  Peer& peer = peer_of(from);
  const auto [sequence, bytes] = header.label;
  Transfer* const send = take_announced(peer, sequence);
  if (send == nullptr || bytes == 0 || bytes > send->bytes) refuse_packet(from, header);
  withdraw_buffer(*send);
  if (send->is_retained_copy) peer.counts().eager->take_back(send->bytes);
  peer.counts().rendezvous->add(send->bytes);
  send->moved = 0;
  send->limit = bytes;
  send->step = Step::streaming;
  enqueue(peer, *send);
  return true;
}

bool on_fin(Endpoint& from, const transport::Header& header, const std::byte* /*payload*/) {
  Peer& peer = peer_of(from);
  Transfer* const send = take_announced(peer, header.label[0]);
  if (send == nullptr) refuse_packet(from, header);
  finish_announced(peer, *send);
  return true;
}

bool on_credit(Endpoint& from, const transport::Header& header, const std::byte* /*payload*/) {
  PeerCredit& credit = peer_of(from).credit;
  credit.available += header.label[0];
  credit.window = header.label[1];
  return true;
}

bool on_cancel_ack(Endpoint& from, const transport::Header& header, const std::byte* /*payload*/) {
  Peer& peer = peer_of(from);
  const auto entry = peer.cancelling.extract(header.label[0]);
  if (!entry) refuse_packet(from, header);
  finish_cancelling(peer, *entry.mapped(), header.extra != 0);
  return true;
}

void fetch_from_self(Transfer& receive) {
  Peer& self = peer_of(*receive.peer);
  Transfer& send = *take_announced(self, receive.sequence);
  copy(receive.buffer, send.buffer);
  finish_announced(self, send);
}

void cancel_send(Transfer& send) {
  if (send.cancelling || send.cancelled) return;
  Peer& peer = peer_of(*send.peer);
  if (send.step == Step::queued) {
    send.unlink();
    send.cancelled = true;
    return finish_send(peer, send);
  }
  if (peer.is_self) {
    return finish_cancelling(peer, send, drop_unexpected(peer, send.envelope, send.sequence));
  }
  if (is_streaming(send)) return;  // too late to stop, and the rest would be stranded
  send.cancelling = true;
  send.done = false;
  peer.cancelling.emplace(send.sequence, &send);
  send.peer->send_control(
      make_header(Packet::cancel, label_of(send.envelope), sizeof send.sequence), send.sequence);
}

}  // namespace roster::mpi
