#include "bootstrap/shell.hpp"

namespace roster::bootstrap {

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) {
    // Inside single quotes tcsh still acts on '!', and may on a backslash.
    if (letter == '\'' || letter == '!' || letter == '\\') {
      word += {'\'', '\\', letter, '\''};
    } else {
      word += letter;
    }
  }
  return word + "'";
}

}  // namespace roster::bootstrap
