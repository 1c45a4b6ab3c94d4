// LZ4 for large payloads between hosts: SSH is slower than LZ4, and logs shrink severalfold.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace roster::control {

// What either method returns is valid until its next call.
class Compression {
 public:
  // Of `first` and then `second`. Nothing unless that halves them, which pays for the time.
  std::optional<std::string_view> shrink(std::string_view first, std::string_view second);
  // Throws unless the bytes came from shrink().
  std::string_view restore(std::string_view bytes);

 private:
  std::string joined_;
  std::string shrunk_;
  std::string restored_;
  int untried_ = 0;  // payloads to let pass, since the last one did not shrink
};

}  // namespace roster::control
