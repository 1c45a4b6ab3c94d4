// The command line, every option's grammar, and the schedulers' variables. An input is a word to a
// line; a line that starts with $ is a variable.
#include <cctype>
#include <cstdint>

#include "base/text.hpp"
#include "tests/fuzz/preview.hpp"

namespace {

// Options may name files. With no slash but a grid's, those stay within the working directory.
bool may_leave_directory(std::string_view input) {
  for (std::size_t at = 0; (at = input.find('/', at)) != std::string_view::npos; ++at) {
    if (at == 0 || std::isdigit(static_cast<unsigned char>(input[at - 1])) == 0) return true;
  }
  return false;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (may_leave_directory(input) || roster::fuzz::is_slow(input)) return 0;
  std::vector<std::string> words;
  std::vector<std::string> variables;
  for (const std::string_view line : roster::split(input, "\n")) {
    line.starts_with('$') ? variables.emplace_back(line.substr(1)) : words.emplace_back(line);
  }
  roster::fuzz::preview(words, variables);
  return 0;
}
