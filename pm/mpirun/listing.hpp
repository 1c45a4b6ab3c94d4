#pragma once

#include <span>
#include <string>

namespace roster::mpirun {

// "a, b, c", or only the first `most` and then "and 5 more".
inline std::string listing(std::span<const std::string> names, std::size_t most = -1) {
  std::string text;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    text.append(text.empty() ? "" : ", ").append(name);
  }
  if (names.size() > most)
    text.append(" and ").append(std::to_string(names.size() - most) + " more");
  return text;
}

}  // namespace roster::mpirun
