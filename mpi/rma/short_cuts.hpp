// The operations in their commonest case, which takes nanoseconds: one datatype without gaps on
// both sides, and mapped memory of a rank that this epoch has accessed before. Each returns false,
// having done nothing, in any other case and on any mistake.
#pragma once

#include "mpi/rma/accumulate.hpp"
#include "mpi/rma/window.hpp"

namespace roster::mpi::rma {

class ShortCut {
 public:
  [[gnu::always_inline]] ShortCut(Window& window, int rank, Aint displacement, Count count,
                                  Handle<Datatype> type)
      : window_(window),
        member_(window.recent_member(rank)),
        type_(static_cast<Datatype*>(find_object(Datatype::kind, type.number))) {
    is_open_ = member_ != nullptr && member_->open_in == window.epoch && type_ != nullptr &&
               type_->committed && type_->dense && type_->true_lower_bound == 0 &&
               !__builtin_mul_overflow(count, type_->size, &bytes_) &&
               !__builtin_mul_overflow(displacement, member_->unit, &offset_) && offset_ >= 0 &&
               bytes_ > 0 && bytes_ <= member_->mapped_size - offset_;
  }

  [[gnu::always_inline]] bool put(const void* origin) const {
    if (!is_open_ || !is_address(origin)) return false;
    *member_->bytes_to += bytes_;
    count(Action::put);
    move(target(), origin);
    return true;
  }

  [[gnu::always_inline]] bool get(void* origin) const {
    if (!is_open_ || !is_address(origin)) return false;
    *member_->bytes_from += bytes_;
    count(Action::get);
    move(origin, target());
    return true;
  }

  // On one value of 4 or 8 bytes, by the arithmetic that the operation did last.
  template <bool Fetches>
  [[gnu::always_inline]] bool accumulate(const void* operand, void* result,
                                         Handle<Operation> op) const {
    const auto* const operation = static_cast<Operation*>(find_object(Operation::kind, op.number));
    if (!is_one_value() || operation == nullptr || operation->last_primitive != type_->primitive ||
        !is_address(operand) || (Fetches && !is_address(result))) {
      return false;
    }
    *member_->bytes_to += bytes_;
    if (Fetches) *member_->bytes_from += bytes_;
    count(Fetches ? Action::get_accumulate : Action::accumulate);
    const auto combine = [&](auto /*old*/) {
      operation->last_kernel(target(), static_cast<const std::byte*>(operand), target(), bytes_);
    };
    exchange(Fetches ? result : nullptr, combine);
    return true;
  }

  // The caller has checked the datatype and the addresses.
  [[gnu::always_inline]] bool swap(const void* replacement, const void* expected,
                                   void* result) const {
    if (!is_one_value()) return false;
    *member_->bytes_to += 2 * bytes_;
    *member_->bytes_from += bytes_;
    count(Action::compare_and_swap);
    exchange(result, [&](auto old) {
      if (std::memcmp(&old, expected, sizeof old) == 0)
        std::memmove(target(), replacement, sizeof old);
    });
    return true;
  }

 private:
  static bool is_address(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) > in_place_address.number;
  }
  std::byte* target() const { return member_->base + offset_; }
  void count(Action action) const { window_.protocol.count(action, Method::load_store, bytes_); }

  bool is_one_value() const {
    return is_open_ && (bytes_ == 8 || bytes_ == 4) && type_->primitive != nullptr &&
           !member_->part->has_adapter_atomics;
  }

  [[gnu::always_inline]] void move(void* to, const void* from) const {
    if (bytes_ == 8) {
      std::memmove(to, from, 8);
    } else if (bytes_ == 4) {
      std::memmove(to, from, 4);
    } else {
      transport::copy_bytes(to, from, bytes_);
    }
  }

  template <typename Change>
  [[gnu::always_inline]] void exchange(void* result, const Change& change) const {
    bytes_ == 8 ? change_value<std::uint64_t>(*member_->part, target(), result, change)
                : change_value<std::uint32_t>(*member_->part, target(), result, change);
  }

  Window& window_;
  Member* member_;
  const Datatype* type_;
  Aint bytes_ = 0;
  Aint offset_ = 0;
  bool is_open_;
};

}  // namespace roster::mpi::rma
