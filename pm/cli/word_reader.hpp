// Sorts the words of a command line, or of a config file's line, into options and programs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pm/cli/options.hpp"

namespace roster {

struct GivenOption : FoundOption {
  std::string typed;  // with its dashes
  std::vector<std::string> values;

  bool is_for(std::string_view name) const { return setting != nullptr && setting->name == name; }
};

struct GivenSegment {
  std::vector<GivenOption> options;
  std::vector<std::string> command;
};

// There is always one segment at least. Under poe there is no other, and POE's flags may follow the
// program, up to a `--`.
std::vector<GivenSegment> read_words(std::span<const std::string> words, bool poe);

}  // namespace roster
