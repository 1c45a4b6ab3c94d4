// Lets the proxies send more output once what they sent has been written.
#pragma once

#include <array>
#include <map>

#include "pm/mpirun/io/output.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::mpirun {

class Credit {
 public:
  Credit(ProxySet& proxy_set, const Output& output) : proxy_set_(proxy_set), output_(output) {}

  void received(OutputStream stream, int proxy, std::size_t bytes);
  void output_caught_up();

 private:
  void repay(OutputStream stream, int proxy, int& owed);

  ProxySet& proxy_set_;
  const Output& output_;
  std::array<std::map<int, int>, 2> owed_;
};

}  // namespace roster::mpirun
