// The arithmetic of the predefined reductions, in the widest vectors that this processor has.
// Every width gives the same bits, since each value is combined on its own.
#pragma once

#include <cstddef>

#include "mpi/datatype/primitive.hpp"

namespace roster::mpi {

// result = left op right, over packed values at any alignment. `result` may be either operand.
using Kernel = void (*)(std::byte* result, const std::byte* left, const std::byte* right,
                        std::size_t bytes);

enum class Arithmetic : std::uint8_t {
  sum,
  product,
  minimum,
  maximum,
  logical_and,
  logical_or,
  logical_xor,
  bit_and,
  bit_or,
  bit_xor,
  minimum_location,
  maximum_location,
  one_sided,  // MPI_REPLACE and MPI_NO_OP, which no reduction takes
};

// Null if MPI does not define that pairing.
Kernel find_kernel(Arithmetic arithmetic, const Primitive& primitive);

}  // namespace roster::mpi
