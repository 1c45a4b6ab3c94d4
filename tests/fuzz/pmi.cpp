// What ranks may write to their PMI sockets. A byte from 0x80 up passes the pen to another rank;
// 0xff makes the writer exit.
#include <cstdint>

#include "base/error.hpp"
#include "pmi/wire/process_mapping.hpp"
#include "tests/pmi/simulation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr int ranks = 3;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  roster::pmi::Simulation tree({0, 1, 1}, 2, 1);
  bool exited[ranks] = {};
  int rank = 0;
  for (std::size_t begin = 0, end = 0; begin < size; begin = ++end) {
    while (end < size && data[end] < 0x80) ++end;
    if (!exited[rank]) tree.ask(rank, input.substr(begin, end - begin));
    if (end == size) break;
    if (data[end] == 0xff && !std::exchange(exited[rank], true)) tree.exit(rank);
    rank = data[end] % ranks;
  }
  for (const auto& [ticket, request] : std::exchange(tree.spawns, {})) {
    tree.root.spawn_failed(ticket, "refused");
  }
  tree.settle();

  // These two read what a launcher wrote.
  try {
    roster::pmi::decode_process_mapping(input, 64);
  } catch (const roster::Error&) {
    try {
      roster::pmi::unpack_upward(input);
    } catch (const roster::Error&) {
      return 0;
    }
  }
  return 0;
}
