// Put, get and the atomic operations, in every case. short_cuts.hpp has the commonest.
#pragma once

#include "mpi/rma/synchronization.hpp"

namespace roster::mpi::rma {

// Where an operation takes place.
struct Target {
  Member& member;
  Buffer buffer;  // its address is an offset, unless the member is mapped
};

[[noreturn, gnu::cold]] void refuse_range(const Window& window, const Member& member,
                                          Aint displacement, Count count, const Datatype& type);
[[noreturn, gnu::cold]] void refuse_sizes(std::size_t from, std::size_t to);

// Checks a call's arguments, and that an epoch allows the access.
inline Target find_target(Window& window, int rank, Aint displacement, Count count,
                          Datatype& type) {
  Member& member = window.member(rank);
  Count bytes = 0;
  if (count < 0 || !type.committed || __builtin_mul_overflow(count, type.size, &bytes))
      [[unlikely]] {
    check_unusual_buffer(&member, count, type);
  }
  if (member.open_in != window.epoch) [[unlikely]] {
    open_for_access(window, member);
  }
  const __int128 offset = __int128{displacement} * member.unit;
  Target target{member, Buffer::of(displaced(member.base, static_cast<Aint>(offset)), count, type)};
  if (bytes == 0) [[unlikely]] {
    return target;
  }
  bool is_inside = false;
  if (window.is_dynamic()) {
    is_inside = !member.is_mapped || window.regions.hold(target.buffer);
  } else {
    const __int128 first = offset + type.true_lower_bound;
    const __int128 last = first + __int128{count - 1} * type.extent;
    is_inside =
        std::min(first, last) >= 0 && std::max(first, last) + type.true_extent <= member.size;
  }
  if (!is_inside) [[unlikely]] {
    refuse_range(window, member, displacement, count, type);
  }
  return target;
}

// As in a message, the data may be shorter than the place for it.
inline void check_fit(const Buffer& from, const Buffer& to) {
  if (from.bytes > to.bytes) [[unlikely]] {
    refuse_sizes(from.bytes, to.bytes);
  }
}

inline void put(Window& window, Target& target, const Buffer& origin) {
  check_fit(origin, target.buffer);
  if (origin.bytes == 0) return;
  target.buffer.bytes = origin.bytes;
  *target.member.bytes_to += origin.bytes;
  if (!target.member.is_mapped) return put_remotely(window, target.member, target.buffer, origin);
  window.protocol.count(Action::put, Method::load_store, origin.bytes);
  copy(target.buffer, origin);
}

inline void get(Window& window, const Target& target, const Buffer& origin) {
  check_fit(target.buffer, origin);
  if (target.buffer.bytes == 0) return;
  *target.member.bytes_from += target.buffer.bytes;
  if (!target.member.is_mapped) return get_remotely(window, target.member, target.buffer, origin);
  window.protocol.count(Action::get, Method::load_store, target.buffer.bytes);
  copy(origin, target.buffer);
}

// The three buffers are as `apply` wants them.
inline void accumulate(Window& window, const Target& target, const Update& update,
                       const Buffer& operands, const Buffer& result) {
  Member& member = target.member;
  const std::size_t bytes = target.buffer.bytes;
  if (bytes == 0) return;
  if (update.code != Update::no_op) *member.bytes_to += bytes;
  if (result.bytes != 0) *member.bytes_from += bytes;
  if (!member.is_mapped) {
    return accumulate_remotely(window, member, update, target.buffer, operands, result);
  }
  window.protocol.count(result.bytes != 0 ? Action::get_accumulate : Action::accumulate,
                        Method::load_store, bytes);
  apply(update, *member.part, target.buffer, operands, result);
}

inline void swap(Window& window, const Target& target, const Primitive& primitive,
                 const void* replacement, const void* expected, void* result) {
  Member& member = target.member;
  const Buffer& buffer = target.buffer;
  *member.bytes_to += 2 * buffer.bytes;
  *member.bytes_from += buffer.bytes;
  if (!member.is_mapped) {
    return swap_remotely(window, member, {Update::replace, &primitive}, buffer, replacement,
                         expected, result);
  }
  window.protocol.count(Action::compare_and_swap, Method::load_store, buffer.bytes);
  compare_and_swap(*member.part, buffer.data, buffer.bytes, replacement, expected, result);
}

// Complete once the program may use the buffers of all operations so far on that member, if any.
Ref<Request> make_request(Window& window, const Member* member);

}  // namespace roster::mpi::rma
