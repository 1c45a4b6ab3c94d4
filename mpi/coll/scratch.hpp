// Short-lived memory for collectives, recycled so that a call costs neither malloc nor page faults.
// It is aligned to a cache line and not cleared.
#pragma once

#include <bit>
#include <cstddef>
#include <new>
#include <utility>

namespace roster::mpi {

class ScratchPool {
 public:
  static void* take(std::size_t bytes) {
    Spare*& spare = spares[size_class(bytes)];
    if (spare == nullptr) return allocate(bytes);
    return std::exchange(spare, spare->next);
  }

  static void give_back(void* memory, std::size_t bytes) {
    if (bytes > always_kept) return give_back_large(memory, bytes);
    keep(memory, bytes);
  }

 private:
  struct Spare {
    Spare* next;
  };

#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t always_kept = 0;  // recycling would hide faults from the sanitizer
#else
  static constexpr std::size_t always_kept = 4096;
#endif

  static int size_class(std::size_t bytes) { return std::bit_width((bytes - 1) | 63); }
  static void keep(void* memory, std::size_t bytes) {
    Spare*& spare = spares[size_class(bytes)];
    spare = new (memory) Spare{spare};
  }
  static void* allocate(std::size_t bytes);
  static void give_back_large(void* memory, std::size_t bytes);

  static inline Spare* spares[65];
};

class Scratch {
 public:
  explicit Scratch(std::size_t bytes)
      : bytes_(bytes), memory_(bytes == 0 ? nullptr : ScratchPool::take(bytes)) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    if (memory_ != nullptr) ScratchPool::give_back(memory_, bytes_);
  }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }
  template <typename Value>
  Value* as() const {
    return static_cast<Value*>(memory_);
  }

 private:
  std::size_t bytes_;
  void* memory_;
};

// A base for objects that come and go with each call.
struct Recycled {
  static void* operator new(std::size_t bytes) { return ScratchPool::take(bytes); }
  static void operator delete(void* memory, std::size_t bytes) {
    ScratchPool::give_back(memory, bytes);
  }
};

}  // namespace roster::mpi
