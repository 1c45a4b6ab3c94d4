// Sends and receives between world ranks, for the point-to-point calls and for collectives.
// The caller owns a Transfer, and keeps it, its memory and its datatype in place until `done`.
// Nothing here checks arguments or knows MPI_PROC_NULL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "mpi/datatype/buffer.hpp"
#include "mpi/p2p/list.hpp"
#include "mpi/p2p/progress.hpp"

namespace roster::mpi {

// What messages are matched by. A receive may have MPI_ANY_SOURCE and MPI_ANY_TAG.
struct Envelope {
  std::uint64_t context;
  int source;  // the sender's rank in its communicator
  int tag;

  bool operator==(const Envelope&) const = default;
};

// The context of the library's own traffic in MPI_Finalize; no communicator may have it.
inline constexpr std::uint64_t runtime_context = ~std::uint64_t{0};

enum class SendMode : std::uint8_t {
  standard,
  synchronous,
  batched,  // standard, but a burst may linger in the transport until progress() or flush_sends()
};

enum class Step : std::uint8_t;
struct Arrival;

// Needs no initialising, and may be started again once done.
struct Transfer : Link {
  bool done;
  bool cancelled;
  bool is_send;
  int peer;           // a world rank; negative while a receive from any source is unmatched
  Envelope envelope;  // of a finished receive: the message's
  Buffer buffer;
  std::size_t bytes;  // the message's full size

  bool truncated() const { return bytes > buffer.bytes; }

  // The rest is the protocol's.
  Step step;
  bool cancelling;
  SendMode mode;
  std::uint64_t sequence;  // a send's place among those to its peer; a receive's among the posted
  std::uint64_t partner;   // the address of the peer's Transfer
  std::size_t moved;
  std::size_t limit;  // the bytes to move
  void* window;       // a send's exposed buffer
};

void start_send(Transfer& send, int peer, const Envelope& envelope, const Buffer& buffer,
                SendMode mode = SendMode::standard);
// `peer` is the world rank of `envelope.source`, or negative for any.
void start_receive(Transfer& receive, int peer, const Envelope& envelope, const Buffer& buffer);

// Sends a short message at once, with no Transfer, if nothing is in the way.
[[nodiscard]] bool try_send(int peer, const Envelope& envelope, const Buffer& buffer);

// Receives a short message with no Transfer, if it is the next to come from `peer`, comes within
// microseconds, and nothing else needs attention. Returns its size and completes `envelope`.
[[nodiscard]] std::optional<std::size_t> try_receive(int peer, Envelope& envelope,
                                                     const Buffer& buffer);

void flush_sends();

void wait(Transfer& transfer);
Awaited awaited_of(const Transfer& transfer);

// A message that has arrived and that no receive has matched.
struct Probed {
  Arrival* arrival;  // null if there is none; good until the next progress() or receive
  Envelope envelope;
  std::size_t bytes;
};
Probed probe(const Envelope& pattern);
// Takes the message out of matching for good; only the call below can then receive it.
void set_aside(Arrival& arrival);
void start_receive(Transfer& receive, Arrival& arrival, const Buffer& buffer);

// The transfer still has to be waited for; `cancelled` then tells which way it went.
void cancel(Transfer& transfer);

}  // namespace roster::mpi
