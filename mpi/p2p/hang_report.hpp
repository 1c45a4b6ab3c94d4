// This rank's entry on the board that explains hangs (base/wait_board.hpp).
// Without a board, as under other launchers, these do nothing.
#pragma once

#include "base/wait_board.hpp"
#include "mpi/p2p/progress.hpp"

namespace roster::mpi {

void open_wait_board();

// Names the thread's current MPI call.
void post_state(WaitRecord::State state, const Awaited& awaited = {});

}  // namespace roster::mpi
