// The transport between the ranks of one host. A short packet costs no allocation, lock, fence or
// system call; the class is final so that callers who know it get that path inlined.
//
// Having no fence, a sender can miss that its peer began to sleep in the same microsecond.
// A sleeper must therefore keep its first nap short, and poll again before a long one.
#pragma once

#include <ctime>
#include <vector>

#include "transport/shm/cross_memory.hpp"
#include "transport/shm/segment.hpp"
#include "transport/transport.hpp"

namespace roster::transport::shm {

struct ShmOptions {
  SegmentOptions segment;
  // Refuse bulk reads from a peer that is polling: two cores copying through the rings are faster.
  bool prefer_rings = true;
};

class ShmTransport final : public Transport {
 public:
  // `ranks` are this host's peers, `self` among them, and `leader` the first one's mailslot.
  // All of them must construct at the same time.
  ShmTransport(Receiver& receiver, std::vector<int> ranks, int self, Mailslot mailslot,
               std::string_view leader, const Secret& secret, const ShmOptions& options);

  std::string_view name() const override { return "shm"; }
  std::size_t packet_size(std::size_t message_size) const override;

  std::byte* reserve(int peer, std::size_t size) override {
    return mate_of(peer).channel.reserve(size);
  }

  Reader reader_of(int peer) const override { return mates_by_peer_[peer]->channel.reader(); }

  void commit(int peer, const Header& header, bool /*more*/) override {
    Mate& mate = *mates_by_peer_[peer];
    mate.channel.commit(header);
    wake(mate.member);
  }

  bool send(int peer, const Header& header, const void* payload, bool /*more*/) override {
    Mate& mate = mate_of(peer);
    std::byte* room = mate.channel.reserve(header.size);
    if (room == nullptr) [[unlikely]]
      return false;
    copy_bytes(room, payload, header.size, mate.channel.reader());
    mate.channel.commit(header);
    wake(mate.member);
    return true;
  }

  bool poll() override;

  // A short cut past poll() and the Receiver: watches one peer for `turns` more looks, and shows
  // its next packet to `accept(header, payload)`. If that returns false, the packet stays.
  template <typename Accept>
  bool take_next(int peer, std::uint32_t turns, Accept accept) {
    Mate* const mate = mates_by_peer_[peer];
    if (mate == nullptr) return false;
    const Slot* slot = nullptr;
    while ((slot = mate->channel.peek()) == nullptr) {
      if (turns-- == 0) return false;
      mate->channel.anticipate();
      relax();
    }
    if (!accept(slot->header, mate->channel.payload(*slot))) return false;
    if (mate->channel.take(*slot)) wake(mate->member);
    return true;
  }

  void* expose(int peer, const void* data, std::size_t size, Key& key) override;
  ReadResult read(int peer, const Key& key, void* to, std::size_t size, void* token) override;

  int begin_sleep() override;
  void end_sleep() override;
  void check_peers(int suspect) override;
  void close() override;

  // A quicker sleep for a process with no other transport: begin, poll once more, then nap. The nap
  // needs no lock, and a wake ends it.
  void begin_futex_sleep() { self_.sleep = Sleep::on_futex; }
  void end_futex_sleep() { self_.sleep = Sleep::awake; }
  bool nap(const timespec& longest) const;  // true if woken
  void wake(int peer) { wake(segment_.member(local_rank_of(peer))); }

  // Tells the peers whether this process is certain to poll soon.
  void set_attentive(bool attentive) {
    self_.attentive.store(attentive, std::memory_order_relaxed);
  }

  // A message of up to this size travels in one packet.
  std::size_t whole_packet_bytes() const { return whole_packet_bytes_; }

  bool crowded() const { return segment_.crowded(); }
  Seat& seat() const { return segment_.seat(::sched_getcpu()); }
  std::byte* region(int peer);

 private:
  struct Mate {
    Channel channel;
    Member& member;
    int peer;
    std::uint32_t reads = 0;
    CrossMemory memory;
    Mapping mapping;
  };

  Mate& mate_of(int peer) {
    Mate* mate = mates_by_peer_[peer];
    if (mate == nullptr) [[unlikely]]
      return call(peer);
    return *mate;
  }

  void wake(Member& member) {
    if (member.sleep.load(std::memory_order_relaxed) != Sleep::awake) [[unlikely]]
      rouse(member);
  }

  int local_rank_of(int peer) const { return local_ranks_[peer]; }
  Mate& open(int local_rank);
  Mate& call(int peer);
  void answer_callers();
  void rouse(Member& member);
  void drain(Mate& mate, const Slot* slot);
  bool is_attentive(const Mate& mate) const;
  bool read_together(Mate& mate, const Key& key, void* to, std::size_t size);
  void check_alive(int local_rank) const;

  Receiver& receiver_;
  std::vector<int> ranks_;
  std::vector<int> local_ranks_;  // by peer; -1 on other hosts
  Mailslot mailslot_;
  Segment segment_;
  Member& self_;
  bool prefer_rings_;
  std::size_t whole_packet_bytes_;
  std::uint32_t callers_seen_ = 0;
  std::vector<std::unique_ptr<Mate>> mates_;  // those whose channel is open
  std::vector<Mate*> mates_by_peer_;
  std::vector<Mapping> regions_;
};

}  // namespace roster::transport::shm
