// Gets the files of --stage to the hosts of a group, before its ranks are prepared.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "pm/mpirun/proxies/proxy_set.hpp"
#include "pm/mpirun/stage/offer.hpp"
#include "pm/mpirun/stage/progress.hpp"
#include "pm/stage/sender.hpp"

namespace roster::mpirun {

class StageIn {
 public:
  // The cause for each proxy that cannot have the files.
  using Refusals = std::map<int, std::string>;

  // Throws if a path cannot be sent.
  StageIn(Loop& loop, const CommandLine& line, ProxySet& proxy_set, Log& log);

  // One call at a time. Hosts that have the files from an earlier one are left alone.
  void send(std::span<const int> proxies, bool stops_early, std::function<void(Refusals)> done);
  // These two ignore what is not about an offer.
  void receive(const control::Frame& frame);
  void lose(std::span<const int> proxies);
  // The job is ending: `done` is not called, and no more is sent.
  void stop();

  const stage::Offer& offer() const { return sources_.offer; }
  bool is_sending() const { return sender_.has_value(); }
  // Whether the last refusals were all the hosts' own, so that other hosts might take the files.
  bool blames_hosts() const { return blames_hosts_; }
  // Null unless the host has taken an offer.
  const stage::Relocation* relocation_of(int proxy) const;

 private:
  void warn_of_arguments();
  void review();

  Loop& loop_;
  const CommandLine& line_;
  ProxySet& proxy_set_;
  Log& log_;
  stage::Sources sources_;
  double found_at_ = monotonic_seconds();
  std::optional<stage::Sender> sender_;
  std::function<void(Refusals)> done_;
  std::map<int, stage::Relocation> relocations_;
  bool blames_hosts_ = false;
  bool has_checked_arguments_ = false;
  TransferProgress progress_;
};

}  // namespace roster::mpirun
