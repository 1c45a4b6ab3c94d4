// Lets the proxies send more output once what they sent has been written.
#pragma once

#include <array>
#include <map>

#include "pm/mpirun/fleet.hpp"
#include "pm/mpirun/output/output.hpp"

namespace roster::mpirun {

class Credit {
 public:
  Credit(Fleet& fleet, const Output& output) : fleet_(fleet), output_(output) {}

  void received(OutputStream stream, int proxy, std::size_t bytes);
  void output_caught_up();

 private:
  void repay(OutputStream stream, int proxy, int& owed);

  Fleet& fleet_;
  const Output& output_;
  std::array<std::map<int, int>, 2> owed_;
};

}  // namespace roster::mpirun
