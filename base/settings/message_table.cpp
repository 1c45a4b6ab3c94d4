#include "base/settings/table.hpp"

namespace roster {

std::span<const Setting> message_settings() { return {}; }

}  // namespace roster
