#pragma once

#include <string>

#include "pm/cli/command_line.hpp"

namespace roster::mpirun {

// As the shell names it: where an automounter has put it may differ from host to host.
std::string working_directory(const CommandLine& line);

}  // namespace roster::mpirun
