// Runs a probe on every host whose proxy is up: each first tests its own host, and then
// connects to its partners. A host that fails or stops answering drops out with a finding.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pm/check/protocol.hpp"
#include "pm/mpirun/proxies/proxy_set.hpp"

namespace roster::checks {

Finding lost_during_check(const std::string& message);

class ProbeSet {
 public:
  struct ProbedHost {
    int proxy = 0;
    std::string machine;   // its identity
    Binding binding;       // of its first rank
    ProbeRequest request;  // without the index, count and secret
    HostResult* host_result;
  };

  ProbeSet(Loop& loop, mpirun::ProxySet& proxy_set, Callback finished)
      : proxy_set_(proxy_set), finished_(std::move(finished)), deadline_(loop) {}

  void begin(std::vector<ProbedHost> probed_hosts);
  void receive(const control::Frame& frame);
  void lose(int proxy, const std::string& message);
  // Ends the probes and records the connections' results. Returns a sentence on what was tried.
  std::string conclude();

 private:
  enum class Stage { probing, calling, concluded };
  struct Probe : ProbedHost {
    bool is_awaited = true;
    bool has_dropped_out = false;
    std::string output;
    std::string errors;
    Addresses addresses;
    std::vector<ConnectResult> results;
  };

  void start_probes();
  void send(const Probe& probe, ToProbe message);
  void interpret(Probe& probe, const control::Frame& frame);
  void take_answer(Probe& probe, FromProbe answer);
  void drop(Probe& probe, Finding finding);
  void stop_awaiting(Probe& probe);
  void renew_deadline();
  void advance();
  void request_connections();

  mpirun::ProxySet& proxy_set_;
  Callback finished_;
  Timer deadline_;
  Stage stage_ = Stage::probing;
  std::vector<Probe> probes_;
  std::map<int, int> index_of_proxy_;
  std::size_t awaited_ = 0;
  int listeners_ = 0;
};

}  // namespace roster::checks
