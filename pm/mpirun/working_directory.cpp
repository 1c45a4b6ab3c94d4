#include "pm/mpirun/working_directory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"

namespace roster::mpirun {

std::string working_directory(const CommandLine& line) {
  const std::unique_ptr<char, decltype(&std::free)> path(::get_current_dir_name(), std::free);
  if (path) return path.get();
  const auto is_absolute = [](const Segment& segment) {
    return segment.directory.starts_with('/');
  };
  if (!std::ranges::all_of(line.segments, is_absolute))
    fail_with_errno("find the working directory");
  return "/";
}

}  // namespace roster::mpirun
