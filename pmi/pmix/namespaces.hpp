// Describes the job's groups to libpmix, and remembers their names.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "pmi/pmix/protocol.hpp"

struct hwloc_topology;

namespace roster::pmi {

class Namespaces {
 public:
  // Each group's ranks keep their files in a folder of their own under `directory`.
  Namespaces(std::string directory, std::string host)
      : directory_(std::move(directory)), host_(std::move(host)) {}

  // Blocks on libpmix's thread, so must not be called from it.
  void add(Namespace space);

  // For any thread.
  RankId id_of(const Process& known) const;
  Process process_of(RankId rank) const;  // with an empty space if the group is unknown here

 private:
  void name_machines(Group& group) const;
  std::string locality(const std::vector<int>& cpus);

  std::string directory_;
  std::string host_;
  int earlier_ranks_ = 0;
  hwloc_topology* topology_ = nullptr;  // loaded for the first bound rank
  mutable std::mutex mutex_;
  std::map<std::string, int> ids_;
};

}  // namespace roster::pmi
