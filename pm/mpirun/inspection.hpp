// mpirun's part in looking inside its job: asks the proxies, and words what they have found, for
// SIGQUIT and -timeout, and for callers of --status and --stacks.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pm/cli/command_line.hpp"
#include "pm/inspect/gather.hpp"
#include "pm/inspect/job_socket.hpp"
#include "pm/inspect/status.hpp"
#include "pm/mpirun/end/outcome.hpp"
#include "pm/mpirun/end/shutdown.hpp"
#include "pm/mpirun/launch/admission.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::mpirun {

class Inspection {
 public:
  Inspection(Loop& loop, const CommandLine& line, ProxySet& proxy_set, const Admission& admission,
             const Outcome& outcome, const Shutdown& shutdown, Output& output);

  // Prints the stacks and what the ranks wait for, and then calls `then`.
  void report_hang(Callback then = {});
  void receive(const control::Frame& frame);

 private:
  using Asker = std::function<void(const inspect::Findings&)>;

  // Those who ask while it is under way share its findings.
  struct Query {
    std::optional<inspect::Gather> gather;
    std::vector<Asker> askers;
  };

  void ask(inspect::Topic topic, Asker asker);
  void answer(inspect::Question question, const inspect::JobSocket::Reply& reply);
  inspect::NameProcesses namer(bool in_full) const;
  inspect::JobSummary summary() const;
  std::vector<inspect::RankStatus> rank_statuses(const inspect::Findings& findings) const;
  std::string status_text(const inspect::Findings& findings, inspect::Question question) const;
  std::vector<std::string> wait_lines(const inspect::Findings& findings) const;
  std::vector<std::string> hang_messages(const inspect::Findings& findings, bool in_full) const;

  Loop& loop_;
  const CommandLine& line_;
  ProxySet& proxy_set_;
  const Admission& admission_;
  const Outcome& outcome_;
  const Shutdown& shutdown_;
  Output& output_;
  double started_ = monotonic_seconds();
  std::map<inspect::Topic, Query> queries_;
  bool is_reporting_ = false;
  Callback after_report_;
  inspect::JobSocket socket_;
};

}  // namespace roster::mpirun
