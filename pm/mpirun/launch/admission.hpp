// --queue, on mpirun's side: waits for the job's share of the hosts, and holds it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "pm/cli/command_line.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"
#include "pm/queue/ticket.hpp"

namespace roster::mpirun {

class Admission {
 public:
  struct Events {
    std::function<void(Request)> admitted;  // with only the hosts that it was given
    std::function<void(int status, const std::string& cause)> refused;
  };

  Admission(Loop& loop, const CommandLine& line, const Request& request, ProxySet& proxy_set,
            Log& log)
      : loop_(loop), line_(line), request_(request), proxy_set_(proxy_set), log_(log) {}

  // Gives up any earlier share, and never again takes one on a host that failed while the
  // queue thought it up.
  void wait(std::span<const ProxySet::Failure> failures, Events events);
  void leave() { ticket_.reset(); }
  bool is_waiting() const { return ticket_ && ticket_->is_waiting(); }

  // Marks a claim as the queue's.
  void sign(control::Claim& claim, const Plan& plan) const;

 private:
  queue::Submission submission() const;
  void answered(queue::Answer answer);

  Loop& loop_;
  const CommandLine& line_;
  const Request& request_;
  ProxySet& proxy_set_;
  Log& log_;
  Events events_;
  std::int64_t arrival_ = monotonic_ns();
  std::set<std::string> failed_hosts_;
  std::string failures_;
  bool is_recalled_ = false;
  int owner_ = 0;
  std::optional<queue::Ticket> ticket_;
};

}  // namespace roster::mpirun
