// The queues of posted receives and of early arrivals, in MPI's order.
//
// Most matches are at the front of a queue, so entries start on a plain list. A search that gets
// past the first few moves the whole list into a hash index, once: the cost of a match is constant
// on average, however long the queue and whatever the wildcards.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "mpi/p2p/transfer.hpp"
#include "transport/transport.hpp"

namespace roster::mpi {

// A message matches four patterns: exact, any source, any tag, and both.
inline constexpr int pattern_count = 4;

inline bool matches(const Envelope& pattern, const Envelope& message) {
  return pattern.context == message.context &&
         (pattern.source == message.source || pattern.source == MPI_ANY_SOURCE) &&
         (pattern.tag == message.tag || pattern.tag == MPI_ANY_TAG);
}

// A rendezvous message's announcement.
struct Offer {
  std::uint64_t sender;  // the address of its Transfer
  std::uint64_t bytes;
  transport::Key key;
  bool has_key;
  bool lacked_credit;  // it would have been eager
};

struct Filler;

// A message that came before its receive. Its data, or else its Offer, follows it in memory.
struct Arrival : Link {
  struct Hook : Link {
    Arrival* owner;
  };
  // Whose share of the early-arrival memory it uses.
  enum class Funding : std::uint8_t { none, peer, common };

  Envelope envelope;
  int peer;
  Funding funding;  // `none` for an offer
  std::size_t bytes;
  std::uint64_t sequence;
  Filler* filler;                                          // while its data is still coming
  std::unique_ptr<std::array<Hook, pattern_count>> hooks;  // once indexed

  std::byte* contents() { return reinterpret_cast<std::byte*>(this + 1); }
};

struct EnvelopeHash {
  std::size_t operator()(const Envelope& envelope) const noexcept;
};

template <typename Item>
using EnvelopeIndex = std::unordered_map<Envelope, List<Item>, EnvelopeHash>;

class PostedQueue {
 public:
  bool empty() const { return recent_.empty() && index_.empty(); }

  void add(Transfer& receive) {
    receive.sequence = ++count_;
    recent_.push_back(receive);
  }

  // Removes and returns the oldest receive that matches, or null.
  Transfer* take(const Envelope& message) {
    Transfer* const first = recent_.front();
    if (first == nullptr || !index_.empty() || !matches(first->envelope, message)) [[unlikely]] {
      return search(message);
    }
    first->unlink();
    return first;
  }

  void remove(Transfer& receive);

 private:
  Transfer* search(const Envelope& message);
  Transfer* oldest_indexed(const Envelope& message) const;

  List<Transfer> recent_;
  EnvelopeIndex<Transfer> index_;  // all older than the recent ones
  std::uint64_t count_ = 0;
  std::uint64_t last_indexed_ = 0;
};

class ArrivalQueue {
 public:
  bool empty() const { return recent_.empty() && index_.empty(); }
  void add(Arrival& arrival) { recent_.push_back(arrival); }

  // The oldest that matches, or null.
  Arrival* find(const Envelope& pattern);
  // The one that a sender wants to cancel, or null.
  Arrival* find_sent(const Envelope& envelope, int peer, std::uint64_t sequence);
  void remove(Arrival& arrival);

 private:
  void index_recent();
  Arrival* oldest_indexed(const Envelope& pattern) const;

  List<Arrival> recent_;
  EnvelopeIndex<Arrival::Hook> index_;  // all older than the recent ones, each under four patterns
};

}  // namespace roster::mpi
