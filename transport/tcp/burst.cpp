#include "transport/tcp/burst.hpp"

#include <sys/socket.h>

#include <chrono>
#include <utility>

#include "transport/thread.hpp"

namespace roster::transport::tcp {
namespace {

constexpr std::size_t burst_capacity = 127 << 10;  // the kernel passes it down in two pieces
constexpr std::chrono::milliseconds longest_hold{10};

}  // namespace

Burst::~Burst() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

bool Burst::add(Connection& connection, const Header& header, const void* payload) {
  if (connection_ != nullptr && connection_ != &connection) return false;
  if (!thread_.joinable()) thread_ = start_background_thread([this] { send_when_forgotten(); });
  const std::lock_guard lock(mutex_);
  if (bytes_.size() + sizeof header + header.size > burst_capacity) return false;
  const auto append = [&](const void* data, std::size_t size) {
    const auto* const first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
  };
  append(&header, sizeof header);
  append(payload, header.size);
  connection_ = &connection;
  if (!std::exchange(is_watched_, true)) changed_.notify_one();
  return true;
}

void Burst::release() {
  if (connection_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  const std::size_t sent = std::exchange(sent_, 0);
  std::exchange(connection_, nullptr)->send_packets(std::span(bytes_).subspan(sent));
  bytes_.clear();
}

// It looks on a steady beat while there are bursts, so that holding one costs no system call.
// What the kernel does not take, and any failure, is left for release() to find.
void Burst::send_when_forgotten() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_watched_ || is_stopping_; });
    if (changed_.wait_for(lock, longest_hold, [this] { return is_stopping_; })) return;
    is_watched_ = connection_ != nullptr && sent_ < bytes_.size();
    if (!is_watched_) continue;
    const ssize_t count = ::send(connection_->descriptor(), bytes_.data() + sent_,
                                 bytes_.size() - sent_, MSG_NOSIGNAL);
    if (count > 0) sent_ += count;
  }
}

}  // namespace roster::transport::tcp
