// Calls other examiners, and answers them, through the TCP transport's own switchboard: the same
// addresses in the same order, and the same handshake. Each call then carries one large message.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>

#include "base/async/stream.hpp"
#include "pm/check/protocol.hpp"
#include "transport/tcp/switchboard.hpp"

namespace roster::checkup {

class NetworkTrial {
 public:
  // Answers from here on. Throws if a rank could not listen.
  NetworkTrial(Loop& loop, const Survey& survey, const std::string& interface);

  const std::string& address() const { return listener_.address; }
  // Once, with at least one partner.
  void call(const std::vector<Partner>& partners,
            std::function<void(std::vector<CallResult>)> done);

 private:
  using Switchboard = transport::tcp::Switchboard;
  struct Call {
    std::optional<Stream> stream;
    std::optional<Timer> deadline;
    bool is_over = false;
  };

  void watch(Switchboard& switchboard, void (NetworkTrial::*take)(Switchboard::Outcome),
             Watch& news);
  void answer(Switchboard::Outcome outcome);
  void send_message(Switchboard::Outcome outcome);
  void end_call(CallResult result);
  std::string interface_of(int socket) const;

  Loop& loop_;
  std::vector<transport::tcp::Interface> interfaces_;
  transport::tcp::Listener listener_;
  // A switchboard keeps one connection for each pair, and a firewall may block one direction.
  Switchboard answering_;
  Switchboard calling_;
  Watch answering_news_;
  Watch calling_news_;
  std::list<std::optional<Stream>> answers_;
  std::map<int, Call> calls_;
  std::vector<CallResult> results_;
  std::function<void(std::vector<CallResult>)> done_;
};

}  // namespace roster::checkup
