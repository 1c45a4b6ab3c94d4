#include "transport/shm/shm_transport.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace roster::transport::shm {
namespace {

constexpr std::uint8_t invitation_kind = first_private_kind;  // its payload is a SplitRead
constexpr std::size_t smallest_piece = 8 << 10;
constexpr std::size_t most_anticipated = 4;  // channels; more would slow every poll
constexpr int packets_per_poll = 64;         // from one peer, so that it cannot starve the rest
constexpr int attention_turns = 64;          // a sender may be a few calls away from its wait

std::vector<int> invert_ranks(const std::vector<int>& ranks) {
  std::vector<int> places(ranks.back() + 1, -1);
  for (int place = 0; const int rank : ranks) places[rank] = place++;
  return places;
}

}  // namespace

ShmTransport::ShmTransport(Receiver& receiver, std::vector<int> ranks, int self, Mailslot mailslot,
                           std::string_view leader, const Secret& secret, const ShmOptions& options)
    : receiver_(receiver),
      ranks_(std::move(ranks)),
      local_ranks_(invert_ranks(ranks_)),
      mailslot_(std::move(mailslot)),
      segment_(self == ranks_.front()
                   ? Segment(mailslot_, secret, static_cast<int>(ranks_.size()), options.segment)
                   : Segment(mailslot_, secret, local_rank_of(self),
                             Mailslot::Address::from_text(leader))),
      self_(segment_.member(segment_.rank())),
      prefer_rings_(options.prefer_rings),
      whole_packet_bytes_(packet_size(0)),
      mates_by_peer_(local_ranks_.size()),
      regions_(ranks_.size()) {}

// Several pieces let the receiver copy one out while the sender copies the next in.
std::size_t ShmTransport::packet_size(std::size_t message_size) const {
  if (crowded()) return segment_.cell_bytes();
  return std::min(std::max(std::bit_floor(message_size / 4), smallest_piece),
                  segment_.cell_bytes());
}

ShmTransport::Mate& ShmTransport::open(int local_rank) {
  Mapping mapping = segment_.map_channel(local_rank);
  const Channel channel(mapping.get(), segment_.ring_sizes(), segment_.rank() < local_rank ? 0 : 1);
  Member& member = segment_.member(local_rank);
  const int peer = ranks_[local_rank];
  mates_.push_back(std::make_unique<Mate>(
      Mate{channel, member, peer, 0, CrossMemory(member), std::move(mapping)}));
  return *(mates_by_peer_[peer] = mates_.back().get());
}

ShmTransport::Mate& ShmTransport::call(int peer) {
  const int other = local_rank_of(peer);
  Mate& mate = open(other);
  segment_.callers_of(other)[segment_.rank() / 64] |= std::uint64_t{1} << (segment_.rank() % 64);
  ++mate.member.callers;
  return mate;
}

void ShmTransport::answer_callers() {
  callers_seen_ = self_.callers;
  for (int first = 0; const auto& word : segment_.callers_of(segment_.rank())) {
    for (std::uint64_t bits = word; bits != 0; bits &= bits - 1) {
      const int caller = first + std::countr_zero(bits);
      if (mates_by_peer_[ranks_[caller]] == nullptr) open(caller);
    }
    first += 64;
  }
}

bool ShmTransport::poll() {
  if (self_.callers.load(std::memory_order_relaxed) != callers_seen_) [[unlikely]]
    answer_callers();
  bool delivered = false;
  // By index: the receiver may open more channels.
  for (std::size_t i = 0; i < mates_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    if (const Slot* slot = mates_[i]->channel.peek()) {
      drain(*mates_[i], slot);
      delivered = true;
    } else if (mates_.size() <= most_anticipated) {
      mates_[i]->channel.anticipate();
    }
  }
  return delivered;
}

inline void ShmTransport::drain(Mate& mate, const Slot* slot) {
  for (int left = packets_per_poll; slot != nullptr; slot = mate.channel.peek()) {
    const std::byte* payload = mate.channel.payload(*slot);
    bool wants_more = true;
    if (slot->header.kind == invitation_kind) [[unlikely]] {
      SplitRead read;
      std::memcpy(&read, payload, sizeof read);
      mate.memory.write_parts(read, mate.channel.other_read());
    } else {
      wants_more = receiver_.receive(mate.peer, slot->header, payload);
    }
    if (mate.channel.take(*slot)) wake(mate.member);
    if (!wants_more || --left == 0) break;
  }
}

void* ShmTransport::expose(int /*peer*/, const void* data, std::size_t /*size*/, Key& key) {
  key = {.address = reinterpret_cast<std::uintptr_t>(data)};
  return this;
}

ReadResult ShmTransport::read(int peer, const Key& key, void* to, std::size_t size,
                              void* /*token*/) {
  Mate& mate = mate_of(peer);
  if (prefer_rings_ && is_attentive(mate)) return ReadResult::refused;
  const bool finished = crowded() ? mate.memory.read(key.address, to, size)
                                  : mate.memory.is_allowed() && read_together(mate, key, to, size);
  return finished ? ReadResult::finished : ReadResult::refused;
}

bool ShmTransport::is_attentive(const Mate& mate) const {
  for (int turn = 0; turn < attention_turns; ++turn) {
    if (mate.member.attentive.load(std::memory_order_relaxed)) return true;
    relax();
  }
  return false;
}

bool ShmTransport::read_together(Mate& mate, const Key& key, void* to, std::size_t size) {
  const SplitRead read{key.address, reinterpret_cast<std::uintptr_t>(to), size, ++mate.reads};
  SharedRead& shared = mate.channel.own_read();
  shared.failed = false;
  shared.parts_settled = 0;
  shared.next_part = std::uint64_t{read.number} << 32;
  // With no room for the invitation, this rank simply claims every part.
  send(mate.peer, {.size = sizeof read, .kind = invitation_kind}, &read, false);
  mate.memory.read_parts(read, shared);
  for (unsigned turn = 1; shared.parts_settled != read.parts(); ++turn) {
    relax();
    if (turn % 1024 != 0) continue;
    check_alive(local_rank_of(mate.peer));
    ::sched_yield();
  }
  return !shared.failed;
}

int ShmTransport::begin_sleep() {
  self_.sleep = Sleep::on_descriptors;
  return mailslot_.descriptor();
}

void ShmTransport::end_sleep() {
  self_.sleep = Sleep::awake;
  mailslot_.discard_knocks();
}

bool ShmTransport::nap(const timespec& longest) const {
  ::syscall(SYS_futex, &self_.sleep, FUTEX_WAIT, Sleep::on_futex, &longest);
  return self_.sleep == Sleep::awake;
}

void ShmTransport::rouse(Member& member) {
  // Only the first of several wakers pays for a system call.
  const Sleep sleep = member.sleep.exchange(Sleep::awake);
  if (sleep == Sleep::on_futex) {
    ::syscall(SYS_futex, &member.sleep, FUTEX_WAKE, 1);
  } else if (sleep == Sleep::on_descriptors) {
    // Unread knocks count against the sender's socket; a fresh one has room.
    if (!mailslot_.knock(member.mailslot)) Mailslot().knock(member.mailslot);
  }
}

// Each rank watches the next, so that some rank notices any death at a constant cost.
void ShmTransport::check_peers(int suspect) {
  check_alive((segment_.rank() + 1) % segment_.count());
  if (suspect >= 0 && suspect < std::ssize(local_ranks_) && local_rank_of(suspect) >= 0) {
    check_alive(local_rank_of(suspect));
  }
}

void ShmTransport::check_alive(int local_rank) const {
  if (segment_.has_died(local_rank)) {
    throw PeerLost(fmt::format("rank {} ended without finalizing", ranks_[local_rank]));
  }
}

void ShmTransport::close() { self_.present = false; }

std::byte* ShmTransport::region(int peer) {
  Mapping& region = regions_[local_rank_of(peer)];
  if (!region) region = segment_.map_region(local_rank_of(peer));
  return region.get();
}

}  // namespace roster::transport::shm
