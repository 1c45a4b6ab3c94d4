#include "pm/mpirun/job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "base/async/process.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/mpirun/listing.hpp"
#include "pm/mpirun/rank_setting.hpp"
#include "pm/mpirun/report.hpp"

namespace roster::mpirun {
namespace {

using control::decode;
using control::every_proxy;
using control::Kind;

// A failure is told when none has followed for a while, so that like ones share a line.
constexpr double folding_time = 1;
constexpr double longest_folding = 5;
constexpr double death_limit = 10;  // after SIGKILL
constexpr double suspension_limit = 2;
constexpr double output_watch_interval = 1;
// timeout(1) sends its signal to us and then to our group, which is no second Ctrl-C.
constexpr double shortest_repeat = 0.05;

Descriptor open_report(const std::string& path) {
  if (path.empty()) return {};
  return Descriptor(check(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                          "write the report to " + path));
}

}  // namespace

Job::Job(const CommandLine& line, Request request)
    : line_(line),
      request_(std::move(request)),
      input_rank_(rank_setting(line.settings, "ROSTER_STDIN", request_.host_of_rank.size())),
      signals_(loop_, [this](int number) { signalled(number); }),
      output_(loop_, line.settings, static_cast<int>(request_.host_of_rank.size()),
              {[this] {
                 credit_.output_caught_up();
                 leave_if_written();
               },
               [this](const std::string& cause) { lose_output(cause); }}),
      voice_(output_, line.settings),
      fleet_(loop_, signals_, line.settings, request_, voice_,
             {[this](const control::Frame& frame) { hear(frame); },
              [this](const auto& proxies, const auto& message) { lose_hosts(proxies, message); },
              [this] { conclude(); }}),
      credit_(fleet_, output_),
      input_(loop_, [this](std::string_view bytes) { send_input(bytes); }),
      pmi_(*this),
      launcher_(line, fleet_, pmi_, outcome_),
      spawner_(line, request_, launcher_, outcome_, pmi_, voice_, [this] { dismiss_if_over(); }),
      report_(open_report(line.report_file)),
      timeout_(loop_),
      grace_(loop_),
      suspension_(loop_),
      failure_news_(loop_),
      output_watch_(loop_) {}

int Job::run() { return serve(first_order()); }

int Job::probe(Plan& plan) {
  Order order = first_order();
  order.planned = [&](const Plan& made) {
    plan = made;
    launcher_.stop();
    dismiss_if_over();
    return false;
  };
  return serve(std::move(order));
}

Order Job::first_order() {
  const bool all_read = line_.settings.text("ROSTER_STDIN") == "all";
  return {.segments = line_.segments,
          .request = request_,
          .reads_input = [this, all_read](int rank) { return all_read || rank == input_rank_; },
          .planned =
              [this](const Plan& plan) {
                for (const std::string& warning : plan.warnings) voice_.warn(warning);
                return true;
              },
          .started = [this](const Group& group) { group_started(group); },
          .refused = [this](const auto& refusals) { group_refused(refusals); }};
}

void Job::group_started(const Group& group) {
  voice_.say(Voice::steps, "starting {} ranks on {} hosts", group.plan.size(),
             group.plan.machines.size());
  if (line_.settings.yes("ROSTER_REPORT_BINDINGS")) output_.print(binding_report(group.plan));
  if (input_rank_) {
    input_proxy_ = group.proxy_of(*input_rank_);
    input_.start({input_proxy_});
  } else if (line_.settings.text("ROSTER_STDIN") == "all") {
    input_.start(group.proxy_of_machine);
  }
}

void Job::group_refused(const std::vector<Order::Refusal>& refusals) {
  for (const auto& [status, cause, processes] : refusals) {
    if (processes.empty()) give_up(status, cause);
    for (const int process : processes) outcome_.blame(process, status, "cannot start: " + cause);
  }
  dismiss_if_over();
}

int Job::serve(Order order) {
  launcher_.launch(std::move(order));
  for (const std::string& warning : line_.warnings) voice_.warn(warning);
  if (const double limit = line_.settings.seconds("ROSTER_TIMEOUT"); limit > 0) {
    timeout_.start(limit, [this] { time_out(); });
  }
  output_watch_.start(output_watch_interval, [this] { watch_output(); });
  try {
    loop_.run();
  } catch (const std::exception& error) {
    is_impatient_ = true;
    give_up(exit_status::host_lost, error.what());
    fleet_.abandon();
    loop_.run();
  }
  if (report_ && !write_all(report_.get(), json_report(outcome_))) {
    fail_with_errno("write the report to " + line_.report_file);
  }
  return outcome_.status();
}

void Job::hear(const control::Frame& frame) {
  switch (frame.kind) {
    case Kind::stdout_bytes: return relay_output(standard_output, frame);
    case Kind::stderr_bytes: return relay_output(standard_error, frame);
    case Kind::wireup: return pmi_.from_child(frame.proxy, frame.payload);
    case Kind::prepared:
      return launcher_.prepared(frame.proxy, decode<control::Prepared>(frame.payload));
    case Kind::input_taken:
      return input_.taken(frame.proxy, decode<control::InputTaken>(frame.payload));
    case Kind::exited: {
      const auto exited = decode<control::Exited>(frame.payload);
      const bool must_end = outcome_.exited(frame.subject, exited);
      if (voice_.says(Voice::ranks) && exited.started) {
        output_.say(outcome_.name({frame.subject}) + " " + describe_end(exited.wait_status));
      }
      return after_rank_event(must_end);
    }
    case Kind::failed: {
      const auto failed = decode<control::Failed>(frame.payload);
      return after_rank_event(outcome_.blame(frame.subject, failed.status, failed.cause));
    }
    case Kind::suspended:
      if (--unsuspended_proxies_ == 0 && suspension_.pending()) suspend();
      return;
    case Kind::warning: return voice_.warn(std::string(frame.payload));
    case Kind::stopping:
      if (ending_since_ > 0) return;
      return give_up(exit_status::of_signal(frame.subject),
                     fmt::format("the proxy on {} was sent {}", fleet_.name_of(frame.proxy),
                                 describe_signal(frame.subject)));
    default: fail("{} sent a frame that mpirun does not know", fleet_.name_of(frame.proxy));
  }
}

void Job::relay_output(Stream stream, const control::Frame& frame) {
  const Outcome::Process& process = outcome_.processes().at(frame.subject);
  const Origin origin{process.group, process.rank, frame.proxy,
                      launcher_.group(process.group).plan.host_of(process.rank).name};
  output_.write(stream, frame.subject, origin, frame.payload);
  credit_.received(stream, frame.proxy, frame.payload.size());
}

void Job::send_input(std::string_view bytes) {
  if (bytes.ends_with('\n') && ::isatty(STDIN_FILENO) != 0) output_.line_was_typed();
  fleet_.send({Kind::input, input_proxy_, 0, bytes});
}

void Job::signalled(int number) {
  if (number == SIGINT || number == SIGTERM || number == SIGHUP) return interrupt(number);
  if (number == SIGQUIT) return;
  fleet_.send({Kind::signal, every_proxy, number});
  if (number == SIGCONT) suspension_.cancel();
  if (number == SIGTSTP) {
    // We stop once the signal has reached every host, or it would wait in our own buffers.
    unsuspended_proxies_ = fleet_.count_up();
    suspension_.start(unsuspended_proxies_ == 0 ? 0 : suspension_limit, [this] { suspend(); });
  }
}

void Job::suspend() {
  suspension_.cancel();
  ::raise(SIGSTOP);
}

void Job::interrupt(int number) {
  is_impatient_ = true;
  outcome_.job_is_interrupted(number);
  if (ending_since_ == 0) {
    if (outcome_.running() > 0) {
      voice_.say(Voice::warnings, "ending the job on {}{}", describe_signal(number),
                 number == SIGINT ? "; press Ctrl-C again to kill it at once" : "");
    }
    return end_ranks(number);
  }
  if (number != SIGINT || monotonic_seconds() < ending_since_ + shortest_repeat) return;
  if (is_killed_) return fleet_.abandon();
  kill_ranks();
}

void Job::time_out() {
  if (outcome_.running() == 0 && !launcher_.is_busy()) return;  // only output is left
  is_impatient_ = true;
  give_up(exit_status::timed_out, fmt::format("the job timed out after {:g} s ({})",
                                              line_.settings.seconds("ROSTER_TIMEOUT"),
                                              line_.settings.origin("ROSTER_TIMEOUT")));
}

void Job::lose_hosts(const std::vector<int>& proxies, const std::string& message) {
  std::vector<int> running = outcome_.lost(proxies);
  const std::size_t first_line = std::min(message.find('\n'), message.size());
  const std::string ranks =
      running.empty() ? "" : fmt::format(" (with {})", outcome_.name(std::move(running)));
  give_up(exit_status::host_lost, std::string(message).insert(first_line, ranks));
}

void Job::lose_output(const std::string& cause) {
  if (!cause.empty()) return give_up(exit_status::failed, cause);
  outcome_.job_ends(exit_status::of_signal(SIGPIPE), "the reader of the output has gone");
  end_ranks(SIGTERM);
}

void Job::watch_output() {
  output_watch_.start(output_watch_interval, [this] { watch_output(); });
  if (outcome_.running() > 0 && ending_since_ == 0 && output_.has_lost_its_reader())
    lose_output("");
  const std::size_t progress = output_.progress();
  const bool has_moved = std::exchange(output_progress_, progress) != progress;
  if (!is_impatient_ || !is_killed_ || has_moved || output_.is_idle()) return;
  // Nobody reads what we write. The ranks are dead, and the proxies clean up by themselves.
  fleet_.abandon();
  conclude();
  loop_.stop();
}

void Job::after_rank_event(bool must_end) {
  if (must_end) end_ranks(SIGTERM);
  if (outcome_.has_untold_failures()) {
    const double now = monotonic_seconds();
    if (!failure_news_.pending()) untold_since_ = now;
    if (now < untold_since_ + longest_folding) {
      failure_news_.start(folding_time, [this] { tell_failures(); });
    }
  }
  dismiss_if_over();
}

void Job::tell_failures() {
  failure_news_.cancel();
  for (const std::string& message : outcome_.take_messages()) output_.say(message);
}

void Job::give_up(int status, const std::string& message) {
  tell_failures();
  outcome_.job_ends(status, message);
  output_.say(message);
  end_ranks(SIGTERM);
}

void Job::end_ranks(int signal_number) {
  if (ending_since_ == 0) {
    ending_since_ = monotonic_seconds();
    launcher_.stop();
    fleet_.send({Kind::end, every_proxy, signal_number});
    grace_.start(line_.settings.seconds("ROSTER_GRACE"), [this] {
      if (outcome_.running() > 0) {
        tell_failures();
        voice_.say(Voice::warnings, "killing the ranks that are still running after {:g} s",
                   line_.settings.seconds("ROSTER_GRACE"));
      }
      kill_ranks();
    });
  }
  dismiss_if_over();
}

void Job::kill_ranks() {
  is_killed_ = true;
  fleet_.send({Kind::end, every_proxy, SIGKILL});
  grace_.start(death_limit, [this] {
    if (is_concluded_ || (outcome_.running() == 0 && !output_.is_idle())) return;
    output_.say(fmt::format("giving up on {}, where ranks have not ended {:g} s after SIGKILL",
                            listing(fleet_.unfinished_hosts()), death_limit));
    fleet_.abandon();
  });
}

void Job::dismiss_if_over() {
  if (outcome_.running() == 0 && !launcher_.is_busy()) fleet_.dismiss();
}

void Job::conclude() {
  if (std::exchange(is_concluded_, true)) return;
  output_.end_all();
  tell_failures();
  if (line_.settings.yes("ROSTER_PRINT_EXIT_CODES")) {
    for (const std::string& line : exit_code_lines(outcome_)) output_.say(line);
  }
  leave_if_written();
}

// Posted, so that a write that has just failed is heard of first.
void Job::leave_if_written() {
  if (is_concluded_ && output_.is_idle()) {
    loop_.post([this] {
      if (output_.is_idle()) loop_.stop();
    });
  }
}

void Job::send_to_child(int child, std::string message) {
  fleet_.send({Kind::wireup, child, 0, message});
}

void Job::fence_broken(pmi::RankId missing) {
  after_rank_event(
      outcome_.broke_fence(launcher_.group(missing.group).first_process + missing.rank));
}

void Job::spawn_requested(int ticket, pmi::SpawnRequest request) {
  if (ending_since_ > 0) return pmi_.spawn_failed(ticket, "the job is ending");
  spawner_.spawn(ticket, request);
}

}  // namespace roster::mpirun
