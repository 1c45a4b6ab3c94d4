// The value in force for each setting, and where it came from.
// Look-ups go by name and are slow: read a setting once, not on a hot path.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/settings/table.hpp"

namespace roster {

class Settings {
 public:
  // Holds the defaults alone.
  Settings() = default;

  // Reads NAME=VALUE entries; an empty value counts as unset. Throws on a bad value.
  static Settings from_environment(const char* const* environment);

  // Checks `text` and replaces the earlier value. `origin` is the variable or option as typed.
  void set(std::string_view name, std::string_view text, std::string_view origin);

  bool is_set(std::string_view name) const { return values_.contains(find(name).name); }
  std::string_view origin(std::string_view name) const;  // "default" if nothing set it

  // In normal form: "yes" or "no", plain digits, or the choice that a synonym stands for.
  std::string text(std::string_view name) const;
  bool yes(std::string_view name) const { return text(name) == "yes"; }
  std::int64_t number(std::string_view name) const;
  double seconds(std::string_view name) const;

  static const Setting& find(std::string_view name);

 private:
  struct Value {
    std::string text;
    std::string origin;
  };
  std::map<std::string_view, Value> values_;
};

}  // namespace roster
