#include "mpi/runtime/fabric.hpp"

#include <unistd.h>

#include <cstdlib>

#include "mpi/runtime/job.hpp"
#include "mpi/runtime/stats.hpp"
#include "mpi/runtime/wiring.hpp"
#include "transport/verbs/verbs_transport.hpp"

namespace roster::mpi {
namespace {

namespace verbs = transport::verbs;

std::string verbs_trouble;  // why this rank has no verbs, though its host has an adapter

void warn_of_fabric(std::string_view text) {
  static_cast<void>(write_all(
      STDERR_FILENO, fmt::format("roster: rank {} on {}: {}\n", job.rank, job.host_name, text)));
}

std::string rank_and_host(int rank) {
  return fmt::format("rank {} on {}", rank, record_field(rank, "host"));
}

std::unique_ptr<verbs::VerbsTransport> open_verbs(transport::Receiver& receiver,
                                                  const verbs::Options& options) {
  if (!has_rdma_adapter()) fail("this host has no InfiniBand or RoCE adapter");
  auto ports = verbs::find_ports(options);
  std::vector<int> nearness(ports.size());
  if (ports.front().device != ports.back().device && !options.rails.is_dedicated) {
    try {
      nearness = verbs::nearness_of(ports);
    } catch (const Error& error) {
      if (job.local_rank == 0) {
        warn_of_fabric(
            fmt::format("adapters are taken in turn, not by distance: {}", error.what()));
      }
    }
  }
  return std::make_unique<verbs::VerbsTransport>(
      receiver,
      verbs::choose_rails(std::move(ports), nearness, options.rails, job.local_rank,
                          static_cast<int>(job.host_mates.size())),
      options,
      verbs::Owner{job.rank, job.size,
                   [](int rank) { return std::string(record_field(rank, "verbs")); }, rank_and_host,
                   warn_of_fabric});
}

// mpirun has set it already, from what the host seemed to have; other launchers have not.
void show_rail_count(std::size_t count) {
  const std::string text = std::to_string(count);
  const char* const shown = std::getenv(rail_count_variable);
  if (shown == nullptr || text != shown) ::setenv(rail_count_variable, text.c_str(), 1);
}

std::string describe_end(int rank) {
  const std::string_view address = record_field(rank, "verbs");
  return fmt::format("{} has {}", rank_and_host(rank),
                     address.empty() ? "no verbs adapter in use"
                                     : describe(verbs::Address::from_text(address).port));
}

}  // namespace

bool demands_verbs() { return !VerbsWish(job.settings).demand.empty(); }

std::unique_ptr<transport::Transport> open_fabric(transport::Receiver& receiver, Record& record,
                                                  bool is_needed) {
  const VerbsWish wish(job.settings);
  const bool is_demanded = !wish.demand.empty();
  if (!is_demanded && !is_needed) return nullptr;
  const verbs::Options options(job.settings);
  std::unique_ptr<verbs::VerbsTransport> opened;
  try {
    if (wish.is_worth_trying()) {
      opened = open_verbs(receiver, options);
    }
  } catch (const Error& error) {
    if (is_demanded) fail("{} cannot serve: {}", wish.demand, error.what());
    verbs_trouble = error.what();
  }
  show_rail_count(opened ? opened->rails().size() : 0);
  if (!opened || !is_needed) return nullptr;
  record["verbs"] = opened->address();
  return opened;
}

// Each rank compares itself with its host's first, and that one with rank 0.
void report_fallback() {
  const int model = job.local_rank == 0 ? 0 : job.host_mates.front();
  const auto has_verbs = [](int rank) { return !record_field(rank, "verbs").empty(); };
  if (!verbs_trouble.empty()) {
    if (job.local_rank == 0 || has_verbs(model)) {
      warn_of_fabric(fmt::format("using TCP though this host has an adapter: {}", verbs_trouble));
    }
  } else if ((has_verbs(job.rank) || has_verbs(model)) && !share_fabric(job.rank, model)) {
    if (demands_verbs()) fail_to_reach(model);
    warn_of_fabric(fmt::format("using TCP to {}: {}, and {}", record_field(model, "host"),
                               describe_end(job.rank), describe_end(model)));
  }
}

bool share_fabric(int one, int other) {
  const std::string_view first = record_field(one, "verbs");
  const std::string_view second = first.empty() ? first : record_field(other, "verbs");
  return !second.empty() && are_on_one_fabric(verbs::Address::from_text(first).port,
                                              verbs::Address::from_text(second).port);
}

void fail_to_reach(int rank) {
  fail("verbs is demanded, but {}, and {}", describe_end(job.rank), describe_end(rank));
}

void count_fabric_work() {
  for (const transport::Transport* network : wiring.networks) {
    if (network->name() != "verbs") continue;
    const auto& fabric = static_cast<const verbs::VerbsTransport&>(*network);
    const verbs::Counts& counts = fabric.counts();
    for (const auto& rail : fabric.rails()) counter("verbs-rail", rail->local().name()).add(0);
    for (const auto& [name, tally] : {std::pair("work-requests", counts.work_requests),
                                      {"inline", counts.inlined},
                                      {"signalled", counts.signalled},
                                      {"sends", counts.sends},
                                      {"ring-writes", counts.ring_writes},
                                      {"notices", counts.notices},
                                      {"reads", counts.reads},
                                      {"staging-copies", counts.staged},
                                      {"registrations", counts.registrations},
                                      {"registrations-reused", counts.cache_hits},
                                      {"connection-ends", counts.connections},
                                      {"credit-requests", counts.credit_requests}}) {
      counter("verbs-adapter", name) = {tally.calls, tally.bytes};
    }
  }
}

}  // namespace roster::mpi
