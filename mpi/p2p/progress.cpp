// The progress engine: it polls the transports, works off the peers' backlog and advances the
// tasks.
#include <unistd.h>

#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/call.hpp"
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
