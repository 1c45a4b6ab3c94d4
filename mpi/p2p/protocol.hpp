// What the files of this folder share: the packets, and the state of each peer.
//
//   eager        eager, data...                       small, and the sender has credit
//   rendezvous   offer; <- clear; data...             the receiver has found room
//   bulk         offer with a key; a read; <- fetched
//
// Early arrivals are bounded by credit. Half of MP_BUFFER_MEM is split among the peers, who spend
// it on eager messages. The receiver holds the other half in common, and pays for arrivals out of
// that while it lasts, so one busy peer may use far more than its share.
#pragma once

#include <bit>
#include <vector>

#include "mpi/p2p/matching.hpp"
#include "mpi/p2p/transfer.hpp"
#include "mpi/runtime/stats.hpp"
#include "transport/transport.hpp"

namespace roster::mpi {

// After each kind: its label; its extra word; its payload.
enum class Packet : std::uint8_t {
  eager,          // the envelope; the full size; the first bytes
  offer,          // the envelope; nothing; an Offer
  data,           // the receiver's Transfer, or 0 to go on with the eager message; nothing; bytes
  clear,          // the sender's Transfer; nothing; the receiver's Transfer and the bytes wanted
  fetched,        // the sender's Transfer
  credit,         // an amount
  cancel,         // the envelope; nothing; the sender's Transfer and its sequence number
  cancel_answer,  // the sender's Transfer; whether the message is gone
};

enum class Step : std::uint8_t {
  // Sends; in these two they stand in their peer's outbox.
  queued,
  streaming,
  draining,  // the transport still holds the last packet
  offered,
  // Receives
  posted,
  receiving,
  fetching,  // by rendezvous
  filling,   // an Arrival
  finished,
};

using Words = std::array<std::uint64_t, 2>;

inline Words label_of(const Envelope& envelope) { return std::bit_cast<Words>(envelope); }
inline std::uint64_t address_of(Transfer& transfer) {
  return reinterpret_cast<std::uintptr_t>(&transfer);
}
inline Transfer& transfer_at(std::uint64_t address) {
  return *reinterpret_cast<Transfer*>(address);
}

inline transport::Header make_header(Packet kind, const Words& label, std::size_t size = 0,
                                     std::uint32_t extra = 0) {
  return {label, extra, static_cast<std::uint32_t>(size), static_cast<std::uint8_t>(kind)};
}

// A packet that belongs to no send, and so has to be kept while there is no room for it.
struct Control {
  transport::Header header;
  Words payload;
};

// A transport, with the counts of the messages sent by each protocol.
struct Route {
  transport::Transport* transport;  // null from a rank to itself
  Counter& eager;
  Counter& rendezvous;
  Counter& bulk;
  Counter& packets;  // that carried their data
};

struct Peer {
  bool by_shm = false;
  bool is_backlogged = false;
  Route* route = nullptr;  // chosen on first use
  std::size_t credit = 0;  // what this rank may still send it eagerly
  std::uint64_t sent = 0;  // messages
  std::uint64_t received = 0;
  std::size_t owed = 0;           // credit to give back
  Transfer* continued = nullptr;  // receives the rest of its current eager message
  List<Transfer> outbox;
  List<Transfer> draining;
  std::vector<Control> controls;

  bool has_sends() const { return !outbox.empty() || !draining.empty(); }
};

struct Limits {
  std::size_t eager_below = 0;
  std::size_t bulk_from = 0;
  std::size_t refund_from = 0;  // credit goes back in lumps
};

inline Limits limits;
inline Peer* peers = nullptr;          // by world rank
inline std::size_t common_credit = 0;  // what is left of the common half

// What an early arrival costs, with its record and its place in the index.
inline std::size_t charge_for(std::size_t bytes) { return bytes + 256; }

// peers.cpp
void start_peers();
Route& route_of(int rank);

// progress.cpp
void send_control(int rank, const Control& control);
void note_backlog(int rank);
bool has_backlog();
// Ends the job over the exception being handled.
[[noreturn]] void end_job_on_failure();

// waiting.cpp: how many turns a wait may spend on one peer before it looks at anything else.
std::uint32_t undivided_spins();

// sending.cpp
bool push_outbox(int rank);  // true if anything went
void on_clear(Transfer& send, std::uint64_t receiver, std::size_t bytes);
void on_fetched(Transfer& send);
void on_cancel_answer(Transfer& send, bool is_gone);
void cancel_send(Transfer& send);

// receiving.cpp
transport::Receiver& packet_receiver();
bool has_posted_receives();
// False if the message stays with `send` until a receive takes it.
bool send_to_self(Transfer& send, bool may_buffer);
bool drop_arrival(const Envelope& envelope, int peer, std::uint64_t sequence);

}  // namespace roster::mpi
