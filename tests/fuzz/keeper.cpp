// A launch's request to the keeper of connections.
#include "base/error.hpp"
#include "bootstrap/keeper_socket.hpp"
#include "tests/fuzz/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using roster::bootstrap::KeepRequest;
  std::string bytes;
  try {
    bytes = KeepRequest::from_bytes(roster::fuzz::Input(data, size).rest()).to_bytes();
  } catch (const roster::Error&) {
    return 0;
  }
  roster::fuzz::require(KeepRequest::from_bytes(bytes).to_bytes() == bytes,
                        "a request survives the way");
  return 0;
}
