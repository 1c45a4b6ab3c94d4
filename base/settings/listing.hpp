// The settings as people read them: the text of --settings and of MP_PRINTENV.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/settings/settings.hpp"

namespace roster {

// The words that a setting takes, less the synonyms.
std::vector<std::string_view> choices_of(const Setting& setting);

// A line for each setting, with its value, default and origin.
std::string settings_listing(const Settings& settings);

}  // namespace roster
