// The receiver's side of the protocols in protocol.hpp.
#include <new>

#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {

// Receives the data of an Arrival, which a real receive may claim before all of it is there.
struct Filler : Transfer {
  Arrival* arrival;
  Transfer* claimant;
};

namespace {

using Funding = Arrival::Funding;

PostedQueue posted;
ArrivalQueue arrivals;

// A program whose every receive takes the short cut must still serve its other peers.
constexpr unsigned short_cuts_per_progress = 64;
unsigned short_cuts = 0;

// The rendezvous receives that have overlapped since there last were none.
struct Flood {
  int under_way = 0;
  std::size_t bytes = 0;
} flood;

template <typename Value>
Value read_as(const std::byte* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

[[noreturn, gnu::cold]] void refuse_packet(int rank, const transport::Header& header) {
  fail("rank {} sent a damaged packet of kind {}", rank, +header.kind);
}

template <typename Value>
Value payload_as(int rank, const transport::Header& header, const std::byte* payload) {
  if (header.size != sizeof(Value)) refuse_packet(rank, header);
  return read_as<Value>(payload);
}

void refund(int rank, std::size_t charge) {
  Peer& peer = peers[rank];
  peer.owed += charge;
  if (peer.owed >= limits.refund_from) [[unlikely]] {
    send_control(rank, {make_header(Packet::credit, {std::exchange(peer.owed, 0)})});
  }
}

bool charge_common(std::size_t bytes) {
  if (common_credit < charge_for(bytes)) return false;
  common_credit -= charge_for(bytes);
  return true;
}

Arrival& add_arrival(int peer, const Envelope& envelope, std::size_t bytes, Funding funding) {
  const std::size_t room = funding == Funding::none ? sizeof(Offer) : bytes;
  auto* const arrival = new (::operator new(sizeof(Arrival) + room))
      Arrival{{}, envelope, peer, funding, bytes, peers[peer].received, nullptr, nullptr};
  arrivals.add(*arrival);
  return *arrival;
}

void keep_offer(int peer, const Envelope& envelope, const Offer& offer) {
  std::memcpy(add_arrival(peer, envelope, offer.bytes, Funding::none).contents(), &offer,
              sizeof offer);
}

void destroy_arrival(Arrival& arrival) {
  if (arrival.funding == Funding::common) common_credit += charge_for(arrival.bytes);
  if (arrival.funding == Funding::peer) refund(arrival.peer, charge_for(arrival.bytes));
  arrival.~Arrival();
  ::operator delete(&arrival);
}

void prepare_receive(Transfer& receive, const Buffer& buffer) {
  receive.done = false;
  receive.cancelled = false;
  receive.is_send = false;
  receive.buffer = buffer;
}

void bind_receive(Transfer& receive, int peer, const Envelope& envelope, std::size_t bytes) {
  receive.step = Step::receiving;
  receive.peer = peer;
  receive.envelope = envelope;
  receive.bytes = bytes;
  receive.moved = 0;
  receive.limit = bytes;
}

Filler& start_filling(Arrival& arrival) {
  auto* const filler = arrival.filler = new Filler{{}, &arrival, nullptr};
  prepare_receive(*filler, Buffer::of_bytes(arrival.contents(), arrival.bytes));
  bind_receive(*filler, arrival.peer, arrival.envelope, arrival.bytes);
  filler->step = Step::filling;
  return *filler;
}

void hand_over(Arrival& arrival, Transfer& receive) {
  receive.buffer.unpack(0, arrival.contents(), std::min(arrival.bytes, receive.buffer.bytes));
  receive.done = true;
  destroy_arrival(arrival);
}

void finish_receive(Transfer& receive) {
  receive.done = true;
  if (receive.step == Step::fetching && --flood.under_way == 0) flood.bytes = 0;
  if (receive.step != Step::filling) [[likely]]
    return;
  const std::unique_ptr<Filler> filler(static_cast<Filler*>(&receive));
  filler->arrival->filler = nullptr;
  if (filler->claimant != nullptr) hand_over(*filler->arrival, *filler->claimant);
}

// What does not fit is dropped. True if that was the last of the message.
bool take_bytes(Transfer& receive, const std::byte* bytes, std::size_t size) {
  if (receive.moved < receive.buffer.bytes) {
    receive.buffer.unpack(
        receive.moved, bytes, std::min(size, receive.buffer.bytes - receive.moved),
        transport::reader_of_delivery(receive.step == Step::fetching ? flood.bytes : 0));
  }
  receive.moved += size;
  if (receive.moved < receive.limit) return false;
  finish_receive(receive);
  return true;
}

void finish_fetch(Transfer& receive) {
  send_control(receive.peer, {make_header(Packet::fetched, {receive.partner})});
  finish_receive(receive);
}

void accept_offer(Transfer& receive, const Offer& offer) {
  if (receive.peer == job.rank) {
    Transfer& send = transfer_at(offer.sender);
    copy(receive.buffer, send.buffer);
    receive.done = true;
    on_fetched(send);
    return wake_threads();
  }
  receive.partner = offer.sender;
  receive.limit = std::min(offer.bytes, receive.buffer.bytes);
  if (receive.limit == 0) return finish_fetch(receive);
  if (receive.step == Step::receiving) {
    receive.step = Step::fetching;
    ++flood.under_way;
    flood.bytes += receive.limit;
  }
  if (offer.has_key && receive.buffer.is_contiguous()) {
    const auto result =
        route_of(receive.peer)
            .transport->read(receive.peer, offer.key, receive.buffer.data, receive.limit, &receive);
    if (result == transport::ReadResult::finished) return finish_fetch(receive);
    if (result == transport::ReadResult::started) return;
  }
  send_control(receive.peer, {make_header(Packet::clear, {offer.sender}, sizeof(Words)),
                              {address_of(receive), receive.limit}});
}

void keep_eager(int rank, const Envelope& envelope, std::size_t bytes, const std::byte* payload,
                std::size_t size) {
  const bool is_common = charge_common(bytes);
  if (is_common) refund(rank, charge_for(bytes));
  Arrival& arrival =
      add_arrival(rank, envelope, bytes, is_common ? Funding::common : Funding::peer);
  if (size == bytes) {
    std::memcpy(arrival.contents(), payload, size);
  } else {
    peers[rank].continued = &start_filling(arrival);
    take_bytes(*peers[rank].continued, payload, size);
  }
}

// True if a posted receive has finished.
bool on_eager(int rank, const transport::Header& header, const std::byte* payload) {
  const auto envelope = std::bit_cast<Envelope>(header.label);
  const std::size_t bytes = header.extra;
  if (header.size > bytes) refuse_packet(rank, header);
  ++peers[rank].received;
  Transfer* const receive = posted.take(envelope);
  if (receive == nullptr) {
    keep_eager(rank, envelope, bytes, payload, header.size);
    return false;
  }
  bind_receive(*receive, rank, envelope, bytes);
  const bool is_whole = take_bytes(*receive, payload, header.size);
  if (!is_whole) peers[rank].continued = receive;
  refund(rank, charge_for(bytes));
  return is_whole;
}

// True if a receive has finished.
bool on_data(int rank, const transport::Header& header, const std::byte* payload) {
  Transfer*& continued = peers[rank].continued;
  if (header.label[0] != 0) return take_bytes(transfer_at(header.label[0]), payload, header.size);
  if (continued == nullptr) refuse_packet(rank, header);
  const bool is_whole = take_bytes(*continued, payload, header.size);
  if (is_whole) continued = nullptr;
  return is_whole;
}

void on_offer(int rank, const Envelope& envelope, const Offer& offer) {
  ++peers[rank].received;
  if (Transfer* const receive = posted.take(envelope)) {
    bind_receive(*receive, rank, envelope, offer.bytes);
    accept_offer(*receive, offer);
  } else if (offer.lacked_credit && charge_common(offer.bytes)) {
    accept_offer(start_filling(add_arrival(rank, envelope, offer.bytes, Funding::common)), offer);
  } else {
    keep_offer(rank, envelope, offer);
  }
}

void on_control(int rank, const transport::Header& header, const std::byte* payload) {
  switch (static_cast<Packet>(header.kind)) {
    case Packet::offer:
      return on_offer(rank, std::bit_cast<Envelope>(header.label),
                      payload_as<Offer>(rank, header, payload));
    case Packet::clear: {
      const auto [receiver, bytes] = payload_as<Words>(rank, header, payload);
      Transfer& send = transfer_at(header.label[0]);
      if (bytes > send.bytes) refuse_packet(rank, header);
      return on_clear(send, receiver, bytes);
    }
    case Packet::fetched: return on_fetched(transfer_at(header.label[0]));
    case Packet::credit: peers[rank].credit += header.label[0]; return;
    case Packet::cancel: {
      const auto [sender, sequence] = payload_as<Words>(rank, header, payload);
      const bool is_gone = drop_arrival(std::bit_cast<Envelope>(header.label), rank, sequence);
      return send_control(rank, {make_header(Packet::cancel_answer, {sender}, 0, is_gone)});
    }
    case Packet::cancel_answer:
      return on_cancel_answer(transfer_at(header.label[0]), header.extra != 0);
    default: refuse_packet(rank, header);
  }
}

class PacketReceiver final : public transport::Receiver {
  // Once the last posted receive is done, further messages are better left where they are: the
  // program is likely to post their receives next, which saves a copy.
  bool receive(int rank, const transport::Header& header, const std::byte* payload) override {
    bool has_finished = false;
    if (static_cast<Packet>(header.kind) == Packet::eager) [[likely]] {
      has_finished = on_eager(rank, header, payload);
    } else if (static_cast<Packet>(header.kind) == Packet::data) {
      has_finished = on_data(rank, header, payload);
    } else {
      on_control(rank, header, payload);
    }
    return !has_finished || !posted.empty();
  }

  void read_finished(void* token) override { finish_fetch(*static_cast<Transfer*>(token)); }
};

}  // namespace

transport::Receiver& packet_receiver() {
  static constinit PacketReceiver receiver;
  return receiver;
}

bool has_posted_receives() { return !posted.empty(); }

std::optional<std::size_t> try_receive(int rank, Envelope& envelope, const Buffer& buffer) try {
  if (rank < 0 || !peers[rank].by_shm || !posted.empty() || !arrivals.empty() ||
      ++short_cuts % short_cuts_per_progress == 0) {
    return std::nullopt;
  }
  std::size_t bytes = 0;
  const auto accept = [&](const transport::Header& header, const std::byte* payload) {
    const auto message = std::bit_cast<Envelope>(header.label);
    bytes = header.size;
    if (static_cast<Packet>(header.kind) != Packet::eager || header.extra != bytes ||
        bytes > buffer.bytes || !matches(envelope, message)) {
      return false;
    }
    envelope.tag = message.tag;
    buffer.unpack(0, payload, bytes);
    return true;
  };
  if (!wiring.shm->take_next(rank, undivided_spins(), accept)) return std::nullopt;
  ++peers[rank].received;
  refund(rank, charge_for(bytes));
  return bytes;
} catch (const std::exception&) {
  end_job_on_failure();
}

void start_receive(Transfer& receive, int peer, const Envelope& envelope, const Buffer& buffer) {
  if (Arrival* const arrival = arrivals.empty() ? nullptr : probe(envelope).arrival) {
    arrivals.remove(*arrival);
    return start_receive(receive, *arrival, buffer);
  }
  prepare_receive(receive, buffer);
  receive.step = Step::posted;
  receive.peer = peer;
  receive.envelope = envelope;
  receive.bytes = 0;
  posted.add(receive);
}

void start_receive(Transfer& receive, Arrival& arrival, const Buffer& buffer) try {
  prepare_receive(receive, buffer);
  bind_receive(receive, arrival.peer, arrival.envelope, arrival.bytes);
  if (arrival.funding == Funding::none) {
    const auto offer = read_as<Offer>(arrival.contents());
    destroy_arrival(arrival);
    accept_offer(receive, offer);
  } else if (arrival.filler != nullptr) {
    arrival.filler->claimant = &receive;
  } else {
    hand_over(arrival, receive);
  }
} catch (const std::exception&) {
  end_job_on_failure();
}

Probed probe(const Envelope& pattern) try {
  Arrival* const arrival = arrivals.find(pattern);
  if (arrival == nullptr) return {};
  return {arrival, arrival->envelope, arrival->bytes};
} catch (const std::exception&) {
  end_job_on_failure();
}

void set_aside(Arrival& arrival) { arrivals.remove(arrival); }

bool send_to_self(Transfer& send, bool may_buffer) {
  ++peers[job.rank].received;
  if (Transfer* const receive = posted.take(send.envelope)) {
    bind_receive(*receive, job.rank, send.envelope, send.bytes);
    copy(receive->buffer, send.buffer);
    receive->done = true;
    return true;
  }
  if (may_buffer && charge_common(send.bytes)) {
    Arrival& arrival = add_arrival(job.rank, send.envelope, send.bytes, Funding::common);
    send.buffer.pack(0, arrival.contents(), send.bytes);
    return true;
  }
  keep_offer(job.rank, send.envelope, {.sender = address_of(send), .bytes = send.bytes});
  return false;
}

bool drop_arrival(const Envelope& envelope, int peer, std::uint64_t sequence) {
  Arrival* const arrival = arrivals.find_sent(envelope, peer, sequence);
  if (arrival == nullptr || arrival->filler != nullptr) return false;
  arrivals.remove(*arrival);
  destroy_arrival(*arrival);
  return true;
}

void cancel(Transfer& transfer) try {
  if (transfer.is_send) {
    cancel_send(transfer);
  } else if (!transfer.done && transfer.step == Step::posted) {
    posted.remove(transfer);
    transfer.cancelled = true;
    transfer.done = true;
  }
  wake_threads();
} catch (const std::exception&) {
  end_job_on_failure();
}

}  // namespace roster::mpi
