// How a thread waits. Of the threads that want to sleep, one watches the transports, and the others
// sleep until it has woken.
#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>

#include "base/cpus.hpp"
#include "mpi/immortal.hpp"
#include "mpi/p2p/crowding.hpp"
#include "mpi/p2p/hang_report.hpp"
#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/call.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/wiring.hpp"
#include "transport/cpu.hpp"
#include "transport/thread.hpp"

namespace roster::mpi {
namespace {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t yielding_ns = 2000 * microsecond;   // waking costs a few percent of this
constexpr std::int64_t keeping_ns = 20 * microsecond;      // a turn of each rank on another CPU
constexpr std::int64_t first_nap_ns = 1000 * microsecond;  // see shm_transport.hpp
constexpr std::int64_t peer_check_ns = 1'000'000 * microsecond;
constexpr std::uint32_t spins_per_clock_look = 4096;
constexpr std::uint32_t most_undivided_spins = 48;
constexpr std::uint32_t tests_per_yield = 256;

enum class WaitMode : std::uint8_t { adaptive, poll, yield, sleep, nopoll };

struct Policy {
  WaitMode mode = WaitMode::adaptive;
  std::uint32_t spins = 0;
  bool spins_when_crowded = false;
  std::int64_t polling_interval_ns = 0;
} policy;

Crowding crowding;
int waiters = 0;
std::uint32_t idle_tests = 0;
std::int64_t last_peer_check = 0;

bool has_watcher = false;
bool is_watcher_napping = false;
bool is_progress_thread_stopping = false;
[[gnu::tls_model("initial-exec")]] thread_local bool is_progress_thread = false;

struct Sleepers {
  std::condition_variable_any followers;
  std::vector<pollfd> watched;
  Descriptor alarm;  // for another thread to wake the watcher
  std::thread progress_thread;
};

struct LibraryLock {
  static void lock() { lock_library(); }
  static void unlock() { unlock_library(); }
};

bool sleeps_on_futex() { return wiring.shm != nullptr && wiring.networks.empty(); }
bool is_crowded() { return job.crowded || crowding.is_cpu_shared(); }

std::uint32_t spins_now() { return is_crowded() && !policy.spins_when_crowded ? 0 : policy.spins; }

// When a rank of this job last gave up the CPU that this one is on, by yield or sleep.
std::atomic<std::int64_t>& last_yield_here() {
  static std::atomic<std::int64_t> own;
  return wiring.shm != nullptr ? wiring.shm->seat().yielded_at : own;
}

// The kernel is slow to even out ranks that yield, and every wait lasts a turn of the fullest CPU.
// So each moves once to its share of the CPUs, and is then as free as it was.
void take_even_seat() {
  const std::vector<int> cpus = allowed_cpus();
  move_to_cpu(cpus[job.local_rank % cpus.size()]);
}

void give_way(std::int64_t now) {
  last_yield_here().store(now, std::memory_order_relaxed);
  {
    const Unlocked unlocked;
    ::sched_yield();
  }
  const std::int64_t last_yield = last_yield_here().load(std::memory_order_relaxed);
  const std::int64_t end = monotonic_ns();
  crowding.note_yield(now, last_yield, end);
  if (last_yield > now && !job.crowded && crowding.note_needless_sharing(end)) take_even_seat();
}

void spin_once() {
  const Unlocked unlocked;
  locking&& is_lock_wanted() ? static_cast<void>(::sched_yield()) : transport::relax();
}

void check_peers_now_and_then(std::int64_t now, int suspect) try {
  if (now - last_peer_check < peer_check_ns) return;
  last_peer_check = now;
  check_wiring(suspect);
} catch (const std::exception&) {
  end_job_on_failure();
}

void begin_watching() try {
  if (sleeps_on_futex()) return wiring.shm->begin_futex_sleep();
  Sleepers& sleepers = immortal<Sleepers>();
  if (locking && !sleepers.alarm) sleepers.alarm = transport::make_event();
  sleepers.watched.assign(1, {sleepers.alarm.get(), POLLIN});
  if (wiring.shm != nullptr) sleepers.watched.push_back({wiring.shm->begin_sleep(), POLLIN});
  for (transport::Transport* network : wiring.networks) {
    sleepers.watched.push_back({network->begin_sleep(), POLLIN});
  }
} catch (const std::exception&) {
  end_job_on_failure();
}

void end_watching() {
  if (sleeps_on_futex()) return wiring.shm->end_futex_sleep();
  if (locking) transport::clear_event(immortal<Sleepers>().alarm);
  if (wiring.shm != nullptr) wiring.shm->end_sleep();
  for (transport::Transport* network : wiring.networks) network->end_sleep();
}

// True if something ended the nap early.
bool nap(std::int64_t longest_ns) {
  std::vector<pollfd>& watched = immortal<Sleepers>().watched;
  const timespec longest{longest_ns / 1'000'000'000, longest_ns % 1'000'000'000};
  const Unlocked unlocked;
  if (sleeps_on_futex()) return wiring.shm->nap(longest);
  return ::ppoll(watched.data(), watched.size(), &longest, nullptr) > 0;
}

}  // namespace

void start_waiting() {
  if (job.crowded) take_even_seat();
  constexpr std::string_view names[] = {"adaptive", "poll", "yield", "sleep", "nopoll"};
  const Settings& settings = job.settings;
  policy.mode = WaitMode(std::ranges::find(names, settings.text("ROSTER_WAIT_MODE")) - names);
  policy.spins = policy.mode == WaitMode::nopoll ? 0 : settings.number("ROSTER_SPIN_COUNT");
  policy.spins_when_crowded = settings.is_set("ROSTER_SPIN_COUNT");
  policy.polling_interval_ns = settings.number("ROSTER_POLLING_INTERVAL") * microsecond;
}

std::uint32_t undivided_spins() {
  return locking || has_backlog() ? 0 : std::min(spins_now(), most_undivided_spins);
}

Waiter::Waiter(const Awaited& awaited) : awaited_(awaited) {
  if (waiters++ == 0 && wiring.shm != nullptr) wiring.shm->set_attentive(true);
}

Waiter::~Waiter() {
  if (--waiters == 0 && wiring.shm != nullptr) wiring.shm->set_attentive(false);
  if (is_watching_) [[unlikely]]
    stop_watching();
  if (is_posted_) [[unlikely]]
    post_state(WaitRecord::State::running);
}

void Waiter::restart() {
  turns_ = 0;
  idle_since_ = 0;
  has_napped_ = false;
  if (is_watching_) [[unlikely]]
    stop_watching();
}

void Waiter::step() {
  if (!progress()) return idle();
  restart();
  if (locking && is_lock_wanted()) [[unlikely]]
    spin_once();
}

void Waiter::idle() {
  const WaitMode mode = is_progress_thread ? WaitMode::sleep : policy.mode;
  const bool spins = mode == WaitMode::poll || (turns_ < spins_now() && !is_watching_);
  if (spins) {
    spin_once();
    if (++turns_ % spins_per_clock_look != 0) return;
  }
  const std::int64_t now = monotonic_ns();
  if (idle_since_ == 0) idle_since_ = now;
  const bool is_long = has_napped_ || now - idle_since_ > yielding_ns;
  if (is_long && !is_progress_thread) {
    // Every time: the end of another thread's wait takes this one off the board.
    post_state(WaitRecord::State::waiting, awaited_);
    is_posted_ = true;
    check_peers_now_and_then(now, awaited_.peer);
  }
  if (spins) return;
  const bool keeps_cpu = std::exchange(awaits_other_cpu, false) && mode == WaitMode::adaptive;
  if (keeps_cpu && !is_watching_ && now - idle_since_ < keeping_ns) return spin_once();
  const bool yields = mode == WaitMode::yield || (mode == WaitMode::adaptive && !is_long &&
                                                  !is_watching_ && !crowding.favours_sleep(now));
  yields ? give_way(now) : sleep();
}

void Waiter::sleep() {
  if (!has_watcher) {
    // The caller tests its condition once more before the first nap.
    has_watcher = is_watching_ = true;
    crowding.note_sleep();
    has_napped_ = false;
    return begin_watching();
  }
  const std::int64_t longest =
      has_napped_ ? policy.polling_interval_ns : std::min(first_nap_ns, policy.polling_interval_ns);
  has_napped_ = true;
  if (!is_watching_) {
    LibraryLock lock;
    immortal<Sleepers>().followers.wait_for(lock, std::chrono::nanoseconds(longest));
    return;
  }
  is_watcher_napping = true;
  last_yield_here().store(monotonic_ns(), std::memory_order_relaxed);
  const bool is_woken = nap(longest);
  is_watcher_napping = false;
  if (is_woken) restart();
}

void Waiter::stop_watching() {
  has_watcher = is_watching_ = false;
  end_watching();
  if (locking) immortal<Sleepers>().followers.notify_all();
}

void wake_threads() {
  if (!is_watcher_napping) return;
  is_watcher_napping = false;
  sleeps_on_futex() ? wiring.shm->wake(job.rank)
                    : transport::raise_event(immortal<Sleepers>().alarm);
}

void progress_once(const Awaited& awaited) {
  if (progress()) {
    idle_tests = 0;
    return;
  }
  const bool is_due = ++idle_tests % tests_per_yield == 0;
  if (!is_due && !is_crowded()) return;
  const std::int64_t now = monotonic_ns();
  if (is_due && waiters == 0) {
    post_state(WaitRecord::State::polling, awaited);
    check_peers_now_and_then(now, awaited.peer);
  }
  if (policy.mode != WaitMode::poll && !crowding.favours_sleep(now)) give_way(now);
}

Awaited awaited_of(const Transfer& transfer) {
  return {transfer.is_send ? Awaited::Kind::send : Awaited::Kind::receive, transfer.peer,
          transfer.envelope.tag};
}

void wait(Transfer& transfer) {
  if (transfer.done) return;
  const Ref<Datatype> layout = transfer.buffer.layout;  // another thread may free it meanwhile
  wait_until([&] { return transfer.done; }, awaited_of(transfer));
}

void start_progress_thread() {
  immortal<Sleepers>().progress_thread = transport::start_background_thread([] {
    is_progress_thread = true;
    const CallScope scope("the progress thread");
    wait_until([] { return is_progress_thread_stopping; });
  });
}

void stop_progress_thread() {
  Sleepers& sleepers = immortal<Sleepers>();
  if (!sleepers.progress_thread.joinable()) return;
  is_progress_thread_stopping = true;
  wake_threads();
  const Unlocked unlocked;
  sleepers.progress_thread.join();
}

}  // namespace roster::mpi
