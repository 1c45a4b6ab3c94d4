// How a job ends: signal the ranks, kill them after the grace time, let the proxies finish, report
// the failures, write out what is left, and stop the loop. Each step has a deadline, except that
// working leftovers and a slow reader are waited for unless the job was interrupted or timed out.
//
// A lost host often shows first as the failure of a rank that was talking to it. So each new kind
// of failure makes every proxy answer a ping, and is excused if a host is lost before it answers.
#pragma once

#include <string>

#include "pm/mpirun/end/leftover_report.hpp"
#include "pm/mpirun/end/outcome.hpp"
#include "pm/mpirun/launch/launcher.hpp"
#include "pm/mpirun/log.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::mpirun {

class Shutdown {
 public:
  Shutdown(Loop& loop, const Settings& settings, Output& output, Log& log, ProxySet& proxy_set,
           Launcher& launcher, Outcome& outcome, Staging& staging);

  bool has_begun() const { return has_begun_; }

  // After any change to the outcome.
  void review(bool must_end = false);
  void give_up(int status, const std::string& message);
  void lose_hosts(const std::vector<int>& proxies, const std::string& message);
  void interrupt(int signal_number);
  void lose_output(const std::string& cause);
  // From now on, output that nobody reads does not keep us.
  void stop_waiting_for_reader() { may_drop_output_ = true; }

  // Closes every connection, without waiting for the hosts to clean up.
  void abandon_hosts(std::string_view reason);

  LeftoverReport& leftovers() { return leftovers_; }

  void proxies_have_gone();
  void output_caught_up();

 private:
  void report_failures();
  void report_confirmed_failures();
  void warn_of_unresponsive_hosts();
  void end_ranks(int signal_number);
  void kill_ranks();
  void watch_output();

  Loop& loop_;
  const Settings& settings_;
  Output& output_;
  Log& log_;
  ProxySet& proxy_set_;
  Launcher& launcher_;
  Outcome& outcome_;
  Staging& staging_;

  bool has_begun_ = false;
  bool had_ctrl_c_ = false;
  int last_signal_ = 0;
  double last_signal_time_ = 0;
  int stuck_watches_ = 0;
  double unreported_since_ = 0;
  std::size_t output_progress_ = 0;
  bool is_killed_ = false;
  bool may_drop_output_ = false;
  bool is_concluded_ = false;
  bool is_dropping_output_ = false;
  LeftoverReport leftovers_{loop_, log_};
  Timer grace_{loop_};
  Timer pong_timer_{loop_};
  Timer report_timer_{loop_};
  Timer output_watch_{loop_};
};

}  // namespace roster::mpirun
