// Packets and bulk reads over one proven TCP connection. Never waits.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "base/descriptor.hpp"
#include "transport/transport.hpp"

namespace roster::transport::tcp {

class Connection {
 public:
  Connection(int peer, Descriptor socket) : peer_(peer), socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }
  bool has_left() const { return has_left_; }  // the peer has said goodbye
  bool is_reading() const { return !reads_.empty(); }
  bool has_backlog() const { return !backlog_.empty(); }

  // Whatever the kernel does not take is copied to the backlog.
  void send(const Header& header, const void* payload);
  void send_packets(std::span<const std::byte> packets);  // headers and payloads, end to end
  bool send_backlog();

  void start_read(const Key& key, void* to, std::size_t size, void* token);

  // `scratch` may be shared by all connections. True if any bytes came.
  bool receive(Receiver& receiver, std::span<std::byte> scratch);

  void say_goodbye();
  // For the end: throws input away, and is true once the peer has closed too.
  bool discard_input(std::span<std::byte> scratch);

 private:
  struct Piece {
    std::vector<std::byte> copy;  // empty if the bytes are an exposed buffer's
    std::span<const std::byte> rest;
  };

  // The peer answers reads in order.
  struct Read {
    std::span<std::byte> rest;
    void* token;
  };

  void write(const Header& header, std::span<const std::byte> body, bool is_lasting);
  void write(std::span<const std::byte> head, std::span<const std::byte> body, bool is_lasting);
  std::size_t write_some(std::span<const std::byte> first, std::span<const std::byte> second);
  std::size_t read_some(std::span<std::byte> into);
  // Returns what is left: the start of a packet.
  std::span<const std::byte> parse(Receiver& receiver, std::span<const std::byte> input);
  void handle(Receiver& receiver, const Header& header, const std::byte* payload);
  void advance_read(Receiver& receiver, std::size_t size);
  [[noreturn]] void lose(std::string_view cause) const;

  int peer_;
  Descriptor socket_;
  std::deque<Piece> backlog_;
  std::deque<Read> reads_;
  std::vector<std::byte> partial_;  // the start of a packet
  bool is_in_bulk_ = false;         // the next bytes belong to the first read
  bool has_left_ = false;
};

}  // namespace roster::transport::tcp
