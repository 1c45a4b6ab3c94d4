// What every MPI call does on its way in and out: the library's one lock, and its state.
// All of mpi/ and transport/ runs under that lock, which only threaded programs pay for.
#pragma once

#include <atomic>
#include <string_view>

namespace roster::mpi {

enum class Phase { before_init, running, finalized };

inline std::atomic<Phase> phase{Phase::before_init};
inline bool locking = false;  // set once, in MPI_Init

// The innermost MPI call of this thread, or null.
[[gnu::tls_model("initial-exec")]] inline thread_local const char* current_call = nullptr;

void lock_library();
void unlock_library();
bool is_lock_wanted();  // by another thread

// Holds the lock and names the call. Scopes nest, since callbacks may call MPI.
class CallScope {
 public:
  explicit CallScope(const char* name) : outer_(current_call), locked_(locking && !outer_) {
    current_call = name;
    if (locked_) [[unlikely]]
      lock_library();
  }
  CallScope(const CallScope&) = delete;
  ~CallScope() {
    current_call = outer_;
    if (locked_) [[unlikely]]
      unlock_library();
  }

 private:
  const char* outer_;
  bool locked_;
};

// Lets other threads into the library for a while. Only valid inside a CallScope.
class Unlocked {
 public:
  Unlocked() {
    if (locking) unlock_library();
  }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() {
    if (locking) lock_library();
  }
};

[[noreturn]] void raise_not_running();

inline void require_running() {
  if (phase.load(std::memory_order_relaxed) != Phase::running) [[unlikely]]
    raise_not_running();
}

// Prints "roster: rank R on HOST: MESSAGE" unless the message is empty, and ends every rank.
[[noreturn]] void abort_job(int code, std::string_view message);

}  // namespace roster::mpi
