// Asks every proxy what its ranks are waiting for, and says it.
#pragma once

#include <vector>

#include "pm/mpirun/fleet.hpp"
#include "pm/mpirun/outcome.hpp"

namespace roster::mpirun {

class Inquiry {
 public:
  Inquiry(Loop& loop, Fleet& fleet, const Outcome& outcome, Output& output)
      : fleet_(fleet), outcome_(outcome), output_(output), deadline_(loop) {}

  // Calls `then` once the answer is given, which a silent host delays by two seconds at most.
  void begin(Callback then = {});
  void answered(const control::Waits& waits);

 private:
  void conclude();

  Fleet& fleet_;
  const Outcome& outcome_;
  Output& output_;
  Timer deadline_;
  Callback then_;
  int unanswered_ = 0;
  std::vector<hang::RankWait> waits_;  // by process
};

}  // namespace roster::mpirun
