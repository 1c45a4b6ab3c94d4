// --check: reaches the hosts as the launch would, and has each examined instead of starting the
// job.
#pragma once

#include <string>
#include <string_view>

#include "pm/cli/command_line.hpp"

namespace roster::checkup {

// The argument that makes mpirun the examiner of its host.
inline constexpr std::string_view examiner_argument = "--internal-examiner";
[[noreturn]] void become_examiner();

struct Conclusion {
  std::string text;  // for standard output
  int status = 0;
};

// Call once, after block_signals. Throws only if nothing has started.
Conclusion check_cluster(const CommandLine& line, Request request);

}  // namespace roster::checkup
