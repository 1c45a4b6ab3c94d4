// Stands in for libFuzzer's main: gives the target each file that is named.
#include <cstdint>
#include <span>

#include "base/descriptor.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int count, char** arguments) {
  for (const char* path : std::span(arguments + 1, count - 1)) {
    const std::string input = roster::read_file(path, 1 << 20);
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  }
  return count > 1 ? 0 : 1;
}
