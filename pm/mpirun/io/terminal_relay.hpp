// --terminal: joins the user's terminal to one rank's pseudo-terminal, for as long as that rank
// runs. If standard input is no terminal, the rank's is fed from it and shown on standard output.
#pragma once

#include <optional>
#include <string_view>

#include "pm/mpirun/io/output.hpp"
#include "pm/mpirun/io/user_terminal.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::mpirun {

// The rank that --terminal names. Throws if -stdin says otherwise.
std::optional<int> terminal_rank(const Settings& settings);

class TerminalRelay {
 public:
  // Before any thread starts.
  TerminalRelay(Loop& loop, ProxySet& proxy_set, Output& output, int rank);

  int rank() const { return rank_; }

  // Before that proxy prepares its ranks.
  void describe_to(int proxy);
  void rank_started();
  // The user's keys are mpirun's again.
  void rank_ended();
  void hosts_were_lost(const std::vector<int>& proxies);

  void send_input(std::string_view bytes);  // empty at the end
  void show(std::string_view bytes);        // the same

  void rank_stopped();
  // Around a stop of mpirun.
  void suspend();
  void resume();

 private:
  void await_resize();

  ProxySet& proxy_set_;
  Output& output_;
  int rank_;
  int proxy_ = control::every_proxy;
  bool is_running_ = false;
  bool is_in_line_ = false;  // the input
  std::optional<UserTerminal> terminal_;
  Watch resizes_;
  Timer foreground_poll_;
};

}  // namespace roster::mpirun
