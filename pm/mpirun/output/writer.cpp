#include "pm/mpirun/output/writer.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "base/error.hpp"

namespace roster::mpirun {

constexpr std::size_t write_step = 65536;
constexpr std::size_t progress_step = 16384;

void Writer::write(Destination& destination, std::string_view bytes) {
  // Each time that a full pipe wakes us costs more than copying what it holds.
  if (bytes.size() >= write_step && !std::exchange(destination.is_widened, true)) {
    ::fcntl(destination.descriptor, F_SETPIPE_SZ, tolerated_backlog);
  }
  if (destination.can_try && is_idle()) {
    const iovec vector{const_cast<char*>(bytes.data()), bytes.size()};
    const ssize_t written = ::pwritev2(destination.descriptor, &vector, 1, -1, RWF_NOWAIT);
    if (written > 0) {
      progress_ += static_cast<std::size_t>(written);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    // An older kernel, or an error that the thread will meet and report.
    if (written < 0 && errno != EAGAIN) destination.can_try = false;
  }
  if (!bytes.empty()) enqueue(destination, bytes, nullptr);
}

void Writer::write(Destination& destination, control::Spool::Kept piece) {
  enqueue(destination, {}, std::move(piece));
}

void Writer::enqueue(Destination& destination, std::string_view bytes, control::Spool::Kept piece) {
  backlog_ += piece ? piece->size() : bytes.size();
  {
    const std::lock_guard lock(mutex_);
    if (!piece && !items_.empty() && !items_.back().piece &&
        items_.back().destination == &destination && items_.back().bytes.size() < write_step) {
      items_.back().bytes += bytes;
    } else {
      items_.push_back({&destination, std::string(bytes), std::move(piece)});
    }
  }
  has_items_.notify_one();
  if (!std::exchange(has_thread_, true)) std::thread([this] { work(); }).detach();
}

void Writer::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    has_items_.wait(lock, [this] { return !items_.empty(); });
    const Item item = std::move(items_.front());
    items_.pop_front();
    lock.unlock();

    write_item(item);
    const std::size_t size = item.piece ? item.piece->size() : item.bytes.size();
    const std::size_t left = backlog_ -= size;
    if (left == 0 || (left <= tolerated_backlog && left + size > tolerated_backlog)) {
      loop_.post(events_.caught_up);
    }
  }
}

// A job may have more files than we may hold open.
void Writer::reopen(Destination& destination) {
  if (reopened_.size() >= most_open_) {
    ::close(std::exchange(reopened_.front()->descriptor, -1));
    reopened_.pop_front();
  }
  destination.descriptor =
      check(::open(destination.name.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), "open");
  reopened_.push_back(&destination);
}

void Writer::write_item(const Item& item) {
  Destination& destination = *item.destination;
  if (destination.is_broken) return;
  try {
    if (destination.descriptor < 0) reopen(destination);
    std::string scratch;
    std::string_view bytes = item.piece ? item.piece->bytes(scratch) : item.bytes;
    // In steps, so that a slow consumer can be told from a stuck one.
    for (std::string_view step; !(step = bytes.substr(0, progress_step)).empty();) {
      if (!write_all(destination.descriptor, step)) fail_with_errno("write");
      progress_ += step.size();
      bytes.remove_prefix(step.size());
    }
  } catch (const Error&) {
    destination.is_broken = true;
    loop_.post([this, &destination, error = errno] { events_.failed(destination, error); });
  }
}

}  // namespace roster::mpirun
