// Open MPI's rank files. Lines are handed over one by one, as a file may hold millions.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"
#include "grammar/span.hpp"

namespace roster::grammar {

// One to three fields: cores; sockets and their cores; or those and the cores' threads.
// All count from 0 in hwloc's logical order, and an empty field means every one.
using SlotGroup = std::vector<std::vector<Span>>;

struct RankLine {
  int rank = 0;
  std::string_view rank_text;
  std::string_view user;
  std::string_view host;  // a pattern for expand_host_names, or the number of `+nINDEX`
  int host_index = -1;
  std::string_view slot_text;
  std::vector<SlotGroup> slot;  // empty for an unbound rank
};

void parse_rank_file(const Source& source, const std::function<void(const RankLine&)>& handle);

}  // namespace roster::grammar
