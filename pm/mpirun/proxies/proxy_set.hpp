// All the proxies of a job, as mpirun sees them: gets one started on each host within the launch
// deadline, and knows which are up.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pm/control/subtree.hpp"
#include "pm/map/plan.hpp"
#include "pm/mpirun/log.hpp"
#include "pm/mpirun/proxies/step_contacts.hpp"

namespace roster::mpirun {

class ProxySet {
 public:
  struct Events {
    std::function<void(const control::Frame&)> frame;  // all but hello, done and gone
    // A proxy that was up has gone, and taken those below it along. It is the last in the list.
    std::function<void(const std::vector<int>& proxies, const std::string& message)> lost;
    Callback finished;
  };

  // Hosts that could not be started, for one cause.
  struct Failure {
    std::string cause;
    std::vector<std::string> hosts;
    std::string message;
  };

  struct Reached {
    std::vector<int> proxies;  // parallel to the request's hosts, as are the facts
    std::vector<HostFacts> facts;
    std::vector<Failure> failures;
  };

  ProxySet(Loop& loop, Signals& signals, const Settings& settings, const Request& first_request,
           Log& log, Events events);

  // One call at a time; it is answered from the loop. Proxies that are up already are used again.
  void reach(const Request& request, std::function<void(Reached)> answer);
  // From now on, one host's failure does not shorten the wait for the others.
  void wait_for_all() { waits_for_all_ = true; }
  // Answers now, giving up on the hosts that are still starting.
  void answer_reach();
  // Closes the connections of a flat launch that has no ranks yet; a later reach() starts afresh.
  void dismiss_all();
  // Tells every proxy to clean up and go. An unanswered reach() stays so.
  void finish_all();
  // For hosts that no longer answer: closes every connection, which ends whatever is still there.
  void abandon();

  // Asks every proxy to answer, unless it was asked with this number or a higher one before.
  void ping(int number);
  int last_pong_of(int proxy) const { return proxies_.at(proxy).last_pong; }
  bool awaits_pong() const { return awaited_pongs_ > 0; }
  // Those that owe an answer, and are not just behind another that does.
  std::vector<int> unresponsive() const;
  // As if its connection had ended.
  void lose(int proxy, const std::string& cause);

  void send(const control::Frame& frame) { below_.send(frame); }
  std::vector<int> connected_children() const { return below_.connected_children(); }
  std::vector<int> take_children_with_ranks(int group) {
    return below_.take_children_with_ranks(group);
  }

  int child_towards(int proxy) const { return below_.child_towards(proxy); }
  const control::JobOptions& options() const { return options_; }
  const std::string& name_of(int proxy) const { return proxies_.at(proxy).member.target.name; }
  bootstrap::Method method_of(int proxy) const { return proxies_.at(proxy).member.target.method; }
  const std::string& identity_of(int proxy) const { return proxies_.at(proxy).facts.identity; }
  bootstrap::KeepRequest keep_request(const Host& host, const Request& request) {
    return agent_.keep_request(target_for(host, request));
  }
  bool is_up(int proxy) const { return proxies_.at(proxy).state == State::up; }
  // Why it did not start, or was lost; if it is up, why its parent in the tree could not start it,
  // if so.
  const control::Gone& failure_of(int proxy) const { return proxies_.at(proxy).failure; }
  int count_up() const;
  std::vector<std::string> unfinished_hosts() const;

 private:
  enum class State { starting, up, failed, finished };
  struct Proxy {
    control::Member member;
    State state = State::starting;
    int last_pong = 0;
    HostFacts facts;
    control::Gone failure;
    std::vector<int> children;  // as first planned
  };

  bootstrap::Target target_for(const Host& host, const Request& request) const;
  void start(std::vector<control::Member> members);
  std::size_t fanout_for(std::span<const control::Member> remote);
  void start_tree(std::span<control::Member> members, std::size_t fanout);
  void from_below(const control::Frame& frame);
  void on_hello(Proxy& proxy, const control::Hello& hello);
  void on_gone(Proxy& proxy, control::Gone gone);
  std::vector<int> below(int proxy) const;
  void start_directly(const std::vector<int>& proxies);
  void check_reach();
  void watch_reach();
  void report_finished();
  void note_pong(Proxy& proxy, int number);
  std::vector<Failure> describe_failures(const std::vector<int>& proxies);

  const Settings& settings_;
  Log& log_;
  Events events_;
  control::JobOptions options_;
  bootstrap::LaunchAgent agent_;
  control::Subtree below_;
  StepContacts contacts_;
  std::vector<Proxy> proxies_;
  std::map<std::string, int> proxy_by_address_;
  std::map<std::string, std::shared_ptr<const Topology>> topologies_;

  std::vector<int> wanted_;
  std::function<void(Reached)> answer_;
  int starting_ = 0;
  double reach_began_ = 0;
  double give_up_at_ = 0;
  bool has_failure_ = false;
  bool waits_for_all_ = false;
  bool is_finishing_ = false;
  int last_ping_ = 0;
  int awaited_pongs_ = 0;
  bool has_logged_wait_ = false;
  Timer watch_;
};

}  // namespace roster::mpirun
