// What mpirun says of its own, as far as the info level allows.
#pragma once

#include <fmt/core.h>

#include <set>
#include <string>

#include "base/settings/settings.hpp"
#include "pm/mpirun/output/output.hpp"

namespace roster::mpirun {

class Voice {
 public:
  enum Level { errors, warnings, steps, ranks };

  Voice(Output& output, const Settings& settings)
      : output_(output),
        level_(settings.yes("ROSTER_VERBOSE") ? std::int64_t{ranks}
                                              : settings.number("ROSTER_INFO_LEVEL")) {}

  bool says(Level level) const { return level <= level_; }

  template <typename... Arguments>
  void say(Level level, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (says(level)) output_.say(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  // Once, however many hosts raise it.
  void warn(const std::string& warning) {
    if (warned_.insert(warning).second) say(warnings, "warning: {}", warning);
  }

  void show_progress(std::string_view message) {
    if (says(warnings)) output_.show_progress(message);
  }

 private:
  Output& output_;
  std::int64_t level_;
  std::set<std::string> warned_;
};

}  // namespace roster::mpirun
