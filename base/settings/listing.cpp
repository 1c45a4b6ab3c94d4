#include "base/settings/listing.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace roster {

std::vector<std::string_view> choices_of(const Setting& setting) {
  auto choices = split(setting.choices);
  std::erase_if(choices,
                [](std::string_view it) { return it.find('=') != std::string_view::npos; });
  return choices;
}

std::string settings_listing(const Settings& settings) {
  const auto shown = [](const std::string& value) { return value.empty() ? "-" : value; };
  std::vector<std::array<std::string, 6>> rows = {
      {"SETTING", "VALUE", "DEFAULT", "ORIGIN", "ALIAS", "CHOICES"}};
  for (const Setting* setting : all_settings()) {
    std::string choices;
    if (setting->kind == SettingKind::choice) {
      for (const auto choice : choices_of(*setting))
        choices.append(choices.empty() ? "" : "|").append(choice);
    }
    rows.push_back({std::string(setting->name), shown(settings.text(setting->name)),
                    shown(Settings().text(setting->name)),
                    std::string(settings.origin(setting->name)), std::string(setting->aliases),
                    choices});
  }
  // One long value should not push every other line's columns off the screen.
  constexpr std::size_t widest_column = 30;
  std::array<std::size_t, 6> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= widest_column) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    text.append(trim(line)).append("\n");
  }
  return text;
}

}  // namespace roster
