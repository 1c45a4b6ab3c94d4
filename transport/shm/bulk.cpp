// Single-copy reads and writes between the ranks of one host.
#include "transport/memcheck.hpp"
#include "transport/shm/shm_transport.hpp"

namespace roster::transport::shm {
namespace {

constexpr std::size_t shortest_worth_a_system_call = 16 << 10;
// The other rank may be a few calls away from its wait. A short access can afford fewer turns.
constexpr int read_turns = 64;
constexpr int access_turns = 16;

bool is_attentive(const Member& member) { return member.attentive.load(std::memory_order_relaxed); }

bool becomes_attentive(const Member& member, int turns) {
  for (; turns > 0 && !is_attentive(member); --turns) relax();
  return turns > 0;
}

bool carry_out(CrossMemory& memory, const RemoteAccess& access) {
  return access.kind == RemoteAccess::Kind::put
             ? memory.write(access.address, access.local, access.size)
             : access.kind == RemoteAccess::Kind::get &&
                   memory.read(access.address, access.local, access.size);
}

}  // namespace

// The reader gives the address to the kernel alone, and names the buffer to its owner by number.
void* ShmTransport::expose(int peer, const void* data, std::size_t size, Key& key) {
  void* const handle = exposed_.add(peer, data, size, key);
  key.address = reinterpret_cast<std::uintptr_t>(data);
  return handle;
}

ReadResult ShmTransport::read(int peer, const Key& key, void* to, std::size_t size,
                              void* /*token*/) {
  LocalPeer& owner = local_peer(peer);
  if (prefer_rings_ && becomes_attentive(owner.member, read_turns)) return ReadResult::refused;
  const bool finished = crowded()
                            ? owner.memory.read(key.address, to, size)
                            : owner.memory.is_allowed() && read_together(owner, key, to, size);
  return finished ? ReadResult::finished : ReadResult::refused;
}

// The kernel decides who may copy, so there is nothing to open.
void* ShmTransport::open_region(void* /*data*/, std::size_t /*size*/, RegionKey& key) {
  key = {.is_open = opens_regions_ ? 1U : 0U};
  return nullptr;
}

AccessResult ShmTransport::access(int peer, const RemoteAccess& access, void* /*token*/) {
  LocalPeer& owner = local_peer(peer);
  const bool is_short = access.size < shortest_worth_a_system_call;
  const bool may_use_rings = !crowded() && (is_short || prefer_rings_);
  if ((is_short && access.owner_will_poll) || (may_use_rings && is_attentive(owner.member))) {
    return AccessResult::refused;
  }
  // Two ranks that access each other would otherwise each find the other busy with a system call.
  const bool was_attentive = is_attentive(self_);
  set_attentive(true);
  const bool is_done = !(may_use_rings && becomes_attentive(owner.member, access_turns)) &&
                       carry_out(owner.memory, access);
  set_attentive(was_attentive);
  return is_done ? AccessResult::finished : AccessResult::refused;
}

bool ShmTransport::read_together(LocalPeer& owner, const Key& key, void* to, std::size_t size) {
  const SplitRead read{ExposedBuffers::number_in(key), reinterpret_cast<std::uintptr_t>(to), size,
                       ++reads_};
  SharedRead& shared = self_.read;
  shared.failed = false;
  shared.parts_settled = 0;
  shared.next_part = read.number << 32;
  // With no room for this packet, the reader simply claims every part.
  send(owner.peer, {.size = sizeof read, .kind = share_read}, &read, false);
  owner.memory.read_parts(read, key.address, shared);
  for (unsigned turn = 1; shared.parts_settled != read.parts(); ++turn) {
    relax();
    if (turn % 1024 != 0) continue;
    check_alive(owner.local_rank);
    ::sched_yield();
  }
  mark_defined(to, size);
  return !shared.failed;
}

// The read is often over by now, and its buffer withdrawn.
void ShmTransport::help_read(LocalPeer& reader, const std::byte* payload) {
  SplitRead read;
  std::memcpy(&read, payload, sizeof read);
  const std::byte* const from = exposed_.find(reader.peer, read.buffer, read.size);
  if (from != nullptr && read.size > 0) reader.memory.write_parts(read, from, reader.member.read);
}

}  // namespace roster::transport::shm
