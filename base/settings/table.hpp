// The one table of settings, a file per section. It drives parsing, help and `--settings`.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

namespace roster {

enum class SettingKind {
  yes_no,   // yes|no, also true|false, on|off and 1|0
  number,   // a whole number
  bytes,    // a whole number, perhaps with K, M or G
  seconds,  // a number with a fraction, perhaps with s, m or h
  choice,   // one of `choices`, in any letter case
  text,
};

// Lists are separated by spaces.
struct Setting {
  std::string_view name;     // its own variable, ROSTER_...
  std::string_view aliases;  // other variables, first wins; MP_X also gives the flag -x
  std::string_view flags;    // mpirun's options for it, without dashes
  SettingKind kind = SettingKind::text;
  std::string_view preset;  // the default, as a user would write it
  // "auto tcp ip=tcp": `ip` is accepted for `tcp`. Words that a number may be instead, too.
  std::string_view choices;
  std::int64_t minimum = 0;
  std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
  std::string_view help;
};

std::span<const Setting> placement_settings();
std::span<const Setting> launch_settings();
std::span<const Setting> message_settings();
std::span<const Setting> verbs_settings();
std::span<const Setting> collective_settings();

const std::vector<const Setting*>& all_settings();

}  // namespace roster
