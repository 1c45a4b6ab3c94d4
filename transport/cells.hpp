// Buffers that two cores hand back and forth, each with the data that it holds. A core that has
// just read a buffer has its cache lines, so writing the next message there fetches none of them.
// In a ring, each line crosses twice for every message: to be written, and to be read.
#pragma once

#include <array>
#include <cstdint>

namespace roster::transport {

// The cells that one of the two owns, by number. The last one in is the warmest, and goes first.
class OwnedCells {
 public:
  static constexpr int most = 16;

  OwnedCells() = default;
  // Side 0 starts with the first half of `total`, and side 1 with the second.
  OwnedCells(int total, int side) {
    while (count_ < total / 2) add(side * total / 2 + count_);
  }

  bool empty() const { return count_ == 0; }
  int next() const { return numbers_[count_ - 1]; }
  void give_next() { --count_; }
  void add(int number) { numbers_[count_++] = static_cast<std::uint8_t>(number); }

 private:
  std::array<std::uint8_t, most> numbers_{};
  int count_ = 0;
};

}  // namespace roster::transport
