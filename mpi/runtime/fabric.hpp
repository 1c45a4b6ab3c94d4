// This rank's part in the verbs network: whether it opens an adapter, which pairs of ranks use it,
// and what the user is told when TCP serves instead.
#pragma once

#include <memory>

#include "mpi/runtime/directory.hpp"
#include "transport/transport.hpp"

namespace roster::mpi {

// Whether a setting rules out TCP. Throws if the settings contradict each other.
bool demands_verbs();

// Before the records are published; adds to this rank's. Null if verbs is not wanted or not to be
// had; throws instead if it is demanded. `is_needed` if some peer is reached through a network.
std::unique_ptr<transport::Transport> open_fabric(transport::Receiver& receiver, Record& record,
                                                  bool is_needed);

// After they are published. Says where an adapter goes unused, in about a line for each such host.
void report_fallback();

// The same for both ranks, since it depends on nothing but their records.
bool share_fabric(int one, int other);
[[noreturn]] void fail_to_reach(int rank);

// Adds the transport's own counts to those of --stats.
void count_fabric_work();

}  // namespace roster::mpi
