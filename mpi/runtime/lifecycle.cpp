#include "mpi/runtime/lifecycle.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "base/settings/listing.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/p2p/buffered.hpp"
#include "mpi/p2p/hang_report.hpp"
#include "mpi/p2p/protocol.hpp"
#include "mpi/p2p/request.hpp"
#include "mpi/runtime/call.hpp"
#include "mpi/runtime/directory.hpp"
#include "mpi/runtime/fabric.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"

namespace roster::mpi {
namespace {

constexpr int farewell_fan_out = 8;

std::thread::id main_thread;

// A rank's place in a tree of the whole job that crosses between hosts as little as it can.
struct FarewellTree {
  int parent = -1;
  std::vector<int> children;

  void join(const std::vector<int>& ranks, int place) {
    if (place > 0) parent = ranks[(place - 1) / farewell_fan_out];
    const int first = place * farewell_fan_out + 1;
    for (int i = first; i < first + farewell_fan_out && i < std::ssize(ranks); ++i) {
      children.push_back(ranks[i]);
    }
  }
};

void send_farewell(int rank, std::string_view text) {
  Transfer send;
  start_send(send, rank, {runtime_context, job.rank, 0},
             Buffer::of_bytes(text.data(), text.size()));
  wait_until([&] { return send.done; });
}

std::string receive_farewell(int rank) {
  const Envelope envelope{runtime_context, rank, 0};
  Probed message;
  wait_until([&] { return (message = probe(envelope)).arrival != nullptr; });
  std::string text(message.bytes, '\0');
  Transfer receive;
  start_receive(receive, rank, envelope, Buffer::of_bytes(text.data(), text.size()));
  wait_until([&] { return receive.done; });
  return text;
}

// A barrier, during which this rank still answers its peers. The counts ride up on it.
void meet_all_ranks() {
  FarewellTree tree;
  tree.join(job.host_mates, job.local_rank);
  if (job.local_rank == 0) tree.join(first_rank_of_each_host(), job.host_of[job.rank]);

  const bool has_stats = job.settings.yes("ROSTER_STATS");
  if (has_stats) count_fabric_work();
  for (const int child : tree.children) add_counts(receive_farewell(child));
  if (tree.parent >= 0) {
    send_farewell(tree.parent, has_stats ? export_counts() : "");
    receive_farewell(tree.parent);
  } else if (has_stats) {
    std::fputs(stats_report().c_str(), stderr);
  }
  for (const int child : tree.children) send_farewell(child, "");
}

}  // namespace

void initialize(int thread_level) {
  if (phase != Phase::before_init) raise(MPI_ERR_OTHER, "MPI has been initialized before");
  open_wait_board();
  post_state(WaitRecord::State::waiting);
  join_launcher();
  job.settings = Settings::from_environment(environ);
  learn_hosts();
  wire_up(packet_receiver());
  start_peers();
  start_waiting();
  if (job.rank == 0 && job.settings.yes("ROSTER_PRINTENV")) {
    std::fputs((settings_listing(job.settings) + describe_wiring()).c_str(), stdout);
    std::fflush(stdout);
  }

  main_thread = std::this_thread::get_id();
  job.thread_level = job.settings.yes("ROSTER_SINGLE_THREAD") ? MPI_THREAD_SINGLE : thread_level;
  start_communicators();
  post_state(WaitRecord::State::running);
  const bool has_progress_thread = job.settings.yes("ROSTER_CSS_INTERRUPT") && job.size > 1;
  locking = job.thread_level == MPI_THREAD_MULTIPLE || has_progress_thread;
  if (has_progress_thread) start_progress_thread();
  phase = Phase::running;
}

void finalize() {
  run_finalize_callbacks();
  stop_progress_thread();
  flush_all_send_buffers();
  finish_kept_requests();
  wait_until([] { return !has_backlog(); });
  meet_all_ranks();
  phase = Phase::finalized;
  close_wiring();
  leave_launcher();
  post_state(WaitRecord::State::finalized);
}

bool is_main_thread() { return std::this_thread::get_id() == main_thread; }

}  // namespace roster::mpi
