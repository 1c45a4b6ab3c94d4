#include "mpi/runtime/stats.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "mpi/immortal.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

using Counters = std::map<std::pair<std::string, std::string>, Counter>;

std::string format_counts(fmt::string_view row) {
  std::string text;
  for (const auto& [name, count] : immortal<Counters>()) {
    if (count.calls == 0) continue;
    text += fmt::format(fmt::runtime(row), name.first, name.second, count.calls, count.bytes);
  }
  return text;
}

}  // namespace

Counter& counter(std::string_view operation, std::string_view method) {
  return immortal<Counters>()[{std::string(operation), std::string(method)}];
}

std::string export_counts() { return format_counts("{}\t{}\t{}\t{}\n"); }

void add_counts(std::string_view exported) {
  for (const std::string_view line : split(exported, "\n")) {
    const auto fields = split(line, "\t");
    Counter& total = counter(fields.at(0), fields.at(1));
    total.calls += to_number<std::uint64_t>(fields.at(2)).value();
    total.bytes += to_number<std::uint64_t>(fields.at(3)).value();
  }
}

std::string stats_report() {
  constexpr auto row = "  {:<22} {:<24} {:>12} {:>16}\n";
  return fmt::format("Roster statistics, summed over {} rank{}\n", job.size,
                     job.size == 1 ? "" : "s") +
         fmt::format(row, "operation or transport", "algorithm or protocol", "calls", "bytes") +
         format_counts(row);
}

}  // namespace roster::mpi
