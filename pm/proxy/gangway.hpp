// Low descriptor numbers through which ranks get their own. A child then copies only the start of
// our table; copying all of it would make a host's launch grow with the square of its ranks.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/async/process.hpp"

namespace roster::proxy {

class Gangway {
 public:
  static constexpr std::size_t descriptors_per_lane = 5;

  // Before the ranks' descriptors are made. Does nothing a second time, or before Linux 5.9.
  void open(std::size_t lanes);

  // As roster::spawn, which it is if no such lane is open. Threads may each use one lane at once.
  pid_t spawn(std::size_t lane, Command command) const;

 private:
  Descriptor placeholder_;
  std::vector<std::array<Descriptor, descriptors_per_lane>> lanes_;
  int first_unneeded_ = 0;
};

}  // namespace roster::proxy
