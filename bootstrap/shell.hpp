#pragma once

#include <string>
#include <string_view>

namespace roster::bootstrap {

// One word that sh, bash, zsh and tcsh all read back as `text`; tcsh refuses a newline in it.
std::string shell_quoted(std::string_view text);

}  // namespace roster::bootstrap
