#include "mpi/coll/scratch.hpp"

namespace roster::mpi {
namespace {

constexpr std::align_val_t scratch_alignment{64};

// Two spares of each size up to this one are kept: 64 MB at the very most.
constexpr std::size_t largest_spare = std::size_t{16} << 20;

}  // namespace

void* ScratchPool::allocate(std::size_t bytes) {
  const bool may_be_kept = always_kept != 0 && bytes <= largest_spare;
  return operator new(may_be_kept ? std::size_t{1} << size_class(bytes) : bytes, scratch_alignment);
}

void ScratchPool::give_back_large(void* memory, std::size_t bytes) {
  const Spare* const spare = spares[size_class(bytes)];
  if (always_kept != 0 && bytes <= largest_spare && (spare == nullptr || spare->next == nullptr)) {
    return keep(memory, bytes);
  }
  operator delete(memory, scratch_alignment);
}

}  // namespace roster::mpi
