// Saved plans, as docs/plan-format.md describes them. Every version ever written must still open.
#pragma once

#include <string>
#include <string_view>

#include "pm/map/binding_rules.hpp"
#include "pm/map/host_table.hpp"
#include "pm/map/request.hpp"

namespace roster {

inline constexpr int plan_version = 1;

// Fills in the request's ranks, apps, grid and slots, with the hosts in `table` and a rule of its
// own for every rank.
void read_plan_file(const std::string& path, Request& request, HostTable& table,
                    BindingRules& rules);

// In quotes, with bytes that are not UTF-8 replaced.
std::string json_string(std::string_view text);

}  // namespace roster
