// What a user should know of a plan: shared cores, unbound ranks, straddled sockets, full hosts.
#pragma once

#include "pm/map/plan.hpp"

namespace roster {

// Adds to the plan's warnings and notes, a line for each kind of finding.
void add_findings(Plan& plan);

}  // namespace roster
