// What ranks learn of each other through the launcher: one record each, published before the one
// fence of MPI_Init and fetched only when needed.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pmi/client/client.hpp"

namespace roster::mpi {

// Null for a process that runs alone, and after MPI_Finalize.
inline pmi::Client* launcher = nullptr;

// Values hold neither white space nor any of "/=;".
using Record = std::map<std::string, std::string, std::less<>>;

// Fills in the job's rank, size and host name.
void join_launcher();
// Fills in which rank is on which host.
void learn_hosts();
std::vector<int> first_rank_of_each_host();
void leave_launcher();

// Collective. Adds the host's name as "host".
void publish_record(Record record);
// Empty if the rank published no such field.
std::string_view record_field(int rank, std::string_view name);

}  // namespace roster::mpi
