#include "transport/tcp/tcp_transport.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include <algorithm>

namespace roster::transport::tcp {
namespace {

constexpr std::size_t most_read_directly = 2;  // up to here, asking epoll first only adds a call
constexpr int goodbye_timeout_ms = 5000;
constexpr rlim_t spare_descriptors = 1024;

void allow_descriptors(rlim_t wanted) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

TcpTransport::TcpTransport(Receiver& receiver, std::string_view interface, bool one_host)
    : receiver_(receiver),
      interfaces_(find_interfaces(interface)),
      listener_(listen_on(interfaces_, !interface.empty(), one_host)),
      epoll_(check(::epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor")),
      buffers_(std::make_unique_for_overwrite<Buffers>()) {}

void TcpTransport::start(const Identity& identity, AddressBook address_book,
                         std::vector<int> host_mates) {
  address_book_ = std::move(address_book);
  host_mates_ = std::move(host_mates);
  peers_.resize(identity.size);
  allow_descriptors(3 * peers_.size() + spare_descriptors);
  switchboard_ = std::make_unique<Switchboard>(std::move(listener_.socket), identity);
  epoll_event news{.events = EPOLLIN, .data = {.ptr = nullptr}};
  check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, switchboard_->descriptor(), &news),
        "watch for connections");
}

std::size_t TcpTransport::packet_size(std::size_t /*message_size*/) const { return packet_bytes; }

TcpTransport::Peer* TcpTransport::writable(int rank) {
  Peer& peer = peers_[rank];
  if (peer.connection) return peer.connection->has_backlog() ? nullptr : &peer;
  if (!std::exchange(peer.is_dialled, true)) {
    const bool same_host = std::ranges::binary_search(host_mates_, rank);
    switchboard_->dial(rank, rank_endpoints(address_book_(rank), interfaces_, same_host));
  }
  return nullptr;
}

std::byte* TcpTransport::reserve(int peer, std::size_t /*size*/) {
  return writable(peer) != nullptr ? buffers_->outgoing.data() : nullptr;
}

void TcpTransport::commit(int peer, const Header& header, bool more) {
  send(peer, header, buffers_->outgoing.data(), more);
}

bool TcpTransport::send(int peer, const Header& header, const void* payload, bool more) {
  Peer* const target = writable(peer);
  if (target == nullptr) return false;
  Connection& connection = *target->connection;
  const bool may_wait = more && !is_polling_;
  const auto hold = [&] {
    if (!burst_.add(connection, header, payload)) return false;
    burst_rank_ = peer;
    return true;
  };
  if ((may_wait || burst_.connection() == &connection) && hold()) {
    if (!may_wait) flush();
    return true;
  }
  flush();
  if (may_wait && !connection.has_backlog() && hold()) return true;
  connection.send(header, payload);
  watch(*target);
  return true;
}

void TcpTransport::flush() {
  if (burst_.connection() == nullptr) return;
  burst_.release();
  watch(peers_[burst_rank_]);
}

bool TcpTransport::is_drained(int peer) const {
  const Connection* const connection = peers_[peer].connection.get();
  return connection == nullptr || !(connection->has_backlog() || connection == burst_.connection());
}

void TcpTransport::watch(Peer& peer) {
  const Connection& connection = *peer.connection;
  const std::uint32_t wanted = connection.has_backlog() ? EPOLLIN | EPOLLOUT : EPOLLIN;
  epoll_event event{.events = connection.has_left() ? 0 : wanted, .data = {.ptr = &peer}};
  if (event.events == peer.events) return;
  const int change = peer.events == 0    ? EPOLL_CTL_ADD
                     : event.events == 0 ? EPOLL_CTL_DEL
                                         : EPOLL_CTL_MOD;
  check(::epoll_ctl(epoll_.get(), change, connection.descriptor(), &event), "watch a connection");
  peer.events = event.events;
}

void TcpTransport::adopt_connections() {
  for (auto& [rank, socket, failure] : switchboard_->take_outcomes()) {
    if (rank < 0) throw Error(failure);
    if (!socket) throw PeerLost(fmt::format("cannot connect to rank {} ({})", rank, failure));
    Peer& peer = peers_[rank];
    peer.connection = std::make_unique<Connection>(rank, std::move(socket));
    connected_.push_back(&peer);
    watch(peer);
  }
}

bool TcpTransport::serve(Peer& peer) {
  const bool has_received = peer.connection->receive(receiver_, buffers_->incoming);
  const bool has_sent = peer.connection->send_backlog();
  watch(peer);
  return has_received || has_sent;
}

bool TcpTransport::serve_ready() {
  std::array<epoll_event, 64> ready;
  const int count = ::epoll_wait(epoll_.get(), ready.data(), ready.size(), 0);
  bool has_moved = false;
  for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
    if (event.data.ptr != nullptr) has_moved |= serve(*static_cast<Peer*>(event.data.ptr));
  }
  return has_moved;
}

bool TcpTransport::serve_all() {
  // A look at a socket takes its lock, which would hold up the kernel's work on a long transfer.
  const auto is_busy = [](const Peer* peer) {
    return peer->connection->has_backlog() || peer->connection->is_reading();
  };
  if (connected_.size() > most_read_directly || std::ranges::any_of(connected_, is_busy)) {
    return serve_ready();
  }
  bool has_moved = false;
  for (Peer* peer : connected_) has_moved |= serve(*peer);
  return has_moved;
}

bool TcpTransport::poll() {
  bool has_moved = burst_.connection() != nullptr;
  flush();
  if (switchboard_->has_outcomes()) {
    adopt_connections();
    has_moved = true;
  }
  is_polling_ = true;
  has_moved |= serve_all();
  is_polling_ = false;
  return has_moved;
}

// The peer has proven itself, and is trusted with addresses as it is with messages.
void* TcpTransport::expose(int /*peer*/, const void* data, std::size_t /*size*/, Key& key) {
  key = {.address = reinterpret_cast<std::uintptr_t>(data)};
  return this;
}

ReadResult TcpTransport::read(int peer, const Key& key, void* to, std::size_t size, void* token) {
  flush();
  peers_[peer].connection->start_read(key, to, size, token);
  watch(peers_[peer]);
  return ReadResult::started;
}

// Closing a socket with input unread would reset it, and could lose the last packets sent.
void TcpTransport::close() {
  flush();
  switchboard_.reset();
  for (Peer* peer : connected_) peer->connection->say_goodbye();
  for (Peer* peer : connected_) {
    pollfd input{peer->connection->descriptor(), POLLIN};
    while (!peer->connection->discard_input(buffers_->incoming)) {
      if (::poll(&input, 1, goodbye_timeout_ms) == 0) return;
    }
    peer->connection.reset();
  }
}

}  // namespace roster::transport::tcp
