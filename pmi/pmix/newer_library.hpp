// A client on libpmix 5 cannot read what a server on libpmix 4 says of a group, so Open MPI 5 could
// make no communicator from a session. Such a client's own library can be the server instead.
#pragma once

#include <string>
#include <vector>

namespace roster::pmi {

// Runs this program anew on the libpmix of one of its parent's ranks. Returns if that is not
// needed, or if a trial shows that it would not work.
void restart_on_newer_library(const std::vector<std::string>& arguments);

}  // namespace roster::pmi
