// The one environment under which every MPI library finds its launcher.
#pragma once

#include <string>
#include <string_view>

#include "pm/wireup/wireup.hpp"

namespace roster::wireup {

inline constexpr std::string_view shared_directory_stem = "/dev/shm/roster-pmix-";

struct PmixContact {
  std::string_view address;
  std::string_view host;
  std::string_view shared_directory;  // for Open MPI's shared memory; may be empty
  bool oversubscribed = false;
};

// All but those that say where the PMI socket is.
void add_pmi_variables(RankSetup& setup, const Group& group, int rank);
// What any client of libpmix needs.
std::vector<std::string> pmix_client_variables(const Group& group, int rank,
                                               const PmixContact& contact);
// Those, and Open MPI's.
void add_pmix_variables(RankSetup& setup, const Group& group, int rank, const PmixContact& contact);

}  // namespace roster::wireup
