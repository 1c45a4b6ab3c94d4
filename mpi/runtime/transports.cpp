#include "mpi/runtime/transports.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "mpi/runtime/instance.hpp"
#include "mpi/runtime/verbs_setup.hpp"
#include "transport/tcp/tcp_transport.hpp"

namespace roster::mpi {
namespace {

constexpr int most_hosts_paired = 32;  // beyond, describe_transports lists hosts by number

// Whether the ranks of a host talk through shared memory.
bool wants_shared_memory(const Settings& settings, int host_count) {
  const std::string named = settings.text("ROSTER_TRANSPORT");
  const auto origin = settings.origin("ROSTER_TRANSPORT");
  const bool is_allowed = settings.yes("ROSTER_SHARED_MEMORY");
  if (named == "shm" && host_count > 1) {
    fail("{}=shm cannot serve a job on {} hosts", origin, host_count);
  }
  if (named == "shm" && !is_allowed) {
    fail("{}=shm contradicts {}=no", origin, settings.origin("ROSTER_SHARED_MEMORY"));
  }
  return is_allowed && (named == "auto" || named == "shm");
}

// It depends on nothing but their business cards, so both ranks choose the same.
std::string_view network_between(int one, int other) {
  return may_use_verbs(one, other) ? "verbs" : "tcp";
}

std::unique_ptr<transport::shm::ShmTransport> open_shared_memory(transport::shm::Doorbell doorbell,
                                                                 const transport::Secret& secret) {
  const Settings& settings = instance->settings;
  const Job& job = instance->job;
  const std::string bulk = settings.text("ROSTER_USE_BULK_XFER");
  // Where Yama limits ptrace to ancestors, this admits the launcher's descendants: the job.
  if (const pid_t parent = job.launcher->launcher_process(); parent > 0 && bulk != "no") {
    ::prctl(PR_SET_PTRACER, parent);
  }
  const transport::shm::ShmOptions options{
      .segment = {.cell_bytes = static_cast<std::size_t>(settings.number("ROSTER_SHM_CELL_SIZE")),
                  .burst_bytes =
                      settings.is_set("ROSTER_EAGER_LIMIT")
                          ? static_cast<std::size_t>(settings.number("ROSTER_EAGER_LIMIT"))
                          : 0},
      .prefer_rings = bulk == "adaptive" && !settings.is_set("ROSTER_BULK_MIN_MSG_SIZE"),
      .opens_regions = bulk != "no"};
  std::vector<ProcessId> members;
  members.reserve(job.local_ranks.size());
  for (const int rank : job.local_ranks) members.push_back({job.number, rank});
  return std::make_unique<transport::shm::ShmTransport>(
      *instance, *instance, std::move(members), std::move(doorbell),
      instance->cards.field(job.local_ranks.front(), "shm"), secret, options);
}

}  // namespace

void Transports::open() {
  const Job& job = instance->job;
  BusinessCards& cards = instance->cards;
  const bool uses_shm = wants_shared_memory(instance->settings, job.hosts.count());
  const bool needs_network = job.hosts.count() > 1 || (job.size > 1 && !uses_shm);

  BusinessCard card{{"within", uses_shm ? "shm" : "network"}};
  if (job.rank == 0 && job.size > 1) card["secret"] = transport::to_hex(transport::make_secret());
  std::optional<transport::shm::Doorbell> doorbell;
  if (uses_shm && job.local_ranks.size() > 1) card["shm"] = doorbell.emplace().address().text();
  OpenedVerbs verbs = open_verbs(needs_network);
  if (verbs.transport) card["verbs"] = verbs.address;
  // Even where verbs is demanded: it needs TCP to tell a paused peer from a lost path.
  std::unique_ptr<transport::tcp::TcpTransport> tcp;
  if (needs_network) {
    tcp = std::make_unique<transport::tcp::TcpTransport>(
        *instance, *instance, transport::tcp::Options(instance->settings), job.hosts.count() == 1);
    card["tcp"] = tcp->address();
  }
  // With shared memory alone, nobody asks for any card but the first.
  cards.publish(card, job.rank == 0 || needs_network);
  if (job.size == 1) return;

  if (cards.field(0, "within") != card["within"]) {
    fail(
        "ROSTER_TRANSPORT and MP_SHARED_MEMORY must be the same for all ranks, but differ from "
        "rank 0's");
  }
  const transport::Secret secret = transport::secret_from_hex(cards.field(0, "secret"));
  if (doorbell) {
    shm = open_shared_memory(std::move(*doorbell), secret);
    is_oversubscribed = shm->crowded();
  }
  if (!tcp) return;
  report_unused_adapter(verbs.problem);
  tcp->start(secret);
  if (verbs.transport) set_verbs_fallback(*verbs.transport, *tcp, !demands_verbs());
  // First, since route_to finds them by name, and the contacts' transport may be open already.
  networks.insert(networks.begin(), std::move(tcp));
  if (verbs.transport) networks.insert(networks.begin(), std::move(verbs.transport));
}

void Transports::close() {
  if (shm) shm->close();
  shm.reset();
  for (auto& network : networks) {
    network->close();
    network.reset();
  }
  networks.clear();
}

transport::Transport& Transports::route_to(ProcessId process) const {
  const Job& job = instance->job;
  if (instance->contacts.serves(process)) return instance->contacts.transport();
  if (shm && job.local_rank_of(process) >= 0) return *shm;
  const std::string_view name = network_between(job.rank, process.rank);
  if (name != "verbs" && demands_verbs()) fail_to_reach(process.rank);
  return **std::ranges::find(networks, name, &transport::Transport::name);
}

void Transports::check_peers(const Endpoint* suspect) const {
  const auto& launcher = instance->job.launcher;
  if (launcher && launcher->is_launcher_gone()) fail("the launcher has gone");
  if (suspect != nullptr) instance->contacts.check_awaited(*suspect);
  const int number = suspect == nullptr ? -1 : suspect->number;
  if (shm) shm->check_peers(number);
  for (const auto& network : networks) network->check_peers(number);
}

std::string describe_transports() {
  const Partition& hosts = instance->job.hosts;
  BusinessCards& cards = instance->cards;
  std::vector<int> leaders(hosts.count());
  for (int host = 0; host < hosts.count(); ++host) leaders[host] = hosts.first_rank_in(host);
  const bool uses_shm = cards.field(0, "within") == "shm";
  std::string text = "Transports\n";
  for (int host = 0; host < hosts.count(); ++host) {
    const int leader = leaders[host];
    const std::string_view name = cards.field(leader, "host");
    text +=
        fmt::format("  within {}: {}\n", name, uses_shm ? "shm" : network_between(leader, leader));
    std::map<std::string_view, std::vector<int>> hosts_by_network;
    for (int other = host + 1; other < hosts.count(); ++other) {
      const std::string_view network = network_between(leader, leaders[other]);
      if (hosts.count() > most_hosts_paired) {
        hosts_by_network[network].push_back(other);
      } else {
        text +=
            fmt::format("  {} <-> {}: {}\n", name, cards.field(leaders[other], "host"), network);
      }
    }
    for (const auto& [network, others] : hosts_by_network) {
      text +=
          fmt::format("  {} (host {}) <-> hosts {}: {}\n", name, host, as_ranges(others), network);
    }
  }
  return text;
}

}  // namespace roster::mpi
