#include "transport/shm/shm_transport.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace roster::transport::shm {
namespace {

constexpr std::size_t smallest_piece = 8 << 10;
constexpr std::size_t most_anticipated = 4;  // channels; more would slow every poll
constexpr int packets_per_poll = 64;         // from one queue, so that it cannot starve the rest

}  // namespace

ShmTransport::ShmTransport(Receiver& receiver, Directory& directory, std::vector<ProcessId> members,
                           Doorbell doorbell, std::string_view leader, const Secret& secret,
                           const ShmOptions& options)
    : receiver_(receiver),
      directory_(directory),
      members_(std::move(members)),
      doorbell_(std::move(doorbell)),
      segment_(directory.self() == members_.front()
                   ? Segment(doorbell_, secret, static_cast<int>(members_.size()), options.segment)
                   : Segment(doorbell_, secret, local_rank_of(directory.self()),
                             Doorbell::Address::from_text(leader))),
      self_(segment_.member(segment_.rank())),
      inbox_memory_(segment_.map_inbox(segment_.rank())),
      inbox_(inbox_memory_.get(), segment_.inbox_sizes(), segment_.count()),
      prefer_rings_(options.prefer_rings),
      opens_regions_(options.opens_regions),
      whole_packet_bytes_(packet_size(0)),
      by_local_rank_(members_.size()) {}

// Several pieces let the receiver copy one out while the sender copies the next in.
std::size_t ShmTransport::packet_size(std::size_t message_size) const {
  if (crowded()) return segment_.cell_bytes();
  return std::min(std::max(std::bit_floor(message_size / 4), smallest_piece),
                  segment_.cell_bytes());
}

int ShmTransport::local_rank_of(ProcessId process) const {
  const auto found = std::lower_bound(members_.begin(), members_.end(), process);
  return found != members_.end() && *found == process ? int(found - members_.begin()) : -1;
}

ShmTransport::LocalPeer& ShmTransport::add_peer(int peer) {
  const ProcessId process = directory_.process_of(peer);
  const int rank = local_rank_of(process);
  if (rank < 0) fail("{} shares no memory with this rank", directory_.describe(process));
  LocalPeer& other =
      peers_.add(peer, std::make_unique<LocalPeer>(peer, rank, segment_.member(rank)));
  return *(by_local_rank_[rank] = &other);
}

ShmTransport::LocalPeer& ShmTransport::sender_of(const Slot& slot) {
  const std::uint32_t rank = Inbox::sender_of(slot);
  if (rank >= members_.size()) fail("the shared memory of this host has been overwritten");
  LocalPeer* const known = by_local_rank_[rank];
  return known != nullptr ? *known : add_peer(directory_.peer_of(members_[rank]));
}

Inbox& ShmTransport::inbox_of(LocalPeer& other) {
  if (!other.inbox) {
    other.inbox_memory = segment_.map_inbox(other.local_rank);
    other.inbox.emplace(other.inbox_memory.get(), segment_.inbox_sizes(), segment_.count());
  }
  return *other.inbox;
}

std::byte* ShmTransport::reserve(int peer, std::size_t size) {
  LocalPeer& other = local_peer(peer);
  return other.sends_by_channel ? other.channel->reserve(size)
                                : inbox_of(other).reserve(segment_.rank(), size);
}

void ShmTransport::commit(int peer, const Header& header, bool /*more*/) {
  LocalPeer& other = *peers_.find(peer);
  if (other.sends_by_channel) {
    other.channel->commit(header);
  } else {
    other.inbox->commit(segment_.rank(), header);
    count_inbox_packet(other);
  }
  wake(other.member);
}

bool ShmTransport::poll() {
  bool has_moved = inbox_.peek() != nullptr;
  if (has_moved) drain_inbox();
  for (LocalPeer* other : polled_) {
    if (const Slot* slot = other->channel->peek()) {
      drain_channel(*other, slot);
      has_moved = true;
    } else if (polled_.size() <= most_anticipated) {
      other->channel->anticipate();
    }
  }
  if (!with_unsent_.empty()) [[unlikely]]
    std::erase_if(with_unsent_, [this](LocalPeer* other) { return try_setup_packet(*other); });
  return has_moved;
}

void ShmTransport::drain_inbox() {
  bool has_made_room = false;
  bool wants_more = true;
  for (int left = packets_per_poll; wants_more && left > 0; --left) {
    const Slot* const slot = inbox_.peek();
    if (slot == nullptr) break;
    LocalPeer& other = sender_of(*slot);
    if (slot->header.kind > share_read) [[unlikely]] {
      on_setup_packet(other, slot->header);
    } else {
      wants_more = deliver(other, slot->header, inbox_.payload(*slot));
    }
    has_made_room |= inbox_.take();
    count_inbox_packet(other);
  }
  if (has_made_room) inbox_.wake_waiters([this](int sender) { wake_local(sender); });
}

inline bool ShmTransport::deliver(LocalPeer& other, const Header& header,
                                  const std::byte* payload) {
  if (header.kind != share_read) [[likely]]
    return receiver_.receive(other.peer, header, payload);
  help_read(other, payload);
  return true;
}

void ShmTransport::drain_channel(LocalPeer& other, const Slot* slot) {
  Channel& channel = *other.channel;
  for (int left = packets_per_poll; slot != nullptr; slot = channel.peek()) {
    const bool wants_more = deliver(other, slot->header, channel.payload(*slot));
    if (channel.take(*slot)) wake(other.member);
    if (!wants_more || --left == 0) break;
  }
}

int ShmTransport::begin_sleep() {
  self_.sleep = Sleep::on_descriptors;
  return doorbell_.descriptor();
}

void ShmTransport::end_sleep() {
  self_.sleep = Sleep::awake;
  doorbell_.clear();
}

bool ShmTransport::nap(const timespec& longest) const {
  ::syscall(SYS_futex, &self_.sleep, FUTEX_WAIT, Sleep::on_futex, &longest);
  return self_.sleep == Sleep::awake;
}

void ShmTransport::wake_sleeper(Member& member) {
  // Only the first of several wakers pays for a system call.
  const Sleep sleep = member.sleep.exchange(Sleep::awake);
  if (sleep == Sleep::on_futex) {
    ::syscall(SYS_futex, &member.sleep, FUTEX_WAKE, 1);
  } else if (sleep == Sleep::on_descriptors) {
    // Unread datagrams count against the sender's socket; a fresh one has room.
    if (!doorbell_.ring(member.doorbell)) Doorbell().ring(member.doorbell);
  }
}

// Each rank watches the next, so that some rank notices any death at a constant cost.
void ShmTransport::check_peers(int suspect) {
  check_alive((segment_.rank() + 1) % segment_.count());
  const int rank = suspect < 0 ? -1 : local_rank_of(directory_.process_of(suspect));
  if (rank >= 0) check_alive(rank);
}

void ShmTransport::check_alive(int local_rank) const {
  if (segment_.has_died(local_rank)) {
    throw PeerLost(
        fmt::format("{} ended without finalizing", directory_.describe(members_[local_rank])));
  }
}

void ShmTransport::close() { self_.present = false; }

}  // namespace roster::transport::shm
