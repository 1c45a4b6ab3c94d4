#include "mpi/coll/choice.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

constexpr std::array<std::string_view, collective_kinds> pattern_names = {"barrier",
                                                                          "bcast",
                                                                          "allgather",
                                                                          "allgatherv",
                                                                          "alltoall",
                                                                          "reduce",
                                                                          "allreduce",
                                                                          "reduce_scatter",
                                                                          "reduce_scatter_block",
                                                                          "alltoallv",
                                                                          "alltoallw",
                                                                          "gather",
                                                                          "gatherv",
                                                                          "scatter",
                                                                          "scatterv",
                                                                          "scan",
                                                                          "exscan",
                                                                          "neighbor_allgather",
                                                                          "neighbor_alltoall"};

constexpr std::array<std::string_view, method_count> method_names = {"auto",
                                                                     "shared",
                                                                     "shared_slices",
                                                                     "hierarchical",
                                                                     "allreduce",
                                                                     "binomial",
                                                                     "bruck",
                                                                     "chain",
                                                                     "dissemination",
                                                                     "intercommunicator",
                                                                     "linear",
                                                                     "pairwise",
                                                                     "recursive_doubling",
                                                                     "recursive_halving",
                                                                     "ring",
                                                                     "scatter_gather"};

}  // namespace

std::string_view name_of(Pattern pattern) { return pattern_names[static_cast<int>(pattern)]; }

constinit std::array<Choice, collective_kinds> Choice::all;

void Choice::load(Pattern pattern) {
  loaded_ = true;
  pattern_ = pattern;
  if (pattern >= Pattern::neighbor_allgather) return;
  std::string setting = "ROSTER_";
  for (const char letter : name_of(pattern)) setting += static_cast<char>(std::toupper(letter));
  const auto name = std::ranges::find(method_names, job.settings.text(setting));
  wanted_ = static_cast<Method>(name - method_names.begin());
}

Counter& Choice::find_counter(Method method) {
  const int index = static_cast<int>(method);
  counters_[index] = &counter(name_of(pattern_), method_names[index]);
  return *counters_[index];
}

}  // namespace roster::mpi
