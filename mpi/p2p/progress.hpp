// Progress and waiting. Nothing moves unless some thread calls progress(), and waits do.
// A failure of the network or of a peer ends the job from in here: nothing is thrown.
#pragma once

#include <cstdint>

#include "mpi/p2p/list.hpp"

namespace roster::mpi {

// Moves messages, then advances every Task. True if anything happened.
bool progress();

// Work that goes on in the background, such as a nonblocking collective.
class Task : public Link {
 public:
  // Must not wait or throw. True if it got anywhere. May call stop_task on itself alone.
  virtual bool advance() = 0;

 protected:
  ~Task() = default;
};

void start_task(Task& task);
void stop_task(Task& task);

// Whom a wait is for, for the report on a hung job. Collectives leave it empty.
struct Awaited {
  enum class Kind : std::uint8_t { nobody, receive, send };
  Kind kind = Kind::nobody;
  int peer = -1;  // a world rank, or negative for any
  int tag = -1;   // negative for any
};

// For the calls that return at once (MPI_Test, MPI_Iprobe): also gives way on a crowded host.
void progress_once(const Awaited& awaited = {});

// Set by a wait's condition on a crowded host: nobody on this CPU has anything to do before the
// wait ends, so the next step may spin rather than give way.
inline bool awaits_other_cpu = false;

// One wait: it spins, then yields, then sleeps, as the wait mode and the crowding say.
class Waiter {
 public:
  explicit Waiter(const Awaited& awaited = {});
  Waiter(const Waiter&) = delete;
  ~Waiter();

  // Makes progress, or lets a little time pass. Other threads may run meanwhile.
  void step();
  // Starts over with spinning: for a wait that has seen part of what it waits for.
  void restart();

 private:
  void idle();
  void sleep();
  void stop_watching();

  Awaited awaited_;
  std::uint32_t turns_ = 0;
  std::int64_t idle_since_ = 0;
  bool is_watching_ = false;  // this is the thread that sleeps on the transports
  bool has_napped_ = false;
  bool is_posted_ = false;  // on the board
};

// `condition` may depend on transfers, tasks, and shared memory whose writer wakes this rank.
template <typename Condition>
void wait_until(Condition condition, const Awaited& awaited = {}) {
  if (condition()) return;
  Waiter waiter(awaited);
  do {
    waiter.step();
  } while (!condition());
}

// The same for the calls that return at once: whether `condition` holds after one try.
template <typename Condition>
bool test_once(Condition condition, const Awaited& awaited = {}) {
  if (condition()) return true;
  progress_once(awaited);
  return condition();
}

// Call after making another thread's condition true outside progress().
void wake_threads();

// Reads the settings for waiting. The thread of MP_CSS_INTERRUPT needs `locking`.
void start_waiting();
void start_progress_thread();
void stop_progress_thread();

}  // namespace roster::mpi
