// This process's place in the job. Valid from MPI_Init on; ranks are world ranks.
#pragma once

#include <string>
#include <vector>

#include "base/settings/settings.hpp"

namespace roster::mpi {

struct Job {
  int rank = 0;
  int size = 1;
  int host_count = 1;
  std::vector<int> host_of;     // by rank; hosts are numbered in order of first appearance
  std::vector<int> host_mates;  // the ranks on this host, this one included, ascending
  int local_rank = 0;           // this rank's place among them
  std::string host_name;
  int thread_level = 0;  // as granted

  // These two are the same for all host-mates.
  bool shares_memory = false;  // mpi/runtime/host_memory.hpp may be used
  bool crowded = false;        // the ranks outnumber their CPUs; known only if they share memory

  Settings settings;
};

inline Job job;

// These two work at any time: the kernel's name for the host, and the user's if mpirun gave it.
std::string kernel_host_name();
std::string planned_host_name();

// MPI_APPNUM and MPI_UNIVERSE_SIZE, or -1. The first call asks the launcher.
int application_number();
int universe_size();

}  // namespace roster::mpi
