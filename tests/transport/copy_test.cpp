#include "transport/copy.hpp"
#include "tests/catch.hpp"

#include <algorithm>
#include <vector>

namespace roster::transport {

TEST_CASE("every way of copying moves exactly the bytes asked for") {
  constexpr std::size_t half = 16 << 10;  // so that the two places alias in every way
  const std::size_t total = GENERATE(std::size_t{0}, uncached_delivery_bytes);
  const std::size_t size = GENERATE(0, 1, 2047, 2048, 4095, 4096, 4159, 9001);
  std::vector<std::byte> before(2 * half);
  for (std::size_t at = 0; at < before.size(); ++at) before[at] = std::byte(at % 251);
  bool is_exact = true;
  for (const std::size_t from : {0, 1, 16, 63}) {
    for (std::size_t to = half; to < half + 100; ++to) {
      std::vector<std::byte> expected = before;
      std::copy_n(before.data() + from, size, expected.data() + to);
      std::vector<std::byte> memory = before;
      copy_bytes(memory.data() + to, memory.data() + from, size, total);
      is_exact &= std::memcmp(memory.data(), expected.data(), memory.size()) == 0;
    }
  }
  CHECK(is_exact);
}

}  // namespace roster::transport
