// Config files and command files: lines of words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace roster::grammar {

struct WordLine {
  std::string_view text;
  std::vector<std::string> words;
};

// Quotes, backslashes and # comments work as in a shell; nothing is expanded. Empty lines are left
// out.
std::vector<WordLine> parse_word_lines(const Source& source);

}  // namespace roster::grammar
