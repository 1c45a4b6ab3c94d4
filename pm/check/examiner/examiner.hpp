// The parts of roster-examiner, which stands in for a host's ranks during --check. Each tries what
// a rank would do, with the code that a rank would use, and writes its cells and findings.
#pragma once

#include <string>

#include "base/settings/settings.hpp"
#include "pm/check/protocol.hpp"
#include "pm/control/messages.hpp"

namespace roster::checkup {

void examine_limits(const Survey& survey, Verdict& verdict);

void examine_programs(const Survey& survey, const control::Prepare& group, Verdict& verdict);

// Returns the address that a rank would publish, or nothing if it would use no adapter.
std::string examine_adapters(const Survey& survey, const Settings& settings, Verdict& verdict);
// Whether this host, with that address, and the model would talk through their adapters.
void compare_fabrics(const std::string& address, const Calls& calls, const Settings& settings,
                     Verdict& verdict);

}  // namespace roster::checkup
