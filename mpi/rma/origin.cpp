#include "mpi/rma/origin.hpp"

#include <algorithm>
#include <cstring>

namespace roster::mpi::rma {
namespace {

using transport::AccessResult;
using transport::RemoteAccess;

// A dynamic window's memory may be detached at any time, so each remote access first asks the
// target.
constexpr std::size_t smallest_worth_asking = 128 << 10;

std::uint64_t offset_of(const Buffer& target) {
  return reinterpret_cast<std::uintptr_t>(target.data);
}

template <typename Condition>
void wait_for(const Window& window, const Member& member, Condition condition) {
  if (condition()) return;
  Waiter waiter;
  do {
    waiter.set_awaited(awaited_of(window, member));
    waiter.step();
  } while (!condition());
}

void mark_busy(Window& window, Member& member) {
  if (!std::exchange(member.pending.is_listed, true)) window.busy.push_back(&member);
}

void mark_borrower(Window& window, Member& member) {
  if (!std::exchange(member.pending.is_borrower, true)) window.borrowers.push_back(&member);
}

// One packet, and where its answer goes if it has one.
struct Outgoing {
  transport::Header header;
  std::span<const std::byte> head;
  Buffer data;
  std::size_t offset = 0;  // in the data and in the answer's buffer
  const Buffer* answer = nullptr;
  std::size_t answer_size = 0;
};

constexpr Buffer no_bytes;

bool try_send_now(Window& window, Member& member, const Outgoing& packet) {
  if (!try_send_packet(*member.endpoint, packet.header, packet.head, packet.data, packet.offset)) {
    return false;
  }
  mark_busy(window, member);
  Pending& pending = member.pending;
  pending.early_bytes += charge_per_packet + packet.header.size;
  pending.is_unconfirmed = packet.answer == nullptr;
  if (packet.answer != nullptr) {
    ++pending.asked;
    if (packet.answer_size != 0) mark_borrower(window, member);
    pending.answers.push_back(
        {*packet.answer, packet.answer->layout, packet.offset, packet.answer_size});
    pending.awaited_bytes += charge_per_packet + packet.answer_size;
  }
  return true;
}

// False if there was no room. Afterwards, the last answer asked for confirms all that has gone.
bool try_ask_for_confirmation(Window& window, Member& member) {
  return !member.pending.is_unconfirmed ||
         try_send_now(window, member,
                      {.header = header_of(Packet::flush, window.context), .answer = &no_bytes});
}

// Keeps to the limits in packets.hpp.
bool try_send_within_limits(Window& window, Member& member, const Outgoing& packet) {
  const Pending& pending = member.pending;
  if (pending.is_lock_pending() &&
      pending.early_bytes + charge_per_packet + packet.header.size > most_early_bytes) {
    if (pending.asked < pending.lock_answer) try_ask_for_confirmation(window, member);
    return false;
  }
  if (packet.answer != nullptr && pending.awaited_bytes + packet.answer_size > most_awaited_bytes) {
    return false;
  }
  return try_send_now(window, member, packet);
}

void send(Window& window, Member& member, const Outgoing& packet) {
  wait_for(window, member, [&] { return try_send_within_limits(window, member, packet); });
}

// Cuts an operation into packets, from byte `done` on. It has data, an answer, or both.
void send_in_pieces(Window& window, Member& member, Packet type, const Update* update,
                    const Buffer& target, const Buffer* data, const Buffer* answer,
                    std::size_t done = 0) {
  // Another thread may free them while this one waits.
  const Ref<Datatype> layouts[] = {target.layout, data != nullptr ? data->layout : nullptr,
                                   answer != nullptr ? answer->layout : nullptr};
  const std::size_t unit = update != nullptr ? update->unit() : 1;
  const std::uint32_t code = update != nullptr ? update->encoded() : 0;
  const std::size_t room =
      std::min(member.endpoint->transport().packet_size(target.bytes), largest_answer);
  std::vector<Segment> listed;
  while (done < target.bytes) {
    std::uint64_t offset = offset_of(target);
    std::size_t size = target.bytes - done;
    Segment whole{};
    std::span<const Segment> segments;
    if (target.is_contiguous()) {
      offset += done;
      if (size > room) size = room - room % unit;
      whole = {.length = static_cast<std::uint32_t>(size), .count = 1};
      if (data == nullptr) segments = {&whole, 1};
    } else {
      size = list_segments(target, done, room, unit, listed);
      segments = listed;
    }
    const std::uint32_t extra = static_cast<std::uint32_t>(segments.size()) << 16 | code;
    const std::size_t payload = segments.size_bytes() + (data != nullptr ? size : 0);
    send(window, member,
         {header_of(type, window.context, offset, extra, payload), std::as_bytes(segments),
          data != nullptr ? *data : no_bytes, done, answer, size});
    done += size;
  }
}

Description ask_for_description(Window& window, Member& member, std::uint64_t offset) {
  Description description{};
  const Buffer answer = Buffer::of_bytes(&description, sizeof description);
  send(window, member,
       {.header = header_of(Packet::describe, window.context, offset),
        .answer = &answer,
        .answer_size = sizeof description});
  const std::uint64_t asked = member.pending.asked;
  wait_for(window, member, [&] { return member.pending.answered >= asked; });
  return description;
}

// False if the transport refuses.
bool start_access(Window& window, Member& member, const RemoteAccess& access) {
  Pending& pending = member.pending;
  AccessResult result{};
  wait_for(window, member, [&] {
    try {
      result = member.endpoint->transport().access(member.endpoint->number, access,
                                                   static_cast<ReadToken*>(&pending));
    } catch (const std::exception&) {
      end_job_on_failure();
    }
    return result != AccessResult::no_room;
  });
  // While the transport copied, it may have told the peers that this process would poll next.
  if (result == AccessResult::finished) progress(0);
  if (result == AccessResult::started || result == AccessResult::copied) {
    mark_busy(window, member);
    ++pending.started;
  }
  if (result == AccessResult::started) {
    mark_borrower(window, member);
    pending.last_with_buffer = pending.started;
  }
  return result != AccessResult::refused;
}

// Nothing if only packets will do.
std::optional<RemoteAccess> direct_access(Window& window, Member& member, RemoteAccess::Kind kind,
                                          const Buffer& target, const Buffer& origin) {
  if (member.key.is_open == 0 || !target.is_contiguous() || !origin.is_contiguous()) return {};
  const bool is_passive =
      window.access == Window::Access::lock || window.access == Window::Access::lock_all;
  RemoteAccess access{kind, !is_passive, member.key, member.address + offset_of(target)};
  if (window.is_dynamic()) {
    if (target.bytes < smallest_worth_asking) return {};
    const Description region = ask_for_description(window, member, access.address);
    if (region.size <= 0) return {};
    member.key.is_open = region.key.is_open;
    const std::uint64_t rest = region.address + region.size - access.address;
    if (region.key.is_open == 0 || rest < target.bytes) return {};
    access.key = region.key;
  } else if (member.pending.is_lock_pending()) {
    if (member.pending.early_bytes + target.bytes < most_early_bytes) return {};
    flush_pending(window, member, Completion::remote);
  }
  return access;
}

// Atomics must keep their order, which the adapter's and the packets' do only among themselves.
bool try_adapter_atomic(Window& window, Member& member, RemoteAccess::Kind kind,
                        const Buffer& target, const void* operand, const void* expected,
                        void* result) {
  RemoteAccess access{kind,
                      false,
                      member.key,
                      member.address + offset_of(target),
                      static_cast<std::byte*>(result),
                      sizeof(std::uint64_t)};
  if (member.key.has_atomics == 0 || member.pending.has_packets() || target.bytes != access.size ||
      !target.is_contiguous() || access.address % access.size != 0) {
    return false;
  }
  if (operand != nullptr) std::memcpy(&access.operand, operand, access.size);
  if (expected != nullptr) std::memcpy(&access.expected, expected, access.size);
  if (!start_access(window, member, access)) return false;
  member.pending.last_atomic = member.pending.started;
  return true;
}

void wait_for_adapter_atomics(const Window& window, const Member& member) {
  wait_for(window, member, [&] { return member.pending.finished >= member.pending.last_atomic; });
}

void count_transfer(Window& window, const Member& member, Action action, std::size_t bytes,
                    bool is_direct) {
  const Method direct =
      member.endpoint->route == instance->transports.shm.get() ? Method::single_copy : Method::rdma;
  window.protocol.count(action, is_direct ? direct : Method::packets, bytes);
}

// The transport chooses for each piece, since the target may begin or stop waiting meanwhile.
void put_or_get(Window& window, Member& member, Action action, const Buffer& target,
                const Buffer& origin) {
  const bool is_put = action == Action::put;
  auto access = direct_access(
      window, member, is_put ? RemoteAccess::Kind::put : RemoteAccess::Kind::get, target, origin);
  std::size_t direct = 0;
  Buffer so_far = target;
  for (std::size_t done = 0; done < target.bytes; done = so_far.bytes) {
    if (access) {
      so_far.bytes = std::min(target.bytes, done + transport::largest_access);
      access->local = origin.data + done;
      access->size = so_far.bytes - done;
      const bool is_taken = start_access(window, member, *access);
      access->address += access->size;
      if (is_taken) {
        direct += access->size;
        continue;
      }
    }
    send_in_pieces(window, member, is_put ? Packet::put : Packet::get, nullptr, so_far,
                   is_put ? &origin : nullptr, is_put ? nullptr : &origin, done);
  }
  if (direct != 0) count_transfer(window, member, action, direct, true);
  if (direct != target.bytes) count_transfer(window, member, action, target.bytes - direct, false);
}

// What a flush waits for.
struct Goal {
  Member* member;
  std::uint64_t answers;
  std::uint64_t accesses;
};

Goal begin_flush(Window& window, Member& member, Completion completion) {
  const Pending& pending = member.pending;
  if (completion == Completion::remote) {
    wait_for(window, member, [&] { return try_ask_for_confirmation(window, member); });
  }
  return {&member, pending.asked,
          completion == Completion::local ? pending.last_with_buffer : pending.started};
}

void end_flush(const Window& window, const Goal& goal) {
  const Pending& pending = goal.member->pending;
  wait_for(window, *goal.member,
           [&] { return pending.answered >= goal.answers && pending.finished >= goal.accesses; });
}

void finish_answer(Pending& pending) {
  pending.answers.pop_front();
  pending.awaited_bytes -= charge_per_packet;
  ++pending.answered;
}

}  // namespace

void put_remotely(Window& window, Member& member, const Buffer& target, const Buffer& origin) {
  put_or_get(window, member, Action::put, target, origin);
}

void get_remotely(Window& window, Member& member, const Buffer& target, const Buffer& origin) {
  put_or_get(window, member, Action::get, target, origin);
}

void accumulate_remotely(Window& window, Member& member, const Update& update, const Buffer& target,
                         const Buffer& operands, const Buffer& result) {
  const bool fetches = result.bytes != 0;
  const bool only_fetches = update.code == Update::no_op;
  const bool adds = only_fetches || update.code == static_cast<std::uint8_t>(Arithmetic::sum);
  const bool is_direct =
      fetches && adds && update.is_on_words() && operands.is_contiguous() &&
      result.is_contiguous() &&
      try_adapter_atomic(window, member, RemoteAccess::Kind::fetch_and_add, target,
                         only_fetches ? nullptr : operands.data, nullptr, result.data);
  if (!is_direct) {
    wait_for_adapter_atomics(window, member);
    send_in_pieces(window, member, fetches ? Packet::get_accumulate : Packet::accumulate, &update,
                   target, only_fetches ? nullptr : &operands, fetches ? &result : nullptr);
  }
  count_transfer(window, member, fetches ? Action::get_accumulate : Action::accumulate,
                 target.bytes, is_direct);
}

void swap_remotely(Window& window, Member& member, const Update& type, const Buffer& target,
                   const void* replacement, const void* expected, void* result) {
  const std::size_t size = target.bytes;
  const bool is_direct =
      type.is_on_words() && try_adapter_atomic(window, member, RemoteAccess::Kind::compare_and_swap,
                                               target, replacement, expected, result);
  if (!is_direct) {
    wait_for_adapter_atomics(window, member);
    const Buffer answer = Buffer::of_bytes(result, size);
    send(window, member,
         {header_of(Packet::compare_and_swap, window.context, offset_of(target), 0, 2 * size),
          {static_cast<const std::byte*>(replacement), size},
          Buffer::of_bytes(expected, size),
          0,
          &answer,
          size});
  }
  count_transfer(window, member, Action::compare_and_swap, size, is_direct);
}

void describe(Window& window, Member& member) {
  const Description description = ask_for_description(window, member, 0);
  member.size = std::max<Aint>(description.size, 0);
  member.unit = description.unit;
  member.address = description.address;
  member.key = description.key;
  member.is_described = true;
}

void send_control(Window& window, Member& member, Packet type, std::uint64_t word,
                  std::uint32_t extra) {
  const Outgoing packet{.header = header_of(type, window.context, word, extra),
                        .answer = type == Packet::unlock ? &no_bytes : nullptr};
  wait_for(window, member, [&] { return try_send_now(window, member, packet); });
}

void push(Member& member) try {
  member.endpoint->transport().flush();
} catch (const std::exception&) {
  end_job_on_failure();
}

void flush_pending(Window& window, Member& member, Completion completion) {
  end_flush(window, begin_flush(window, member, completion));
}

void flush_busy(Window& window, Completion completion) {
  // Other threads may change the list while this one waits.
  std::vector<Goal> goals;
  const auto& members = completion == Completion::local ? window.borrowers : window.busy;
  goals.reserve(members.size());
  for (Member* const member : members) goals.push_back({member});
  for (Goal& goal : goals) goal = begin_flush(window, *goal.member, completion);
  for (const Goal& goal : goals) end_flush(window, goal);
  std::erase_if(window.borrowers, [](Member* member) {
    Pending& pending = member->pending;
    pending.is_borrower =
        pending.answered != pending.asked || pending.finished < pending.last_with_buffer;
    return !pending.is_borrower;
  });
  if (completion == Completion::local) return;
  std::erase_if(window.busy, [](Member* member) {
    Pending& pending = member->pending;
    pending.is_listed = pending.has_packets() || pending.finished != pending.started;
    return !pending.is_listed;
  });
}

Awaited awaited_lock(const Window& window, int rank, int holder) {
  const bool is_known = holder >= 0 && holder < window.ranks->size();
  return {.kind = Awaited::Kind::lock,
          .tag = window.ranks->processes[rank].rank,
          .peer = is_known ? &window.ranks->processes.endpoint(holder) : nullptr};
}

Awaited awaited_of(const Window& window, const Member& member) {
  if (member.pending.is_lock_pending() && member.pending.lock_holder) {
    return awaited_lock(window, member.rank, *member.pending.lock_holder);
  }
  return {.kind = Awaited::Kind::process, .peer = member.endpoint};
}

bool take_answer(Member& member, const std::byte* payload, std::size_t size) {
  Pending& pending = member.pending;
  if (pending.answers.empty() || size > pending.answers.front().size) return false;
  AwaitedAnswer& answer = pending.answers.front();
  answer.buffer.unpack(answer.offset, payload, size);
  answer.offset += size;
  answer.size -= size;
  pending.awaited_bytes -= size;
  if (answer.size == 0) finish_answer(pending);
  return true;
}

bool take_refusal(Window& window, Member& member, const transport::Header& header) {
  Pending& pending = member.pending;
  if (header.extra != 0) {
    if (pending.answers.empty()) return false;
    pending.awaited_bytes -= pending.answers.front().size;
    finish_answer(pending);
  }
  if (!window.late_error) {
    window.late_error =
        fmt::format("an access at {:#x} went beyond the memory that rank {} has attached",
                    header.label[1], member.rank);
  }
  return true;
}

}  // namespace roster::mpi::rma
