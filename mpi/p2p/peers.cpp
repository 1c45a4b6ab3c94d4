// The table of peers, and the progress engine that polls for them and works off their backlog.
#include <unistd.h>

#include <map>

#include "mpi/immortal.hpp"
#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/call.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {
namespace {

// The launcher has this long to end the job itself, and so to name the rank that died first.
constexpr unsigned launcher_head_start_seconds = 2;

std::vector<int> backlogged;
List<Task> tasks;

bool push_controls(int rank) {
  Peer& peer = peers[rank];
  transport::Transport& transport = *route_of(rank).transport;
  auto next = peer.controls.begin();
  while (next != peer.controls.end() && transport.send(rank, next->header, &next->payload, false)) {
    ++next;
  }
  const bool has_sent = next != peer.controls.begin();
  peer.controls.erase(peer.controls.begin(), next);
  return has_sent;
}

bool push_backlog() {
  bool has_moved = false;
  std::erase_if(backlogged, [&](int rank) {
    Peer& peer = peers[rank];
    has_moved |= !peer.controls.empty() && push_controls(rank);
    has_moved |= push_outbox(rank);
    peer.is_backlogged = !peer.controls.empty() || peer.has_sends();
    return !peer.is_backlogged;
  });
  return has_moved;
}

bool advance_tasks() {
  bool has_moved = false;
  for (Task* task = tasks.front(); task != nullptr;) {
    has_moved |= std::exchange(task, tasks.after(*task))->advance();
  }
  return has_moved;
}

}  // namespace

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

void send_control(int rank, const Control& control) {
  Peer& peer = peers[rank];
  if (peer.controls.empty() &&
      route_of(rank).transport->send(rank, control.header, &control.payload, false)) {
    return;
  }
  peer.controls.push_back(control);
  note_backlog(rank);
}

void note_backlog(int rank) {
  if (!std::exchange(peers[rank].is_backlogged, true)) backlogged.push_back(rank);
}

bool has_backlog() { return !backlogged.empty(); }

void start_task(Task& task) {
  tasks.push_back(task);
  wake_threads();
}

void stop_task(Task& task) { task.unlink(); }

bool progress() try {
  bool has_moved = wiring.shm != nullptr && wiring.shm->poll();
  for (transport::Transport* network : wiring.networks) has_moved |= network->poll();
  if (has_backlog()) has_moved |= push_backlog();
  if (!tasks.empty()) has_moved |= advance_tasks();
  if (has_moved && locking) wake_threads();
  return has_moved;
} catch (const std::exception&) {
  end_job_on_failure();
}

void end_job_on_failure() {
  const char* const call = current_call == nullptr ? "MPI" : current_call;
  try {
    throw;
  } catch (const transport::PeerLost& error) {
    ::sleep(launcher_head_start_seconds);
    abort_job(1, fmt::format("{}: {}", call, error.what()));
  } catch (const std::exception& error) {
    abort_job(1, fmt::format("{}: {}", call, error.what()));
  }
}

}  // namespace roster::mpi
