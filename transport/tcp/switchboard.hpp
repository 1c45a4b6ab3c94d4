// Makes and admits a rank's connections, one for each peer. It works on a thread of its own, so
// that a first message need not wait for its receiver to stop computing; data never passes here.
#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "transport/tcp/address.hpp"
#include "transport/tcp/handshake.hpp"

namespace roster::transport::tcp {

class Switchboard {
 public:
  struct Outcome {
    int peer;           // -1 if the switchboard itself has failed
    Descriptor socket;  // empty on failure
    std::string failure;
  };

  // A call fails, and a caller is dropped, once it has taken `patience`.
  Switchboard(Descriptor listener, const Identity& identity,
              std::chrono::seconds patience = std::chrono::minutes(1));
  ~Switchboard();

  // Tries the endpoints in turn, without waiting long for any.
  void dial(int peer, std::vector<Endpoint> endpoints);

  // The descriptor is readable while there are outcomes.
  int descriptor() const { return news_.get(); }
  bool has_outcomes() const { return has_outcomes_.load(std::memory_order_relaxed); }
  std::vector<Outcome> take_outcomes();

 private:
  using Clock = std::chrono::steady_clock;

  struct Call {
    std::vector<Endpoint> endpoints;
    std::vector<int> errors;  // the last for each endpoint
    std::size_t attempts = 0;
    int in_progress = 0;
    Clock::time_point next_attempt;
    Clock::time_point deadline;
  };

  struct Line {
    Handshake handshake;
    std::size_t endpoint;  // of the call, if this end dialled
    Clock::time_point deadline;
  };

  void run();
  bool take_orders();
  void attempt(int peer, Call& call);
  void advance_calls();
  void wait_and_advance_lines();
  bool advance(Line& line);
  void note_failure(const Line& line, int error);
  void admit();
  void report(Outcome outcome);

  Descriptor listener_;
  Identity identity_;
  std::chrono::seconds patience_;
  Descriptor bell_;  // rung for the thread
  Descriptor news_;  // rung by the thread

  std::mutex mutex_;  // for these three
  std::map<int, Call> orders_;
  std::vector<Outcome> outcomes_;
  bool stopping_ = false;
  std::atomic<bool> has_outcomes_ = false;

  // The thread's own.
  std::map<int, Call> calls_;
  std::list<Line> lines_;
  std::vector<bool> connected_;

  std::thread thread_;
};

}  // namespace roster::transport::tcp
