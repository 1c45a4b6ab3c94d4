// Short packets for one connection, gathered so that one system call sends them all. Should the
// program go off to compute instead of sending them, a thread does so a few milliseconds later.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "transport/tcp/connection.hpp"

namespace roster::transport::tcp {

class Burst {
 public:
  Burst() = default;
  Burst(const Burst&) = delete;
  ~Burst();

  // Null if nothing is held. Nothing else may be written to it until release().
  const Connection* connection() const { return connection_; }

  // False if the packet is for another connection, or does not fit.
  bool add(Connection& connection, const Header& header, const void* payload);
  void release();

 private:
  void send_when_forgotten();

  std::mutex mutex_;  // for all below; only the owner's thread writes `connection_`
  Connection* connection_ = nullptr;
  std::vector<std::byte> bytes_;
  std::size_t sent_ = 0;  // by the thread
  bool is_watched_ = false;
  bool is_stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;  // started by the first packet
};

}  // namespace roster::transport::tcp
