// -rankmap and -rankfile: from what they say to a host for each rank.
#pragma once

#include <string>
#include <vector>

#include "grammar/rank_map.hpp"
#include "pm/map/binding_rules.hpp"
#include "pm/map/host_table.hpp"

namespace roster {

// The hosts of `ranks` ranks; a short list repeats. If no host list was given, the names in the map
// are added to the table.
std::vector<int> apply_rank_map(const grammar::Source& source, const grammar::RankMap& map,
                                const HostList& list, int ranks, HostTable& table);

// The host of every rank in the file. Their slots go into `rules`.
std::vector<int> read_rank_file(const std::string& path, const HostList& list, HostTable& table,
                                BindingRules& rules);

}  // namespace roster
