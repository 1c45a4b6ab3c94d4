// The receiver's side of the protocols in packets.hpp.
#include "mpi/object/call.hpp"
#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/events.hpp"

namespace roster::mpi {
namespace {

using Funding = UnexpectedMessage::Funding;

// A program whose every receive takes the short cut must still serve its other peers.
constexpr unsigned short_cuts_per_progress = 64;
// How long the short cut may watch one peer before it looks at anything else.
constexpr std::uint32_t most_short_cut_spins = 48;

template <typename Value>
Value read_as(const std::byte* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename Value>
Value payload_as(const Endpoint& from, const transport::Header& header, const std::byte* payload) {
  if (header.size != sizeof(Value)) refuse_packet(from, header);
  return read_as<Value>(payload);
}

// For a message that may be kept, where a wildcard would confuse the index.
Envelope checked_envelope(const Endpoint& from, const transport::Header& header) {
  const auto envelope = std::bit_cast<Envelope>(header.label);
  if (envelope.source < 0 || envelope.tag < 0) refuse_packet(from, header);
  return envelope;
}

[[gnu::noinline]] void send_credit(Peer& peer, std::size_t amount) {
  peer.endpoint.send_control(make_header(Packet::credit, {amount, peer.credit.granted}));
}

// Credit goes back a quarter at a time.
void refund(Peer& peer, std::size_t bytes) {
  peer.credit.owed += charge_for(bytes);
  if (peer.credit.owed >= peer.credit.granted / 4) [[unlikely]] {
    send_credit(peer, std::exchange(peer.credit.owed, 0));
  }
}

void grant_credit(Peer& peer, std::size_t bytes) {
  if (const std::size_t amount = point_to_point().flow.grant(peer.credit, bytes); amount != 0) {
    send_credit(peer, amount);
  }
}

// For the peer's latest message.
UnexpectedMessage& add_unexpected(Peer& peer, const Envelope& envelope, std::size_t bytes,
                                  Funding funding) {
  UnexpectedMessage& message = UnexpectedMessage::create(
      {{}, envelope, &peer.endpoint, funding, bytes, peer.received, nullptr, nullptr},
      funding == Funding::none ? sizeof(Rts) : bytes);
  point_to_point().unexpected.add(message);
  point_to_point().discarder.note_unexpected(envelope.context);
  ++peer.unexpected;
  // Odd contexts carry the library's own messages.
  if (envelope.context % 2 == 0) {
    report_event(EventType::message_unexpected, envelope.source, envelope.tag, bytes);
  }
  return message;
}

void keep_rts(Peer& peer, const Envelope& envelope, const Rts& rts) {
  std::memcpy(add_unexpected(peer, envelope, rts.bytes, Funding::none).contents(), &rts,
              sizeof rts);
}

void dispose_of(UnexpectedMessage& message) {
  Peer& peer = peer_of(*message.peer);
  --peer.unexpected;
  if (message.funding == Funding::common) point_to_point().flow.give_back_common(message.bytes);
  if (message.funding == Funding::credit) {
    peer.credit.in_use -= charge_for(message.bytes);
    refund(peer, message.bytes);
  }
  UnexpectedMessage::destroy(message);
}

void prepare_receive(Transfer& receive, const Buffer& buffer) {
  receive.done = false;
  receive.cancelled = false;
  receive.is_send = false;
  receive.buffer = buffer;
  receive.waiter = nullptr;
}

void bind_receive(Transfer& receive, Endpoint& from, const Envelope& envelope, std::size_t bytes,
                  std::uint64_t sequence) {
  receive.step = Step::receiving;
  receive.peer = &from;
  receive.envelope = envelope;
  receive.bytes = bytes;
  receive.sequence = sequence;
  receive.moved = 0;
  receive.limit = bytes;
}

Transfer& start_staging(UnexpectedMessage& message) {
  auto& staging = point_to_point().staging;
  StagingReceive& receive = staging.emplace_front();
  receive.message = &message;
  receive.place = staging.begin();
  message.staging = &receive;
  prepare_receive(receive, Buffer::of_bytes(message.contents(), message.bytes));
  bind_receive(receive, *message.peer, message.envelope, message.bytes, message.sequence);
  receive.step = Step::staging;
  return receive;
}

[[gnu::always_inline]] inline void deliver_whole(Transfer& receive, const std::byte* bytes) {
  receive.buffer.unpack(0, bytes, std::min(receive.bytes, receive.buffer.bytes));
  mark_done(receive);
}

void hand_over(UnexpectedMessage& message, Transfer& receive) {
  deliver_whole(receive, message.contents());
  dispose_of(message);
}

void finish_staging(StagingReceive& receive) {
  UnexpectedMessage& message = *receive.message;
  Transfer* const claimant = receive.claimant;
  message.staging = nullptr;
  point_to_point().staging.erase(receive.place);
  if (claimant != nullptr) hand_over(message, *claimant);
}

void finish_receive(Transfer& receive) {
  if (receive.step == Step::staging) return finish_staging(static_cast<StagingReceive&>(receive));
  mark_done(receive);
}

// What does not fit is dropped. True if that was the last of the message.
bool take_bytes(Transfer& receive, const std::byte* bytes, std::size_t size) {
  if (receive.moved < receive.buffer.bytes) {
    receive.buffer.unpack(receive.moved, bytes,
                          std::min(size, receive.buffer.bytes - receive.moved), receive.limit);
  }
  receive.moved += size;
  if (receive.moved < receive.limit) return false;
  finish_receive(receive);
  return true;
}

// The first packet of an eager message. True if it was the only one.
bool take_first_bytes(Peer& peer, Transfer& receive, const std::byte* bytes, std::size_t size) {
  const bool is_whole = take_bytes(receive, bytes, size);
  if (!is_whole) peer.continued = &receive;
  return is_whole;
}

void finish_fetch(Transfer& receive) {
  receive.peer->send_control(make_header(Packet::fin, {receive.sequence}));
  finish_receive(receive);
}

void answer_rts(Transfer& receive, const Rts& rts) {
  Endpoint& from = *receive.peer;
  Peer& peer = peer_of(from);
  if (peer.is_self) {
    fetch_from_self(receive);
    mark_done(receive);
    return wake_threads();
  }
  receive.limit = std::min(rts.bytes, receive.buffer.bytes);
  if (receive.limit == 0) return finish_fetch(receive);
  if (rts.has_key != 0 && receive.buffer.is_contiguous()) {
    receive.on_read_finished = [](ReadToken& token) {
      finish_fetch(static_cast<Transfer&>(token));
    };
    const auto result = from.transport().read(from.number, rts.key, receive.buffer.data,
                                              receive.limit, static_cast<ReadToken*>(&receive));
    if (result == transport::ReadResult::finished) return finish_fetch(receive);
    if (result == transport::ReadResult::started) return;
  }
  peer.cleared.push_back(receive);
  from.send_control(make_header(Packet::cts, {receive.sequence, receive.limit}));
}

// Checks the first packet of an eager or speculative message, and counts the message.
void begin_eager(Peer& peer, const transport::Header& header) {
  if (header.size > header.extra || peer.continued != nullptr || peer.to_discard != 0) {
    refuse_packet(peer.endpoint, header);
  }
  ++peer.received;
}

void keep_eager(Peer& peer, const transport::Header& header, const std::byte* payload,
                Funding funding) {
  UnexpectedMessage& message =
      add_unexpected(peer, checked_envelope(peer.endpoint, header), header.extra, funding);
  if (header.size == message.bytes) {
    std::memcpy(message.contents(), payload, header.size);
  } else {
    take_first_bytes(peer, start_staging(message), payload, header.size);
  }
}

void keep_funded_eager(Peer& peer, const transport::Header& header, const std::byte* payload) {
  if (point_to_point().flow.take_common(header.extra)) {
    refund(peer, header.extra);
    return keep_eager(peer, header, payload, Funding::common);
  }
  peer.credit.in_use += charge_for(header.extra);
  if (peer.credit.in_use > peer.credit.granted) refuse_packet(peer.endpoint, header);
  keep_eager(peer, header, payload, Funding::credit);
}

// Once the last posted receive is done, further messages are better left where they are: the
// program is likely to post their receives next, which saves a copy.
bool should_read_on(bool has_finished) { return !has_finished || !point_to_point().posted.empty(); }

}  // namespace

bool on_eager(Endpoint& from, const transport::Header& header, const std::byte* payload) {
  Peer& peer = peer_of(from);
  begin_eager(peer, header);
  const auto envelope = std::bit_cast<Envelope>(header.label);
  Transfer* const receive = point_to_point().posted.take(envelope);
  if (receive == nullptr) {
    keep_funded_eager(peer, header, payload);
    return true;
  }
  bind_receive(*receive, from, envelope, header.extra, peer.received);
  const bool is_whole = header.size == header.extra;
  if (is_whole) [[likely]] {
    deliver_whole(*receive, payload);
  } else {
    take_first_bytes(peer, *receive, payload, header.size);
  }
  refund(peer, header.extra);
  return should_read_on(is_whole);
}

bool on_speculative(Endpoint& from, const transport::Header& header, const std::byte* payload) {
  Peer& peer = peer_of(from);
  begin_eager(peer, header);
  const Envelope envelope = checked_envelope(from, header);
  grant_credit(peer, header.extra);
  bool has_finished = false;
  if (Transfer* const receive = point_to_point().posted.take(envelope)) {
    bind_receive(*receive, from, envelope, header.extra, peer.received);
    has_finished = take_first_bytes(peer, *receive, payload, header.size);
  } else if (point_to_point().flow.take_common(header.extra)) {
    keep_eager(peer, header, payload, Funding::common);
  } else {
    keep_rts(peer, envelope, {.bytes = header.extra});
    peer.to_discard = header.extra - header.size;
    return true;
  }
  from.send_control(make_header(Packet::fin, {peer.received}));
  return should_read_on(has_finished);
}

bool on_data(Endpoint& from, const transport::Header& header, const std::byte* payload) {
  Peer& peer = peer_of(from);
  const std::uint64_t sequence = header.label[0];
  if (sequence == 0 && peer.to_discard != 0) {
    if (header.size > peer.to_discard) refuse_packet(from, header);
    peer.to_discard -= header.size;
    return true;
  }
  Transfer* const receive = sequence == 0 ? peer.continued : peer.cleared.front();
  if (receive == nullptr || (sequence != 0 && sequence != receive->sequence) ||
      header.size > receive->limit - receive->moved) {
    refuse_packet(from, header);
  }
  if (receive->moved + header.size == receive->limit) {
    if (sequence == 0) {
      peer.continued = nullptr;
    } else {
      receive->unlink();
    }
  }
  return should_read_on(take_bytes(*receive, payload, header.size));
}

bool on_rts(Endpoint& from, const transport::Header& header, const std::byte* payload) {
  Peer& peer = peer_of(from);
  const Envelope envelope = checked_envelope(from, header);
  const auto rts = payload_as<Rts>(from, header, payload);
  // The size of an eager message must fit a header.
  const bool is_small = rts.lacked_credit != 0 && rts.bytes <= UINT32_MAX;
  ++peer.received;
  if (is_small) grant_credit(peer, rts.bytes);
  if (Transfer* const receive = point_to_point().posted.take(envelope)) {
    bind_receive(*receive, from, envelope, rts.bytes, peer.received);
    answer_rts(*receive, rts);
  } else if (is_small && point_to_point().flow.take_common(rts.bytes)) {
    answer_rts(start_staging(add_unexpected(peer, envelope, rts.bytes, Funding::common)), rts);
  } else {
    keep_rts(peer, envelope, rts);
  }
  return true;
}

bool on_cancel(Endpoint& from, const transport::Header& header, const std::byte* payload) {
  const auto sequence = payload_as<std::uint64_t>(from, header, payload);
  const bool is_gone = drop_unexpected(peer_of(from), checked_envelope(from, header), sequence);
  from.send_control(make_header(Packet::cancel_ack, {sequence}, 0, is_gone));
  return true;
}

[[gnu::flatten]] std::optional<std::size_t> try_receive(Endpoint& from, Envelope& envelope,
                                                        const Buffer& buffer) try {
  Instance& own = *instance;
  auto& protocol = own.protocol<PointToPoint>();
  Peer* const peer = known_peer(from);
  if (peer == nullptr || peer->direct_below == 0 || !protocol.posted.empty() ||
      !protocol.unexpected.empty() || ++protocol.short_cuts % short_cuts_per_progress == 0) {
    return std::nullopt;
  }
  std::size_t bytes = 0;
  const auto accept = [&](const transport::Header& header, const std::byte* payload) {
    const auto message = std::bit_cast<Envelope>(header.label);
    bytes = header.size;
    if (header.kind != kind_of(Packet::eager) || header.extra != bytes || bytes > buffer.bytes ||
        !matches(envelope, message)) {
      return false;
    }
    envelope.tag = message.tag;
    buffer.unpack(0, payload, bytes);
    return true;
  };
  const std::uint32_t spins =
      locking || !own.backlog.empty() ? 0 : std::min(own.waiting.spins_now(), most_short_cut_spins);
  if (!own.transports.shm->take_next(from.number, spins, accept)) return std::nullopt;
  ++peer->received;
  refund(*peer, bytes);
  return bytes;
} catch (const std::exception&) {
  end_job_on_failure();
}

void start_receive(Transfer& receive, Endpoint* from, const Envelope& envelope,
                   const Buffer& buffer) {
  PointToPoint& protocol = point_to_point();
  if (auto* const message = protocol.unexpected.empty() ? nullptr : probe(envelope).message) {
    protocol.unexpected.remove(*message);
    return start_receive(receive, *message, buffer);
  }
  prepare_receive(receive, buffer);
  receive.step = Step::posted;
  receive.peer = from;
  receive.envelope = envelope;
  receive.bytes = 0;
  protocol.posted.add(receive);
}

void start_receive(Transfer& receive, UnexpectedMessage& message, const Buffer& buffer) try {
  prepare_receive(receive, buffer);
  bind_receive(receive, *message.peer, message.envelope, message.bytes, message.sequence);
  if (message.funding == Funding::none) {
    const auto rts = read_as<Rts>(message.contents());
    dispose_of(message);
    answer_rts(receive, rts);
  } else if (message.staging != nullptr) {
    message.staging->claimant = &receive;
  } else {
    hand_over(message, receive);
  }
} catch (const std::exception&) {
  end_job_on_failure();
}

Probed probe(const Envelope& pattern) try {
  UnexpectedMessage* const message = point_to_point().unexpected.find(pattern);
  if (message == nullptr) return {};
  return {message, message->envelope, message->bytes};
} catch (const std::exception&) {
  end_job_on_failure();
}

void set_aside(UnexpectedMessage& message) { point_to_point().unexpected.remove(message); }

bool deliver_to_self(Peer& self, Transfer& send, bool may_buffer) {
  ++self.received;
  if (Transfer* const receive = point_to_point().posted.take(send.envelope)) {
    bind_receive(*receive, self.endpoint, send.envelope, send.bytes, self.received);
    copy(receive->buffer, send.buffer);
    mark_done(*receive);
    return true;
  }
  if (may_buffer && point_to_point().flow.take_common(send.bytes)) {
    UnexpectedMessage& message = add_unexpected(self, send.envelope, send.bytes, Funding::common);
    send.buffer.pack(0, message.contents(), send.bytes);
    return true;
  }
  keep_rts(self, send.envelope, {.bytes = send.bytes});
  return false;
}

bool drop_unexpected(Peer& peer, const Envelope& envelope, std::uint64_t sequence) {
  UnexpectedQueue& unexpected = point_to_point().unexpected;
  UnexpectedMessage* const message = unexpected.find_sent(envelope, peer.endpoint, sequence);
  if (message == nullptr || message->staging != nullptr) return false;
  unexpected.remove(*message);
  dispose_of(*message);
  return true;
}

}  // namespace roster::mpi
