// What the user asked for, with every file read and all checked that can be without the machines.
// Which host a rank goes to is settled here; which CPUs, by make_plan.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/settings/settings.hpp"
#include "pm/map/host.hpp"
#include "pm/topology/topology.hpp"

namespace roster {

// One `:` segment's say in the placement.
struct AppOptions {
  std::optional<int> ranks;
  std::string hosts;      // its own -hosts, as typed; empty for the job's
  std::string host_file;  // its own -f
};

// The rest is in the settings of base/settings/placement_table.cpp.
struct PlacementOptions {
  std::vector<AppOptions> apps;  // at least one
  std::string plan_file;         // --plan
  bool any_apps = false;         // no program is named, so a saved plan may hold any number
  int ranks_before = 0;          // for spawned ranks: go on round the slots after this many
};

struct BindingRules;
struct SlotFill;

struct Request {
  // Those that get ranks, each once, in order of their first rank. With `refill`, also those that
  // might: the plan can leave them empty.
  std::vector<Host> hosts;
  TopologyDetail detail = TopologyDetail::none;
  std::string scheduler;  // "slurm", "pbs", ... inside an allocation that is in use, else empty

  std::vector<int> host_of_rank;  // indices into `hosts`
  std::vector<int> app_sizes;
  std::vector<std::string> app_rules;  // what chose each app's hosts, for the preview
  std::vector<int> grid;               // the shape of `-rankmap grid:`, or empty
  int slots = 0;                       // of all hosts listed, with ranks or without
  int hosts_left_out = 0;              // listed, but not in `hosts`
  std::vector<std::string> warnings;   // the plan repeats them
  std::shared_ptr<const BindingRules> rules;
  // Under -threads, cores limit the slots, so make_plan fills them again.
  std::shared_ptr<const SlotFill> refill;
};

Request read_request(const Settings& settings, const PlacementOptions& options,
                     const char* const* environment);

}  // namespace roster
