#include "mpi/runtime/wiring.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "mpi/runtime/directory.hpp"
#include "mpi/runtime/fabric.hpp"
#include "mpi/runtime/host_memory.hpp"
#include "mpi/runtime/job.hpp"
#include "transport/tcp/tcp_transport.hpp"

namespace roster::mpi {
namespace {

using transport::Secret;
using transport::Transport;

constexpr int most_hosts_paired = 32;  // beyond, describe_wiring lists hosts by number

// Whether host-mates talk through shared memory.
bool wants_shared_memory() {
  const Settings& settings = job.settings;
  const std::string named = settings.text("ROSTER_TRANSPORT");
  const auto origin = settings.origin("ROSTER_TRANSPORT");
  const bool is_allowed = settings.yes("ROSTER_SHARED_MEMORY");
  if (named == "shm" && job.host_count > 1) {
    fail("{}=shm cannot serve a job on {} hosts", origin, job.host_count);
  }
  if (named == "shm" && !is_allowed) {
    fail("{}=shm contradicts {}=no", origin, settings.origin("ROSTER_SHARED_MEMORY"));
  }
  return is_allowed && (named == "auto" || named == "shm");
}

// The name of the network between two ranks, which depends on nothing but their records.
std::string_view network_between(int one, int other) {
  return share_fabric(one, other) ? "verbs" : "tcp";
}

void open_shared_memory(transport::Receiver& receiver, transport::shm::Mailslot mailslot,
                        const Secret& secret) {
  const Settings& settings = job.settings;
  const std::string bulk = settings.text("ROSTER_USE_BULK_XFER");
  // Where Yama limits ptrace to ancestors, this admits the launcher's descendants: the job.
  if (const pid_t parent = launcher->launcher_process(); parent > 0 && bulk != "no") {
    ::prctl(PR_SET_PTRACER, parent);
  }
  const transport::shm::ShmOptions options{
      .segment = {.cell_bytes = static_cast<std::size_t>(settings.number("ROSTER_SHM_CELL_SIZE")),
                  .region_bytes = shared_region_bytes,
                  .burst_bytes =
                      settings.is_set("ROSTER_EAGER_LIMIT")
                          ? static_cast<std::size_t>(settings.number("ROSTER_EAGER_LIMIT"))
                          : 0},
      .prefer_rings = bulk == "adaptive" && !settings.is_set("ROSTER_BULK_MIN_MSG_SIZE")};
  wiring.shm = new transport::shm::ShmTransport(
      receiver, job.host_mates, job.rank, std::move(mailslot),
      record_field(job.host_mates.front(), "shm"), secret, options);
  job.crowded = wiring.shm->crowded();
}

}  // namespace

void wire_up(transport::Receiver& receiver) {
  const bool uses_shm = wants_shared_memory();
  job.shares_memory = uses_shm && job.host_mates.size() > 1;

  Record record{{"within", uses_shm ? "shm" : "network"}};
  if (job.rank == 0 && job.size > 1) record["secret"] = transport::to_hex(transport::make_secret());
  std::optional<transport::shm::Mailslot> mailslot;
  if (job.shares_memory) record["shm"] = mailslot.emplace().address().text();
  std::unique_ptr<transport::tcp::TcpTransport> tcp;
  const bool needs_network = job.host_count > 1 || (job.size > 1 && !uses_shm);
  std::unique_ptr<Transport> fabric = open_fabric(receiver, record, needs_network);
  if (needs_network && !demands_verbs()) {
    tcp = std::make_unique<transport::tcp::TcpTransport>(
        receiver, job.settings.text("ROSTER_IFACE"), job.host_count == 1);
    record["tcp"] = tcp->address();
  }
  publish_record(record);
  if (job.size == 1) return;

  if (record_field(0, "within") != record["within"]) {
    fail(
        "ROSTER_TRANSPORT and MP_SHARED_MEMORY must be the same for all ranks, but differ from "
        "rank 0's");
  }
  const Secret secret = transport::secret_from_hex(record_field(0, "secret"));
  if (mailslot) open_shared_memory(receiver, std::move(*mailslot), secret);
  if (needs_network) report_fallback();
  if (fabric) wiring.networks.push_back(fabric.release());
  if (tcp) {
    tcp->start(
        {job.rank, job.size, secret},
        [](int rank) { return std::string(record_field(rank, "tcp")); }, job.host_mates);
    wiring.networks.push_back(tcp.release());
  }
}

void close_wiring() {
  if (wiring.shm != nullptr) wiring.shm->close();
  delete std::exchange(wiring.shm, nullptr);
  for (Transport* network : std::exchange(wiring.networks, {})) {
    network->close();
    delete network;
  }
}

Transport& transport_to(int rank) {
  if (wiring.shm != nullptr && job.host_of[rank] == job.host_of[job.rank]) return *wiring.shm;
  const auto network =
      std::ranges::find(wiring.networks, network_between(job.rank, rank), &Transport::name);
  if (network == wiring.networks.end()) fail_to_reach(rank);
  return **network;
}

void check_wiring(int suspect) {
  if (launcher != nullptr && launcher->is_launcher_gone()) fail("the launcher has gone");
  if (wiring.shm != nullptr) wiring.shm->check_peers(suspect);
  for (Transport* network : wiring.networks) network->check_peers(suspect);
}

std::string describe_wiring() {
  const std::vector<int> leaders = first_rank_of_each_host();
  const bool uses_shm = record_field(0, "within") == "shm";
  std::string text = "Transports\n";
  for (int host = 0; host < job.host_count; ++host) {
    const int leader = leaders[host];
    const std::string_view name = record_field(leader, "host");
    text +=
        fmt::format("  within {}: {}\n", name, uses_shm ? "shm" : network_between(leader, leader));
    std::map<std::string_view, std::vector<int>> hosts_by_network;
    for (int other = host + 1; other < job.host_count; ++other) {
      const std::string_view network = network_between(leader, leaders[other]);
      if (job.host_count > most_hosts_paired) {
        hosts_by_network[network].push_back(other);
      } else {
        text +=
            fmt::format("  {} <-> {}: {}\n", name, record_field(leaders[other], "host"), network);
      }
    }
    for (const auto& [network, hosts] : hosts_by_network) {
      text +=
          fmt::format("  {} (host {}) <-> hosts {}: {}\n", name, host, as_ranges(hosts), network);
    }
  }
  return text;
}

}  // namespace roster::mpi
