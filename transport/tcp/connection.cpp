#include "transport/tcp/connection.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace roster::transport::tcp {
namespace {

enum PrivateKind : std::uint8_t {
  read_request = first_private_kind,  // its label holds an address and a size
  read_answer,                        // the bytes follow bare
  goodbye,
  padding,
};

// While an answer is due, little is read at a time, so that most of it lands in its place.
constexpr std::size_t read_ahead = 4096;
constexpr std::size_t smallest_padded = 512;

}  // namespace

void Connection::send(const Header& header, const void* payload) {
  write(header, {static_cast<const std::byte*>(payload), header.size}, false);
}

void Connection::send_packets(std::span<const std::byte> packets) {
  if (!packets.empty()) write(packets, {}, false);
}

// The kernel often starts a write at the top of a page. Padding then puts a long body at a place in
// that page where it can be copied at full speed: see string_copy_grain.
void Connection::write(const Header& header, std::span<const std::byte> body, bool is_lasting) {
  std::array<std::byte, 2 * sizeof header + string_copy_grain> head{};
  std::size_t start = 0;
  if (body.size() >= smallest_padded) {
    const std::uint32_t size =
        (reinterpret_cast<std::uintptr_t>(body.data()) - 2 * sizeof header) % string_copy_grain;
    const Header filler{.size = size, .kind = padding};
    std::memcpy(head.data(), &filler, sizeof filler);
    start = sizeof filler + size;
  }
  std::memcpy(head.data() + start, &header, sizeof header);
  write(std::span(head).first(start + sizeof header), body, is_lasting);
}

void Connection::write(std::span<const std::byte> head, std::span<const std::byte> body,
                       bool is_lasting) {
  const std::size_t written = has_backlog() ? 0 : write_some(head, body);
  const std::size_t of_head = std::min(written, head.size());
  head = head.subspan(of_head);
  body = body.subspan(written - of_head);
  const auto keep = [&](std::span<const std::byte> bytes, bool needs_copy) {
    if (bytes.empty()) return;
    Piece& piece = backlog_.emplace_back();
    if (needs_copy) piece.copy.assign(bytes.begin(), bytes.end());
    piece.rest = needs_copy ? piece.copy : bytes;
  };
  keep(head, true);
  keep(body, !is_lasting);
}

std::size_t Connection::write_some(std::span<const std::byte> first,
                                   std::span<const std::byte> second) {
  if (has_left_) return first.size() + second.size();  // only courtesies are still sent by then
  iovec parts[] = {{const_cast<std::byte*>(first.data()), first.size()},
                   {const_cast<std::byte*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  const ssize_t written = ::sendmsg(descriptor(), &message, MSG_NOSIGNAL);
  if (written < 0 && errno != EAGAIN) lose(std::strerror(errno));
  return static_cast<std::size_t>(std::max<ssize_t>(written, 0));
}

bool Connection::send_backlog() {
  bool has_moved = false;
  while (has_backlog()) {
    auto& rest = backlog_.front().rest;
    const std::size_t written = write_some(rest, {});
    has_moved |= written > 0;
    rest = rest.subspan(written);
    if (!rest.empty()) break;
    backlog_.pop_front();
  }
  return has_moved;
}

void Connection::start_read(const Key& key, void* to, std::size_t size, void* token) {
  reads_.push_back({{static_cast<std::byte*>(to), size}, token});
  send({.label = {key.address, size}, .kind = read_request}, nullptr);
}

std::size_t Connection::read_some(std::span<std::byte> into) {
  const ssize_t count = ::recv(descriptor(), into.data(), into.size(), 0);
  if (count == 0) lose("it ended without finalizing");
  if (count < 0 && errno != EAGAIN) lose(std::strerror(errno));
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

bool Connection::receive(Receiver& receiver, std::span<std::byte> scratch) {
  if (has_left_) return false;
  if (is_in_bulk_) {
    const std::size_t count = read_some(reads_.front().rest);
    advance_read(receiver, count);
    return count > 0;
  }
  // The new bytes leave room in front for the earlier part of their packet.
  const std::size_t kept = partial_.size();
  auto room = scratch.subspan(kept);
  const auto read_on = [&] {
    const std::size_t count =
        read_some(reads_.empty() ? room : room.first(std::min(room.size(), kept + read_ahead)));
    room = room.subspan(count);
    return count > 0;
  };
  if (!read_on()) return false;
  std::ranges::copy(std::exchange(partial_, {}), scratch.begin());
  std::span<const std::byte> rest = parse(receiver, {scratch.begin(), room.begin()});
  // The rest of a long packet has often come meanwhile, which saves putting its start aside.
  while (rest.size() > read_ahead && !room.empty() && !has_left_ && read_on()) {
    rest = parse(receiver, {rest.data(), room.data()});
  }
  partial_.assign(rest.begin(), rest.end());
  if (partial_.size() == scratch.size()) fail("rank {} sent a packet that is too large", peer_);
  return true;
}

std::span<const std::byte> Connection::parse(Receiver& receiver, std::span<const std::byte> input) {
  while (!input.empty() && !has_left_) {
    if (is_in_bulk_) {
      const std::size_t size = std::min(input.size(), reads_.front().rest.size());
      copy_bytes(reads_.front().rest.data(), input.data(), size);
      input = input.subspan(size);
      advance_read(receiver, size);
      continue;
    }
    Header header;
    if (input.size() < sizeof header) break;
    std::memcpy(&header, input.data(), sizeof header);
    if (input.size() < sizeof header + header.size) break;
    handle(receiver, header, input.data() + sizeof header);
    input = input.subspan(sizeof header + header.size);
  }
  return input;
}

void Connection::handle(Receiver& receiver, const Header& header, const std::byte* payload) {
  switch (header.kind) {
    case read_request:
      write({.kind = read_answer},
            {reinterpret_cast<const std::byte*>(header.label[0]), header.label[1]}, true);
      break;
    case read_answer:
      if (reads_.empty()) fail("rank {} answered a read that nobody asked for", peer_);
      is_in_bulk_ = true;
      break;
    case goodbye: has_left_ = true; break;
    case padding: break;
    default: receiver.receive(peer_, header, payload);
  }
}

void Connection::advance_read(Receiver& receiver, std::size_t size) {
  Read& read = reads_.front();
  read.rest = read.rest.subspan(size);
  if (!read.rest.empty()) return;
  void* const token = read.token;
  reads_.pop_front();
  is_in_bulk_ = false;
  receiver.read_finished(token);
}

void Connection::say_goodbye() {
  const Header header{.kind = goodbye};
  ::send(descriptor(), &header, sizeof header, MSG_NOSIGNAL);
  ::shutdown(descriptor(), SHUT_WR);
}

bool Connection::discard_input(std::span<std::byte> scratch) {
  const ssize_t count = ::recv(descriptor(), scratch.data(), scratch.size(), 0);
  return count == 0 || (count < 0 && errno != EAGAIN);
}

void Connection::lose(std::string_view cause) const {
  throw PeerLost(fmt::format("lost the TCP connection to rank {}: {}", peer_, cause));
}

}  // namespace roster::transport::tcp
