#include "base/settings/table.hpp"

namespace roster {

std::span<const Setting> collective_settings() { return {}; }

}  // namespace roster
