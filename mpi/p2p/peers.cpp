// The table of peers: their credit, and the transport that reaches each.
#include <map>

#include "mpi/immortal.hpp"
#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {

void start_peers() {
  const Settings& settings = job.settings;
  const auto eager_limit = static_cast<std::size_t>(settings.number("ROSTER_EAGER_LIMIT"));
  limits.eager_below = eager_limit == 0 ? 0 : eager_limit + 1;
  limits.bulk_from = settings.text("ROSTER_USE_BULK_XFER") == "no"
                         ? SIZE_MAX
                         : std::max<std::size_t>(settings.number("ROSTER_BULK_MIN_MSG_SIZE"), 1);
  // Where the two sizes overlap, one that was set beats a default.
  if (settings.is_set("ROSTER_BULK_MIN_MSG_SIZE") && !settings.is_set("ROSTER_EAGER_LIMIT")) {
    limits.eager_below = std::min(limits.eager_below, limits.bulk_from);
  }

  const auto memory = static_cast<std::size_t>(settings.number("ROSTER_BUFFER_MEM"));
  const std::size_t share = job.size == 1 ? 0 : memory / 2 / (job.size - 1);
  common_credit = memory - share * (job.size - 1);
  limits.refund_from = share / 4;

  peers = new Peer[job.size];
  for (int rank = 0; rank < job.size; ++rank) peers[rank].credit = share;
  if (wiring.shm == nullptr) return;
  for (const int rank : job.host_mates) {
    peers[rank].by_shm = rank != job.rank;
    route_of(rank);
  }
}

Route& route_of(int rank) {
  Route*& route = peers[rank].route;
  if (route == nullptr) [[unlikely]] {
    transport::Transport* const transport = rank == job.rank ? nullptr : &transport_to(rank);
    const std::string_view name = transport == nullptr ? "self" : transport->name();
    auto& routes = immortal<std::map<transport::Transport*, Route>>();
    auto known = routes.find(transport);
    if (known == routes.end()) {
      const Route made{transport, counter(name, "eager"), counter(name, "rendezvous"),
                       counter(name, "rendezvous-single-copy"), counter(name, "packets")};
      known = routes.emplace(transport, made).first;
    }
    route = &known->second;
  }
  return *route;
}

}  // namespace roster::mpi
