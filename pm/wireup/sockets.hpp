// The event loop as wire-up needs it. Unlike Asio's reads, these never hold bytes between the
// kernel and their handler, so what a rank wrote before it died can be read at the moment of its
// exit.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace asio {
class io_context;
}

namespace roster::wireup {

// Owns a descriptor and calls back when it is ready. No call comes after its destruction.
class Watch {
 public:
  Watch(asio::io_context& context, Descriptor descriptor);
  ~Watch();

  int descriptor() const;
  // Each calls back once.
  void when_readable(std::function<void()> action);
  void when_writable(std::function<void()> action);

 private:
  struct Watched;
  std::shared_ptr<Watched> watched_;
};

// A connected socket. Its handlers may close it, but must not destroy it.
class Stream {
 public:
  Stream(asio::io_context& context, Descriptor socket,
         std::function<void(std::string_view)> on_bytes, std::function<void()> on_end = {});

  bool is_open() const { return watch_ != nullptr; }
  int descriptor() const { return watch_->descriptor(); }
  std::size_t backlog() const { return backlog_; }

  // Never blocks, and drops what a peer that has gone cannot take.
  void write(std::string bytes, Descriptor attached = {});
  // Hands over all that has arrived.
  void drain();
  void close() { watch_.reset(); }

 private:
  struct Piece {
    std::string bytes;
    Descriptor attached;
    std::size_t sent = 0;
  };

  std::size_t read_once();
  void keep_reading();
  void flush();

  std::unique_ptr<Watch> watch_;
  std::function<void(std::string_view)> on_bytes_;
  std::function<void()> on_end_;
  std::deque<Piece> pieces_;
  std::size_t backlog_ = 0;
};

// Runs actions later, unless it has been destroyed by then.
class Alarms {
 public:
  explicit Alarms(asio::io_context& context);
  ~Alarms();
  void after(int seconds, std::function<void()> action);

 private:
  struct Timers;
  asio::io_context& context_;
  std::shared_ptr<Timers> timers_;
};

}  // namespace roster::wireup
