#include "base/error.hpp"

#include <cerrno>
#include <cstring>

namespace roster {

void fail_with_errno(std::string_view action) {
  fail("cannot {}: {}", action, std::strerror(errno));
}

}  // namespace roster
