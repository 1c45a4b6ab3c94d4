// Shows a long transfer on a terminal, and anywhere if it stands still.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::mpirun {

class TransferProgress {
 public:
  struct State {
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    std::vector<int> awaited;  // proxies
  };

  TransferProgress(Loop& loop, const ProxySet& proxy_set, Log& log, std::string_view activity)
      : proxy_set_(proxy_set), log_(log), activity_(activity), timer_(loop) {}

  // Does nothing if it has started already.
  void start(std::function<State()> state);
  void stop();

 private:
  void show();

  const ProxySet& proxy_set_;
  Log& log_;
  std::string_view activity_;
  std::function<State()> state_;
  std::uint64_t last_done_ = 0;
  double moved_at_ = 0;
  Timer timer_;
};

}  // namespace roster::mpirun
