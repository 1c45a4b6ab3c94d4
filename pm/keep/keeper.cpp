#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <list>

#include "base/descriptor_passing.hpp"
#include "base/error.hpp"
#include "ipc/user_socket.hpp"
#include "pm/keep/keep.hpp"
#include "pm/keep/status.hpp"

namespace roster::keep {
namespace {

// Unless a job's --keep says how long.
constexpr double default_idle_limit = 30;
// A review visits every host, so one serves all the channels that close together.
constexpr double review_delay = 0.02;
constexpr std::size_t usual_hosts = 256;

class Keeper {
 public:
  void run() {
    accept_clients();
    review();
    loop_.run();
    listener_.close();
    pool_.clear();
  }

 private:
  void accept_clients() {
    while (Descriptor client = accept_this_user(listener_.get())) {
      const auto waiting = clients_.emplace(clients_.end(), loop_, std::move(client));
      waiting->when_readable([this, waiting] {
        serve(waiting->release());
        clients_.erase(waiting);
      });
    }
    listener_.when_readable([this] { accept_clients(); });
  }

  void serve(Descriptor client) try {
    std::array<char, 65536> block;
    Descriptor stream;
    const ssize_t size = receive_with_descriptor(client.get(), block, stream);
    const std::string_view bytes(block.data(), std::max<ssize_t>(size, 0));
    if (bytes == bootstrap::stop_request) {
      listener_.close();
      if (is_idle()) client.release();  // our exit closes it, which the client waits for
      return review();
    }
    if (!stream) return;

    if (bytes == bootstrap::status_request) return send_status(stream);
    if (bytes == bootstrap::queue_request) {
      idle_.cancel();
      return queue_.add_client(std::move(stream));
    }

    const auto request = bootstrap::KeepRequest::from_bytes(bytes);
    // A job with other limits than our srun's needs a step of its own.
    if (request.limits_digest != 0 && request.limits_digest != own_limits_) return;
    if (request.options.keep > 0) keep_time_ = request.options.keep;
    const auto host =
        request.options.keep > 0 ? pool_.find_or_connect(request) : pool_.find(request);
    if (!host) return;
    host->open(std::move(client), std::move(stream));
    idle_.cancel();
  } catch (const Error&) {
    // That client sees its socket close. The other jobs keep their connections.
  }

  // Into a file, which takes any amount without our waiting for the reader.
  void send_status(const Descriptor& file) const {
    (void)write_all(file.get(), status_text(pool_, queue_));
  }

  bool is_idle() const { return pool_.is_idle() && queue_.is_idle(); }

  double idle_limit() const {
    if (!listener_) return 0;
    const double asked = keep_time_ > 0 ? keep_time_ : queue_.keep_time();
    return asked > 0 ? asked : default_idle_limit;
  }

  void review_soon() {
    if (!review_.pending()) review_.start(review_delay, [this] { review(); });
  }

  void review() {
    queue_.check_connections();
    pool_.drop_lost();
    if (is_idle()) idle_.start(idle_limit(), [this] { loop_.stop(); });
  }

  Loop loop_;
  Signals signals_{loop_, [this](int number) {
                     if (number == SIGTERM || number == SIGHUP || number == SIGINT) loop_.stop();
                   }};
  Watch listener_{loop_, take_over(STDIN_FILENO)};
  std::list<Watch> clients_;
  HostPool pool_{loop_, signals_, [this] { review_soon(); }};
  QueueServer queue_{loop_, pool_, [this] { review_soon(); }};
  std::size_t own_limits_ = bootstrap::limits_digest();
  double keep_time_ = 0;
  Timer idle_{loop_};
  Timer review_{loop_};
};

}  // namespace

int run_keeper() {
  rename_process("roster-keeper");
  // We must hold nothing of the launch that started us: a lock, a pipe, a mounted folder.
  close_all_but_standard_streams();
  check(::chdir("/"), "leave the working directory");
  raise_descriptor_limit();
  reserve_descriptors(bootstrap::descriptors_per_connection * usual_hosts);
  static Keeper keeper;  // libssh's threads may post to its loop until we exit
  keeper.run();
  return 0;
}

}  // namespace roster::keep
