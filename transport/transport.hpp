// A transport moves bytes between numbered peers (directory.hpp); it knows neither MPI nor PMI.
//
// Packets to one peer arrive once, whole and in order. "No room" is an ordinary answer: poll, and
// try again. Connections are made on first use. The caller serialises all calls. A lost peer
// throws PeerLost; any other failure, Error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "transport/copy.hpp"
#include "transport/directory.hpp"

namespace roster::transport {

inline constexpr std::size_t largest_packet = (1 << 24) - 1;

// Only `size` means anything to a transport.
struct Header {
  std::array<std::uint64_t, 2> label;
  std::uint32_t extra;
  std::uint32_t size : 24;  // of the payload
  std::uint32_t kind : 8;   // below first_private_kind
};

// A transport may use the kinds from here up for packets of its own.
inline constexpr std::uint8_t first_private_kind = 128;

// What a peer needs in order to read an exposed buffer.
struct Key {
  std::uint64_t address;                // 0 if only the owner can send the bytes, as over TCP
  std::array<std::uint32_t, 8> access;  // a remote key for each rail, or the buffer's number
};

class PeerLost : public Error {
 public:
  using Error::Error;
};

// Called from poll() alone. May send and read, but not poll.
class Receiver {
 public:
  // The payload lasts for the call. False asks poll() to leave this peer's next packets for later.
  virtual bool receive(int peer, const Header& header, const std::byte* payload) = 0;
  virtual void read_finished(void* token) = 0;

 protected:
  ~Receiver() = default;
};

enum class ReadResult : std::uint8_t {
  finished,
  started,  // read_finished will be called
  refused,  // ask the peer for packets instead
};

// What a peer needs in order to access a region of another process's memory without its help.
struct RegionKey {
  std::uint32_t is_open;
  std::uint32_t has_atomics;  // that are atomic for the owner's CPUs too
  std::uint32_t access;
};

struct RemoteAccess {
  // The atomics work on an aligned word of 8 bytes, and store its old value in `local`.
  enum class Kind : std::uint8_t { put, get, fetch_and_add, compare_and_swap };

  Kind kind;
  bool owner_will_poll;  // soon, so that packets would not have to wait for it
  RegionKey key;
  std::uint64_t address;
  std::byte* local;
  std::size_t size;       // at most largest_access
  std::uint64_t operand;  // to add, or to store if the word equals `expected`
  std::uint64_t expected;
};

inline constexpr std::size_t largest_access = 1 << 20;

enum class AccessResult : std::uint8_t {
  finished,
  started,  // read_finished will be called; for one peer, in the order of starting
  copied,   // likewise, but `local` may be used again at once
  no_room,
  refused,  // use packets instead
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual std::string_view name() const = 0;

  // The payload size that suits the packets of a message that long. At least 64.
  virtual std::size_t packet_size(std::size_t message_size) const = 0;

  // Room for a payload, or null. Fill it and commit it before any call but expose.
  virtual std::byte* reserve(int peer, std::size_t size) = 0;
  virtual bool shares_room() const { return false; }  // with the peer's core
  // With `more`, the packet may wait for others to join it, until the next poll() or flush(), and
  // for milliseconds at most.
  virtual void commit(int peer, const Header& header, bool more) = 0;

  // Both steps at once. False if there is no room.
  virtual bool send(int peer, const Header& header, const void* payload, bool more) {
    std::byte* room = reserve(peer, header.size);
    if (room == nullptr) return false;
    copy_bytes(room, payload, header.size);
    commit(peer, header, more);
    return true;
  }

  virtual void flush() {}
  // False while a committed packet still needs this process to poll in order to get there.
  virtual bool is_drained(int /*peer*/) const { return true; }

  // Delivers what has arrived and moves what was waiting. True if anything happened.
  virtual bool poll() = 0;

  // Bulk transfer, with no copy on the way. The owner exposes a buffer to one peer, sends it the
  // key, and withdraws the handle that expose returned once the peer has read. Null if it cannot.
  // A read refuses the key of another transport.
  virtual void* expose(int peer, const void* data, std::size_t size, Key& key) = 0;
  virtual void withdraw(void* handle) = 0;
  virtual ReadResult read(int peer, const Key& key, void* to, std::size_t size, void* token) = 0;

  // One-sided access, which need not keep its order with packets. The owner opens a region to all
  // peers, sends them the key, and closes the handle, if it got one. A transport that lacks any of
  // this leaves the key closed or refuses.
  virtual void* open_region(void* /*data*/, std::size_t /*size*/, RegionKey& /*key*/) {
    return nullptr;
  }
  virtual void close_region(void* /*handle*/) {}
  virtual bool has_atomics() const { return false; }  // in the regions that it opens
  virtual AccessResult access(int /*peer*/, const RemoteAccess& /*access*/, void* /*token*/) {
    return AccessResult::refused;
  }

  // After begin_sleep, poll once more; from then on, whatever would make poll() return true makes
  // the descriptor readable. Calls by other threads may come in between.
  virtual int begin_sleep() = 0;
  virtual void end_sleep() {}

  // Throws PeerLost if a peer has died or cannot be reached any more; one that is merely stopped is
  // not lost. Call it about once a second while waiting. `suspect` is being waited for, or is -1.
  virtual void check_peers(int /*suspect*/) {}

  // Disconnects from the peers, all of which are closing too. No other call may follow.
  virtual void close() = 0;
};

}  // namespace roster::transport
