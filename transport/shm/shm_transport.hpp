// The transport between the ranks of one host. Packets go to the receiver's inbox, except that a
// few busy pairs for each rank get a channel of their own. So memory grows with the number of
// ranks, and a poll takes the same time however many there are.
//
// In a channel, a short packet costs no allocation, lock, fence or system call; the class is final
// so that callers who know it get that path inlined.
//
// Having no fence, a sender can miss that its peer began to sleep in the same microsecond.
// A sleeper must therefore keep its first nap short, and poll again before a long one.
#pragma once

#include <sched.h>

#include <ctime>
#include <optional>
#include <vector>

#include "transport/exposed_buffers.hpp"
#include "transport/shm/channel.hpp"
#include "transport/shm/cross_memory.hpp"
#include "transport/shm/inbox.hpp"
#include "transport/shm/segment.hpp"
#include "transport/transport.hpp"

namespace roster::transport::shm {

struct ShmOptions {
  SegmentOptions segment;
  // Refuse bulk reads and long accesses if the peer is polling: two cores copying through the rings
  // are faster.
  bool prefer_rings = true;
  bool opens_regions = true;
};

class ShmTransport final : public Transport {
 public:
  static constexpr std::size_t most_channels = 8;  // of one rank

  // `members` are this host's processes, ascending, this one among them. `leader` is the address
  // of the first one's doorbell. All of them must construct at the same time.
  ShmTransport(Receiver& receiver, Directory& directory, std::vector<ProcessId> members,
               Doorbell doorbell, std::string_view leader, const Secret& secret,
               const ShmOptions& options);

  std::string_view name() const override { return "shm"; }
  std::size_t packet_size(std::size_t message_size) const override;

  std::byte* reserve(int peer, std::size_t size) override;
  bool shares_room() const override { return true; }
  void commit(int peer, const Header& header, bool more) override;

  bool send(int peer, const Header& header, const void* payload, bool more) override {
    LocalPeer* const other = peers_.find(peer);
    if (other == nullptr || !other->sends_by_channel) [[unlikely]]
      return Transport::send(peer, header, payload, more);
    Channel& channel = *other->channel;
    std::byte* room = channel.reserve(header.size);
    if (room == nullptr) [[unlikely]]
      return false;
    copy_bytes(room, payload, header.size);
    channel.commit(header);
    wake(other->member);
    return true;
  }

  bool poll() override;

  // A short cut past poll() and the Receiver: watches one peer for `turns` more polls, and shows
  // its next packet to `accept(header, payload)`. If that returns false, the packet stays. It must
  // return false for the transport's private kinds.
  template <typename Accept>
  bool take_next(int peer, std::uint32_t turns, Accept accept) {
    LocalPeer* const other = peers_.find(peer);
    if (other == nullptr || !other->receives_by_channel) return false;
    Channel& channel = *other->channel;
    const Slot* slot = nullptr;
    while ((slot = channel.peek()) == nullptr) {
      if (turns-- == 0) return false;
      channel.anticipate();
      relax();
    }
    if (!accept(slot->header, channel.payload(*slot))) return false;
    if (channel.take(*slot)) wake(other->member);
    return true;
  }

  void* expose(int peer, const void* data, std::size_t size, Key& key) override;
  void withdraw(void* handle) override { exposed_.remove(handle); }
  ReadResult read(int peer, const Key& key, void* to, std::size_t size, void* token) override;

  void* open_region(void* data, std::size_t size, RegionKey& key) override;
  AccessResult access(int peer, const RemoteAccess& access, void* token) override;

  int begin_sleep() override;
  void end_sleep() override;
  void check_peers(int suspect) override;
  void close() override;

  // A quicker sleep for a process with no other transport: begin, poll once more, then nap. The nap
  // needs no lock, and a wake ends it.
  void begin_futex_sleep() { self_.sleep = Sleep::on_futex; }
  void end_futex_sleep() { self_.sleep = Sleep::awake; }
  bool nap(const timespec& longest) const;  // true if woken

  // Each costs one load, unless that rank sleeps.
  void wake(int peer) { wake(local_peer(peer).member); }
  void wake_local(int local_rank) { wake(segment_.member(local_rank)); }
  void wake_self() { wake(self_); }

  // Tells the peers whether this process is about to poll.
  void set_attentive(bool attentive) {
    self_.attentive.store(attentive, std::memory_order_relaxed);
  }

  // A message of up to this size travels in one packet.
  std::size_t whole_packet_bytes() const { return whole_packet_bytes_; }

  bool crowded() const { return segment_.crowded(); }
  // When a rank last gave up the CPU that this one is on. The callers keep it up to date.
  std::atomic<std::int64_t>& last_yield_here() const {
    return segment_.cpu_state(::sched_getcpu()).yielded_at;
  }

  // Shared memory for the caller's own use: zero and page-aligned. Empty if a limit forbids it.
  Block allocate(std::size_t bytes) const { return segment_.allocate(bytes); }
  Block attach(BlockId id) const { return segment_.attach(id); }

  // Whether both directions between this rank and the peer use a channel now.
  bool has_channel(int peer) const;

 private:
  // The transport's own packets. All but the first go by inbox: see channel_setup.cpp.
  enum Kind : std::uint8_t {
    share_read = first_private_kind,  // its payload is a SplitRead
    offer_channel,                    // its label is a BlockId
    refuse_channel,
    enter_channel,
    leave_channel,
  };

  struct LocalPeer {
    LocalPeer(int number, int rank, Member& shown)
        : member(shown), peer(number), local_rank(rank), memory(shown) {}

    bool sends_by_channel = false;
    bool receives_by_channel = false;
    Member& member;
    std::optional<Channel> channel;
    int peer;
    int local_rank;
    Mapping inbox_memory;  // mapped by the first packet to it
    std::optional<Inbox> inbox;
    CrossMemory memory;

    Block channel_memory;
    std::optional<Kind> unsent;  // for want of room in its inbox
    int leaves = 0;              // how many of the two ends have left the channel
    std::uint32_t period = 0;    // in which `inbox_packets` were counted
    std::uint32_t inbox_packets = 0;
    std::uint32_t channel_packets_at_review = 0;
  };

  LocalPeer& local_peer(int peer) {
    LocalPeer* const known = peers_.find(peer);
    return known != nullptr ? *known : add_peer(peer);
  }

  void wake(Member& member) {
    if (member.sleep.load(std::memory_order_relaxed) != Sleep::awake) [[unlikely]]
      wake_sleeper(member);
  }

  // shm_transport.cpp
  int local_rank_of(ProcessId process) const;  // -1 on other hosts
  LocalPeer& add_peer(int peer);
  LocalPeer& sender_of(const Slot& slot);
  Inbox& inbox_of(LocalPeer& other);
  void drain_inbox();
  void drain_channel(LocalPeer& other, const Slot* slot);
  bool deliver(LocalPeer& other, const Header& header, const std::byte* payload);
  void wake_sleeper(Member& member);
  void check_alive(int local_rank) const;

  // bulk.cpp
  bool read_together(LocalPeer& owner, const Key& key, void* to, std::size_t size);
  void help_read(LocalPeer& reader, const std::byte* payload);

  // channel_setup.cpp
  void count_inbox_packet(LocalPeer& other);
  void close_idle_channels();
  bool open_channel(LocalPeer& other, Block memory);
  void free_channel(LocalPeer& other);
  void on_setup_packet(LocalPeer& other, const Header& header);
  void send_setup_packet(LocalPeer& other, Kind kind);
  bool try_setup_packet(LocalPeer& other);

  Receiver& receiver_;
  Directory& directory_;
  std::vector<ProcessId> members_;
  Doorbell doorbell_;
  Segment segment_;
  Member& self_;
  Mapping inbox_memory_;
  Inbox inbox_;
  bool prefer_rings_;
  bool opens_regions_;
  std::size_t whole_packet_bytes_;
  PeerTable<LocalPeer> peers_;
  std::vector<LocalPeer*> by_local_rank_;
  std::vector<LocalPeer*> polled_;       // those that send by channel
  std::vector<LocalPeer*> with_unsent_;  // those that await a setup packet
  std::uint32_t period_ = 0;
  std::uint32_t period_packets_ = 0;
  ExposedBuffers exposed_;
  std::uint32_t reads_ = 0;
};

}  // namespace roster::transport::shm
