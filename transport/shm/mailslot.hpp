// A rank's datagram socket, with no name in any file system. Host-mates get the shared segment
// through it, and later wake a rank that sleeps on descriptors.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace roster::transport::shm {

class Mailslot {
 public:
  // Plain data, so that it can lie in shared memory.
  struct Address {
    sockaddr_un name;
    socklen_t length;

    static Address from_text(std::string_view text);
    std::string text() const;
  };

  Mailslot();

  const Address& address() const { return address_; }
  int descriptor() const { return socket_.get(); }

  // Waits for a datagram of exactly that size, and returns its sender.
  Address receive(std::span<std::byte> message);
  void send_file(std::span<const Address> recipients, const Descriptor& file);

  // Sends `message` and waits for a file from that address alone. Nothing if nobody is there.
  std::optional<Descriptor> request_file(const Address& from, std::span<const std::byte> message);

  // Never waits. False if the knock could not be queued and may be worth repeating.
  bool knock(const Address& at);
  void discard_knocks();

 private:
  bool connect(const Address& to);
  void disconnect();

  Descriptor socket_;
  Address address_{};
};

}  // namespace roster::transport::shm
