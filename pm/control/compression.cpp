#include "pm/control/compression.hpp"

#include <endian.h>
#include <lz4.h>

#include <cstdint>
#include <cstring>

#include "base/error.hpp"

namespace roster::control {
namespace {

using SizePrefix = std::uint32_t;

constexpr std::size_t smallest_shrunk = 16 << 10;
constexpr std::size_t largest_shrunk = 16 << 20;
constexpr int acceleration = 8;  // or LZ4 would be slower than SSH
constexpr int pause_after_failure = 32;

char* with_room(std::string& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace

std::optional<std::string_view> Compression::shrink(std::string_view first,
                                                    std::string_view second) {
  const std::size_t size = first.size() + second.size();
  if (size < smallest_shrunk || size > largest_shrunk || untried_-- > 0) return std::nullopt;
  const std::string_view whole = first.empty()    ? second
                                 : second.empty() ? first
                                                  : joined_.assign(first).append(second);
  const SizePrefix prefix = htole32(size);
  char* const result = with_room(shrunk_, sizeof prefix + size / 2);
  std::memcpy(result, &prefix, sizeof prefix);
  const int shrunk_size =
      LZ4_compress_fast(whole.data(), result + sizeof prefix, static_cast<int>(size),
                        static_cast<int>(size / 2), acceleration);
  untried_ = shrunk_size == 0 ? pause_after_failure : 0;
  if (shrunk_size == 0) return std::nullopt;
  return std::string_view(result, sizeof prefix + static_cast<std::size_t>(shrunk_size));
}

std::string_view Compression::restore(std::string_view bytes) {
  SizePrefix prefix = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&prefix), sizeof prefix));
  const std::size_t size = le32toh(prefix);
  if (size > largest_shrunk ||
      LZ4_decompress_safe(bytes.data(), with_room(restored_, size), static_cast<int>(bytes.size()),
                          static_cast<int>(size)) != static_cast<int>(size)) {
    fail("a compressed control message is damaged");
  }
  return {restored_.data(), size};
}

}  // namespace roster::control
