#include "base/settings/table.hpp"

namespace roster {

std::span<const Setting> placement_settings() { return {}; }

}  // namespace roster
