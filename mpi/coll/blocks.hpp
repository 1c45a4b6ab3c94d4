// One side of a collective: a buffer for each rank. It keeps their datatypes alive.
#pragma once

#include <vector>

#include "mpi/datatype/buffer.hpp"

namespace roster::mpi {

class Blocks {
 public:
  Blocks() = default;

  // Equal blocks, `stride` bytes apart. With no stride, every rank's block is the same memory.
  Blocks(const Buffer& first, std::ptrdiff_t stride = 0) : first_(first), stride_(stride) {}

  // Blocks of the sizes that `shape` has, one after another in `memory`.
  static Blocks packed(const Blocks& shape, int count, std::byte* memory);

  // The same as that constructor, for empty blocks.
  void set(const Buffer& first, std::ptrdiff_t stride = 0) {
    first_.buffer = first;
    if (first.layout != nullptr) first_.type = first.layout;
    stride_ = stride;
  }

  // Adds the next rank's block to an irregular list.
  void append(const Buffer& block) { list_.emplace_back(block); }
  void reserve(int count) { list_.reserve(count); }

  Buffer operator[](int rank) const {
    if (!is_regular()) return list_[rank].buffer;
    return {displaced(first_.buffer.data, rank * stride_), first_.buffer.bytes,
            first_.buffer.layout};
  }

  const Buffer& single() const { return first_.buffer; }
  bool is_regular() const { return list_.empty(); }
  bool is_packed(int count) const;  // as `packed` would lay them out
  std::size_t total_bytes(int count) const;

 private:
  struct Block {
    Block() = default;
    explicit Block(const Buffer& block) : buffer(block), type(block.layout) {}
    Buffer buffer;
    Ref<Datatype> type;
  };

  Block first_;
  std::ptrdiff_t stride_ = 0;
  std::vector<Block> list_;
};

void copy_blocks(const Blocks& to, const Blocks& from, int count);

}  // namespace roster::mpi
