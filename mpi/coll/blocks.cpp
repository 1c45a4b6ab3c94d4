#include "mpi/coll/blocks.hpp"

namespace roster::mpi {

Blocks Blocks::packed(const Blocks& shape, int count, std::byte* memory) {
  const std::size_t bytes = shape.single().bytes;
  if (shape.is_regular()) return {{memory, bytes}, static_cast<std::ptrdiff_t>(bytes)};
  Blocks blocks;
  blocks.reserve(count);
  for (int rank = 0; rank < count; memory += shape[rank++].bytes) {
    blocks.append({memory, shape[rank].bytes});
  }
  return blocks;
}

bool Blocks::is_packed(int count) const {
  if (is_regular()) {
    return single().is_contiguous() && static_cast<std::size_t>(stride_) == single().bytes;
  }
  const std::byte* next = list_.front().buffer.data;
  for (int rank = 0; rank < count; ++rank) {
    const Buffer& block = list_[rank].buffer;
    if (!block.is_contiguous() || block.data != next) return false;
    next = displaced(next, block.bytes);
  }
  return true;
}

std::size_t Blocks::total_bytes(int count) const {
  std::size_t total = count * single().bytes;
  for (const Block& block : list_) total += block.buffer.bytes;
  return total;
}

void copy_blocks(const Blocks& to, const Blocks& from, int count) {
  for (int rank = 0; rank < count; ++rank) copy(to[rank], from[rank]);
}

}  // namespace roster::mpi
