// How ranks are to be bound, with the defaults filled in and no machine in sight.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings/settings.hpp"
#include "grammar/binding.hpp"
#include "grammar/rank_file.hpp"
#include "pm/map/plan.hpp"

namespace roster {

struct HostRule {
  grammar::BindTo bind;
  grammar::Objects map;  // if `bind` is to objects
  std::string text;      // for the preview
};

// One rank's own binding: a rank file's slot, or else what a saved plan holds.
struct OwnRule {
  std::vector<grammar::SlotGroup> slot;
  std::string slot_text;
  PlannedBinding saved;
};

struct BindingRules {
  std::vector<HostRule> by_host{1};  // the first is the job's
  std::vector<int> rule_of_host;     // parallel to Request::hosts
  std::vector<OwnRule> own;
  std::vector<int> own_of_rank;  // empty, or -1 for a rank that follows its host's rule
  grammar::MapBy mapping;
  grammar::Membind memory;
  int threads = 0;

  // From -bind-to, -map-by, -membind and -threads.
  static BindingRules read(const Settings& settings, std::vector<std::string>& warnings);

  // Adds the rule for a host file's `binding=`.
  void add_host_rule(const grammar::BindTo& bind);

  // What must be known of the hosts. Throws if the memory policy has no CPUs to follow.
  TopologyDetail detail_needed() const;
};

}  // namespace roster
