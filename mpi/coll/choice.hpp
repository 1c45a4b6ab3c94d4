// The kinds of collective, their algorithms, and the settings and counters that pair the two.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "mpi/runtime/stats.hpp"

namespace roster::mpi {

enum class Pattern : std::uint8_t {
  barrier,
  bcast,
  allgather,
  allgatherv,
  alltoall,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  // From here on they use point-to-point messages alone.
  alltoallv,
  alltoallw,
  gather,
  gatherv,
  scatter,
  scatterv,
  scan,
  exscan,
  // These have one algorithm, and no setting.
  neighbor_allgather,
  neighbor_alltoall,
};
constexpr int collective_kinds = static_cast<int>(Pattern::neighbor_alltoall) + 1;
std::string_view name_of(Pattern pattern);

// base/settings/collective_table.cpp says which collective has which.
enum class Method : std::uint8_t {
  automatic,
  shared,
  shared_slices,
  hierarchical,
  allreduce,
  binomial,
  bruck,
  chain,
  dissemination,
  intercommunicator,
  linear,
  pairwise,
  recursive_doubling,
  recursive_halving,
  ring,
  scatter_gather,
};
constexpr int method_count = static_cast<int>(Method::scatter_gather) + 1;

// The algorithms that not every team, size or operation allows.
struct Possible {
  bool shared = false;
  bool hierarchical = false;

  bool allows(Method method) const {
    if (method == Method::shared || method == Method::shared_slices) return shared;
    return method != Method::hierarchical || hierarchical;
  }
};

// What the user asked of one kind of collective, and what it got.
class Choice {
 public:
  static Choice& of(Pattern pattern) {
    Choice& choice = all[static_cast<int>(pattern)];
    if (!choice.loaded_) choice.load(pattern);
    return choice;
  }

  // The setting's algorithm where that is possible, and otherwise `best`.
  Method decide(Method best, std::size_t bytes, Possible possible) {
    return record(wanted_ != Method::automatic && possible.allows(wanted_) ? wanted_ : best, bytes);
  }

  Method record(Method method, std::size_t bytes) {
    Counter* const counter = counters_[static_cast<int>(method)];
    (counter != nullptr ? *counter : find_counter(method)).add(bytes);
    return method;
  }

 private:
  void load(Pattern pattern);
  Counter& find_counter(Method method);

  static std::array<Choice, collective_kinds> all;

  bool loaded_ = false;
  Pattern pattern_{};
  Method wanted_ = Method::automatic;
  std::array<Counter*, method_count> counters_{};
};

// The library's own collectives, and the steps of larger ones, have no Choice.
inline Method decide(Choice* choice, Method best, std::size_t bytes, Possible possible = {}) {
  return choice == nullptr ? best : choice->decide(best, bytes, possible);
}

}  // namespace roster::mpi
