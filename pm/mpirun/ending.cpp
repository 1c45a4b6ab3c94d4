#include "pm/mpirun/ending.hpp"

#include <csignal>

#include "base/async/process.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/mpirun/listing.hpp"
#include "pm/mpirun/report.hpp"

namespace roster::mpirun {
namespace {

// A failure is told when none has followed for a while, so that like ones share a line.
constexpr double folding_time = 1;
constexpr double longest_folding = 5;
constexpr double death_limit = 10;  // after SIGKILL
constexpr double output_watch_interval = 1;
constexpr int stuck_watches_limit = 4;
constexpr double last_words_time = 0.1;
// timeout(1) sends its signal to us and then to our group, which is no second Ctrl-C.
constexpr double shortest_repeat = 0.05;

}  // namespace

Ending::Ending(Loop& loop, const Settings& settings, Output& output, Voice& voice, Fleet& fleet,
               Launcher& launcher, Outcome& outcome)
    : loop_(loop),
      settings_(settings),
      output_(output),
      voice_(voice),
      fleet_(fleet),
      launcher_(launcher),
      outcome_(outcome) {
  output_watch_.start(output_watch_interval, [this] { watch_output(); });
}

void Ending::review(bool must_end) {
  if (must_end) end_ranks(SIGTERM);
  if (outcome_.has_untold_failures()) {
    const double now = monotonic_seconds();
    if (!failure_news_.pending()) untold_since_ = now;
    if (now < untold_since_ + longest_folding) {
      failure_news_.start(folding_time, [this] { tell_failures(); });
    }
  }
  if (outcome_.running() == 0 && !launcher_.is_busy()) fleet_.dismiss();
}

void Ending::tell_failures() {
  failure_news_.cancel();
  for (const std::string& message : outcome_.take_messages()) output_.say(message);
}

void Ending::give_up(int status, const std::string& message) {
  tell_failures();
  outcome_.job_ends(status, message);
  output_.say(message);
  review(true);
}

void Ending::interrupt(int signal_number) {
  lose_patience();
  outcome_.job_is_interrupted(signal_number);
  const double now = monotonic_seconds();
  if (signal_number == last_signal_ && now < last_signal_time_ + shortest_repeat) return;
  last_signal_ = signal_number;
  last_signal_time_ = now;
  if (signal_number == SIGINT && std::exchange(had_ctrl_c_, true)) {
    return is_killed_ ? fleet_.abandon() : kill_ranks();
  }
  if (outcome_.running() > 0) {
    voice_.say(Voice::warnings, "ending the job on {}{}", describe_signal(signal_number),
               signal_number == SIGINT ? "; press Ctrl-C again to kill it at once" : "");
  }
  if (has_begun()) fleet_.send({control::Kind::signal, control::every_proxy, signal_number});
  end_ranks(signal_number);
  review();
}

void Ending::lose_output(const std::string& cause) {
  if (!cause.empty()) return give_up(exit_status::failed, cause);
  outcome_.job_ends(exit_status::of_signal(SIGPIPE), "the reader of the output has gone");
  review(true);
}

void Ending::end_ranks(int signal_number) {
  if (has_begun()) return;
  has_begun_ = true;
  launcher_.stop();
  fleet_.send({control::Kind::end, control::every_proxy, signal_number});
  const double grace = settings_.seconds("ROSTER_GRACE");
  grace_.start(grace, [this, grace] {
    if (outcome_.running() > 0) {
      tell_failures();
      voice_.say(Voice::warnings, "killing what is still running after {:g} s", grace);
    }
    kill_ranks();
  });
}

void Ending::kill_ranks() {
  is_killed_ = true;
  fleet_.send({control::Kind::end, control::every_proxy, SIGKILL});
  grace_.start(death_limit, [this] {
    if (is_concluded_ || (outcome_.running() == 0 && !output_.is_idle())) return;
    output_.say(fmt::format("giving up on {}, where ranks have not ended {:g} s after SIGKILL",
                            listing(fleet_.unfinished_hosts()), death_limit));
    fleet_.abandon();
  });
}

void Ending::watch_output() {
  output_watch_.start(output_watch_interval, [this] { watch_output(); });
  if (outcome_.running() > 0 && !has_begun() && output_.has_lost_its_reader()) lose_output("");
  const std::size_t progress = output_.progress();
  const bool has_moved = std::exchange(output_progress_, progress) != progress;
  stuck_watches_ = has_moved || output_.is_idle() ? 0 : stuck_watches_ + 1;
  if (!is_impatient_ || !is_killed_ || stuck_watches_ < stuck_watches_limit) return;
  // The ranks are dead, and the proxies clean up by themselves.
  output_.say("dropping the rest of the output, which nobody reads");
  fleet_.abandon();
  output_watch_.start(last_words_time, [this] { loop_.stop(); });
}

void Ending::proxies_have_gone() {
  if (std::exchange(is_concluded_, true)) return;
  output_.end_all();
  tell_failures();
  if (settings_.yes("ROSTER_PRINT_EXIT_CODES")) {
    for (const std::string& line : exit_code_lines(outcome_)) output_.say(line);
  }
  output_caught_up();
}

// Posted, so that a write that has just failed is heard of first.
void Ending::output_caught_up() {
  if (!is_concluded_) return;
  loop_.post([this] {
    if (output_.is_idle()) loop_.stop();
  });
}

}  // namespace roster::mpirun
