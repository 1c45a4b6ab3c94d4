#include "mpi/datatype/external.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "mpi/datatype/primitive.hpp"

namespace roster::mpi {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename To, typename From>
void convert_real(std::byte* value) {
  From from{};
  std::memcpy(&from, value, sizeof from);
  const auto to = static_cast<To>(from);
  std::memcpy(value, &to, sizeof to);
}

// Goes through the values in order, a small stage at a time.
struct ExternalConverter {
  const Buffer& data;
  std::byte* external;
  bool outward;
  std::size_t offset = 0;

  void convert_scalar(const Primitive& primitive, std::byte* native, int size, int external_size) {
    if (outward) {
      if (primitive.long_double) convert_real<Quad, long double>(native);
      std::reverse_copy(native, native + external_size, external);
    } else {
      std::reverse_copy(external, external + external_size, native);
      const bool negative =
          primitive.family == Family::signed_integer && *external > std::byte{127};
      std::fill(native + external_size, native + size, negative ? std::byte{255} : std::byte{0});
      if (primitive.long_double) convert_real<long double, Quad>(native);
    }
    external += external_size;
  }

  void convert_values(const Primitive& primitive, std::size_t bytes) {
    const int size = primitive.scalar_size();
    const int external_size = primitive.external_size * size / primitive.size;
    std::array<std::byte, 4096> stage;
    while (bytes != 0) {
      const std::size_t staged = std::min(bytes, stage.size());
      if (outward) data.pack(offset, stage.data(), staged);
      for (std::size_t at = 0; at < staged; at += size) {
        convert_scalar(primitive, &stage[at], size, external_size);
      }
      if (!outward) data.unpack(offset, stage.data(), staged);
      offset += staged;
      bytes -= staged;
    }
  }

  void convert(const Datatype& type, std::size_t bytes) {
    if (type.primitive != nullptr && type.primitive->family != Family::pair) {
      return convert_values(*type.primitive, bytes);
    }
    for (; bytes != 0; bytes -= type.size) {
      for (const auto& [part, copies] : type.signature) convert(*part, copies * part->size);
    }
  }
};

}  // namespace

void to_external(const Buffer& data, const Datatype& type, std::byte* external) {
  ExternalConverter{data, external, true}.convert(type, data.bytes);
}

void from_external(const Buffer& data, const Datatype& type, const std::byte* external) {
  ExternalConverter{data, displaced(external, 0), false}.convert(type, data.bytes);
}

}  // namespace roster::mpi
