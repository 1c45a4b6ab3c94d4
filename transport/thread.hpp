// The library's own threads, and the events that wake a thread out of poll(2).
#pragma once

#include <pthread.h>
#include <sys/eventfd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace roster::transport {

// The thread takes none of the program's signals.
template <typename Work>
std::thread start_background_thread(Work work) {
  struct AllBlocked {
    sigset_t before;
    AllBlocked() {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~AllBlocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(work));
}

// Readable from when it is raised until it is cleared.
inline Descriptor make_event() {
  return Descriptor(check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor"));
}

inline void raise_event(const Descriptor& event) { ::eventfd_write(event.get(), 1); }

inline void clear_event(const Descriptor& event) {
  eventfd_t count = 0;
  ::eventfd_read(event.get(), &count);
}

}  // namespace roster::transport
