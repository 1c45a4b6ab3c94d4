// The slow path of flow control, on both sides: links that have run out of credit ask for more, and
// the peers that ask are served in turn. Credit that flows in time never comes here.
#pragma once

#include <chrono>

#include "transport/verbs/connector.hpp"

namespace roster::transport::verbs {

class CreditDesk {
 public:
  CreditDesk(Connector& connector, ReceivePool& pool, const std::vector<Link*>& links,
             Counts& counts)
      : connector_(connector), pool_(pool), links_(links), counts_(counts) {}

  // A send has found no credit.
  void note_starved(Link& link);
  void note_ask(Link& link, std::uint32_t spent);

  // True if a starved link can send again.
  bool advance() { return (!starved_.empty() || !askers_.empty()) && serve(); }

  // A notice of new credit wakes nobody, so a sleeper asks at once; the answer wakes it.
  void begin_sleep();
  void end_sleep() { is_sleeping_ = false; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Starved {
    Link* link;
    Clock::time_point since;
    bool has_asked = false;
  };

  struct Asker {
    Link* link;
    std::uint32_t spent;
  };

  bool serve();
  void ask(Starved& starved);
  void recall_some(const Link& needy);

  Connector& connector_;
  ReceivePool& pool_;
  const std::vector<Link*>& links_;
  Counts& counts_;
  std::vector<Starved> starved_;
  std::vector<Asker> askers_;
  std::size_t next_recalled_ = 0;
  bool is_sleeping_ = false;
};

}  // namespace roster::transport::verbs
