#include "mpi/runtime/call.hpp"

#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "base/descriptor.hpp"
#include "mpi/error.hpp"
#include "mpi/runtime/directory.hpp"
#include "mpi/runtime/job.hpp"
#include "transport/cpu.hpp"

namespace roster::mpi {
namespace {

// The lock is held briefly, so a thread tries for a while before it sleeps.
constexpr int lock_spins = 50;
constexpr int lock_yields = 20;

constinit std::mutex library_mutex;
std::atomic<int> lock_contenders = 0;

void contend_for_lock() {
  for (int turn = 0; turn < lock_spins + lock_yields; ++turn) {
    turn < lock_spins ? transport::relax() : static_cast<void>(::sched_yield());
    if (library_mutex.try_lock()) return;
  }
  library_mutex.lock();
}

}  // namespace

void lock_library() {
  if (library_mutex.try_lock()) return;
  ++lock_contenders;
  contend_for_lock();
  --lock_contenders;
}

void unlock_library() { library_mutex.unlock(); }

bool is_lock_wanted() { return lock_contenders.load(std::memory_order_relaxed) > 0; }

void raise_not_running() {
  raise(MPI_ERR_OTHER, phase == Phase::before_init ? "MPI_Init has not been called"
                                                   : "MPI_Finalize has already been called");
}

void abort_job(int code, std::string_view message) {
  std::fflush(nullptr);
  if (!message.empty()) {
    const std::string who = job.host_name.empty()
                                ? planned_host_name()
                                : fmt::format("rank {} on {}", job.rank, job.host_name);
    static_cast<void>(write_all(STDERR_FILENO, fmt::format("roster: {}: {}\n", who, message)));
  }
  if (launcher != nullptr) launcher->abort(code);
  // An exit status has eight bits, and a failure must not read as success.
  ::_exit(code != 0 && code % 256 == 0 ? 1 : code);
}

}  // namespace roster::mpi
