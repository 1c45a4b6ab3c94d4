// The transport over TCP: one connection for each pair that talks, made on first use.
#pragma once

#include <memory>
#include <vector>

#include "transport/tcp/address.hpp"
#include "transport/tcp/burst.hpp"
#include "transport/tcp/connection.hpp"
#include "transport/tcp/switchboard.hpp"
#include "transport/transport.hpp"

namespace roster::transport::tcp {

class TcpTransport final : public Transport {
 public:
  // Listens. `interface` may be empty, for all of them.
  TcpTransport(Receiver& receiver, std::string_view interface, bool one_host);

  // To publish for the peers.
  const std::string& address() const { return listener_.address; }

  // Begins to admit peers. `host_mates` are the ranks of this host, ascending.
  void start(const Identity& identity, AddressBook address_book, std::vector<int> host_mates);

  std::string_view name() const override { return "tcp"; }
  std::size_t packet_size(std::size_t message_size) const override;

  std::byte* reserve(int peer, std::size_t size) override;
  void commit(int peer, const Header& header, bool more) override;
  bool send(int peer, const Header& header, const void* payload, bool more) override;
  void flush() override;
  bool is_drained(int peer) const override;
  bool poll() override;

  void* expose(int peer, const void* data, std::size_t size, Key& key) override;
  ReadResult read(int peer, const Key& key, void* to, std::size_t size, void* token) override;

  int begin_sleep() override { return epoll_.get(); }
  void close() override;

 private:
  struct Peer {
    std::unique_ptr<Connection> connection;
    bool is_dialled = false;
    std::uint32_t events = 0;  // that epoll watches for
  };

  static constexpr std::size_t packet_bytes = 128 << 10;

  struct alignas(string_copy_grain) Buffers {
    std::array<std::byte, 2 * packet_bytes> incoming;
    std::array<std::byte, packet_bytes> outgoing;
  };

  Peer* writable(int rank);
  void adopt_connections();
  void watch(Peer& peer);
  bool serve(Peer& peer);
  bool serve_ready();
  bool serve_all();

  Receiver& receiver_;
  std::vector<Interface> interfaces_;
  Listener listener_;
  AddressBook address_book_;
  std::vector<int> host_mates_;
  std::unique_ptr<Switchboard> switchboard_;
  Descriptor epoll_;
  std::vector<Peer> peers_;
  std::vector<Peer*> connected_;
  std::unique_ptr<Buffers> buffers_;
  Burst burst_;
  int burst_rank_ = 0;
  bool is_polling_ = false;  // connections then write by themselves, so nothing may be held
};

}  // namespace roster::transport::tcp
