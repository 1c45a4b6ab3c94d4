// The state of the point-to-point protocol, which only the files of this folder use.
#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "mpi/p2p/buffered.hpp"
#include "mpi/p2p/discard.hpp"
#include "mpi/p2p/flow_control.hpp"
#include "mpi/p2p/matching.hpp"
#include "mpi/p2p/packets.hpp"
#include "mpi/runtime/instance.hpp"

namespace roster::mpi {

enum class Step : std::uint8_t {
  // Sends; in the first three they stand in their peer's outbox.
  queued,
  streaming_eagerly,
  streaming,  // after CTS
  draining,   // the transport still holds the last packet
  announced,  // it awaits CTS or FIN
  // Receives
  posted,
  receiving,
  staging,  // into an unexpected message
  finished,
};

// The messages sent over one transport, by protocol.
struct SendCounts {
  explicit SendCounts(std::string_view transport);

  Counter* eager;
  Counter* rendezvous;
  Counter* bulk;
  Counter* packets;  // that carried their data
};

// The copy of a message that was sent speculatively.
struct RetainedCopy {
  PackedCopy data;
  Transfer send{};
};

// Receives the data of an unexpected message, which a real receive may claim before all is there.
struct StagingReceive : Transfer {
  UnexpectedMessage* message;
  Transfer* claimant;
  std::list<StagingReceive>::iterator place;
};

// As a Task, it stands in the Instance's backlog while it has sends to push.
struct Peer final : EndpointState, Task {
  explicit Peer(Endpoint& own);

  bool advance() override;
  bool is_needed() const override { return !retained.empty(); }
  bool is_in_use() const override;
  void retire() override;
  bool has_sends() const { return !outbox.empty() || !draining.empty(); }
  SendCounts& counts();

  Endpoint& endpoint;
  const bool is_self;
  // Messages below this size may take the short cuts, try_send and try_receive.
  std::size_t direct_below = 0;
  PeerCredit credit;

  // Messages to it. The maps are by sequence number.
  std::uint64_t sent = 0;
  List<Transfer> outbox;
  List<Transfer> draining;
  std::unordered_map<std::uint64_t, Transfer*> announced;
  std::unordered_map<std::uint64_t, Transfer*> cancelling;
  std::unordered_map<std::uint64_t, RetainedCopy> retained;

  // Messages from it.
  std::uint64_t received = 0;
  std::size_t unexpected = 0;
  Transfer* continued = nullptr;  // receives the rest of its current eager message,
  std::size_t to_discard = 0;     // unless that is being dropped
  List<Transfer> cleared;         // the receives that have sent CTS, whose data comes in this order

 private:
  transport::Transport* counted_;  // a pair may change its transport
  SendCounts counts_;
};

struct PointToPoint final : Protocol {
  static constexpr ProtocolId id = ProtocolId::point_to_point;

  PointToPoint();
  ~PointToPoint() override;
  void finish() override;

  std::size_t eager_below;
  std::size_t bulk_from;
  FlowControl flow;
  SendCounts shm_counts{"shm"};

  PostedQueue posted;
  UnexpectedQueue unexpected;
  std::list<StagingReceive> staging;
  unsigned short_cuts = 0;

  // The batched sends in a row to one peer.
  struct {
    const Endpoint* peer = nullptr;
    unsigned length = 0;
    bool is_held = false;
  } burst;

  std::shared_ptr<SendBuffer> process_buffer;  // MPI_Buffer_attach's
  std::vector<Ref<Request>> kept_requests;
  std::size_t next_sweep = 0;
  Discarder discarder;
};

inline PointToPoint& point_to_point() { return instance->protocol<PointToPoint>(); }

// Null until the pair's first message.
inline Peer* known_peer(const Endpoint& endpoint) {
  return static_cast<Peer*>(endpoint.states[static_cast<int>(PointToPoint::id)].get());
}

Peer& add_peer(Endpoint& endpoint);

inline Peer& peer_of(Endpoint& endpoint) {
  Peer* const peer = known_peer(endpoint);
  return peer != nullptr ? *peer : add_peer(endpoint);
}

inline void mark_done(Transfer& transfer) {
  transfer.done = true;
  if (transfer.waiter != nullptr) instance->tasks.add(*std::exchange(transfer.waiter, nullptr));
}

// sending.cpp: the handlers of the packets that answer a send.
bool on_cts(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_fin(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_credit(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_cancel_ack(Endpoint& from, const transport::Header& header, const std::byte* payload);
void cancel_send(Transfer& send);
// Copies a message that this process has announced to itself, and finishes its send.
void fetch_from_self(Transfer& receive);

// receiving.cpp
bool on_eager(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_speculative(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_data(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_rts(Endpoint& from, const transport::Header& header, const std::byte* payload);
bool on_cancel(Endpoint& from, const transport::Header& header, const std::byte* payload);
// False if the message stays with `send` until a receive takes it.
bool deliver_to_self(Peer& self, Transfer& send, bool may_buffer);
// False if a receive has matched the message, or it is still arriving.
bool drop_unexpected(Peer& peer, const Envelope& envelope, std::uint64_t sequence);

}  // namespace roster::mpi
