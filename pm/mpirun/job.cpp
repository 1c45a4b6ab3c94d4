#include "pm/mpirun/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "ipc/process.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/io/rank_setting.hpp"

namespace roster::mpirun {
namespace {

using control::decode;
using control::every_proxy;
using control::Kind;

constexpr double suspension_limit = 2;

}  // namespace

Job::Job(const CommandLine& line, Request request)
    : line_(line),
      request_(std::move(request)),
      input_rank_(rank_setting(line.settings, "ROSTER_STDIN")),
      signals_(loop_, [this](int number) { signalled(number); }),
      output_(loop_, line.settings,
              {[this] {
                 credit_.output_caught_up();
                 shutdown_.output_caught_up();
               },
               [this](const std::string& cause) { shutdown_.lose_output(cause); }}),
      log_(output_, line.settings),
      proxy_set_(loop_, signals_, line.settings, request_, log_,
                 {[this](const control::Frame& frame) { receive(frame); },
                  [this](const auto& proxies, const auto& message) {
                    if (terminal_) terminal_->hosts_were_lost(proxies);
                    shutdown_.lose_hosts(proxies, message);
                  },
                  [this] {
                    admission_.leave();
                    shutdown_.proxies_have_gone();
                  }}),
      credit_(proxy_set_, output_),
      input_(
          loop_, [this](std::string_view bytes) { send_input(bytes); },
          [this](const std::string& warning) { log_.warn(warning); }),
      pmi_(*this),
      staging_(loop_, line, proxy_set_, log_),
      launcher_(loop_, line, proxy_set_, pmi_, outcome_, staging_),
      shutdown_(loop_, line.settings, output_, log_, proxy_set_, launcher_, outcome_, staging_),
      inspection_(loop_, line, proxy_set_, admission_, outcome_, shutdown_, output_),
      spawner_(line, request_, launcher_, outcome_, pmi_, log_, [this] { shutdown_.review(); }) {
  if (line.action == Action::launch && !line.traffic_record_file.empty())
    recording_.emplace(line.traffic_record_file);
  if (const auto rank = terminal_rank(line.settings); rank && line.action == Action::launch) {
    input_rank_ = rank;
    terminal_.emplace(loop_, proxy_set_, output_, *rank);
  }
}

int Job::run() { return serve(first_launch()); }

std::optional<std::string> Job::save_traffic() {
  const auto& processes = outcome_.processes();
  const auto has_started = [](const auto& it) { return it.state != Outcome::State::not_started; };
  if (!recording_ || std::ranges::none_of(processes, has_started)) return std::nullopt;
  return recording_->save(launcher_.group(0).plan.size(), outcome_.status() == 0);
}

int Job::probe(Plan& plan) {
  LaunchRequest launch_request = first_launch();
  launch_request.planned = [&](const Plan& made) {
    plan = made;
    launcher_.stop();
    shutdown_.review();
    return false;
  };
  return serve(std::move(launch_request));
}

LaunchRequest Job::first_launch() {
  const bool all_read = !terminal_ && line_.settings.text("ROSTER_STDIN") == "all";
  return {.segments = line_.segments,
          .request = request_,
          .admission = request_.demand ? &admission_ : nullptr,
          .queued = [this] { timeout_.cancel(); },
          .admitted = [this] { start_timeout(); },
          .reads_input = [this, all_read](int rank) { return all_read || rank == input_rank_; },
          .planned =
              [this](const Plan& plan) {
                for (const std::string& warning : plan.warnings) log_.warn(warning);
                if (terminal_)
                  terminal_->describe_to(launcher_.group(0).proxy_of(terminal_->rank()));
                return true;
              },
          .warn = [this](const std::string& warning) { log_.warn(warning); },
          .started = [this](const Group& group) { group_started(group); },
          .refused = [this](const auto& refusals) { group_refused(refusals); }};
}

void Job::group_started(const Group& group) {
  log_.write(Log::steps, "starting {} on {}", counted(group.plan.size(), "rank"),
             counted(std::ssize(group.plan.machines), "host"));
  if (line_.settings.yes("ROSTER_REPORT_BINDINGS")) output_.print(binding_report(group.plan));
  if (line_.settings.yes("ROSTER_DISPLAY_MAP")) output_.print(map_report(group.plan));
  if (terminal_) terminal_->rank_started();
  if (input_rank_) {
    input_proxy_ = group.proxy_of(*input_rank_);
    input_.start({input_proxy_});
  } else if (line_.settings.text("ROSTER_STDIN") == "all") {
    input_.start(group.proxy_of_machine);
  }
}

void Job::group_refused(const std::vector<LaunchRequest::Refusal>& refusals) {
  // The report's one cause then names every host that was not reached.
  std::string causes;
  for (const auto& refusal : refusals) {
    if (refusal.processes.empty()) causes.append(causes.empty() ? "" : "\n").append(refusal.cause);
  }
  if (!causes.empty()) outcome_.job_ends(refusals.front().status, causes);

  for (const auto& [status, cause, processes, hosts] : refusals) {
    for (const Outcome::FailedHost& host : hosts) outcome_.host_failed(host);
    if (processes.empty()) shutdown_.give_up(status, cause);
    for (const int process : processes) outcome_.blame(process, status, "cannot start: " + cause);
  }
  shutdown_.review();
}

int Job::serve(LaunchRequest launch_request) {
  launcher_.launch(std::move(launch_request));
  for (const std::string& warning : line_.warnings) log_.warn(warning);
  for (const std::string& warning : request_.warnings) log_.warn(warning);
  if (!request_.demand) start_timeout();  // time in the queue does not count
  try {
    loop_.run();
  } catch (const std::exception& error) {
    shutdown_.stop_waiting_for_reader();
    shutdown_.give_up(exit_status::failed, error.what());
    shutdown_.abandon_hosts("");
    loop_.run();
  }
  terminal_.reset();
  return outcome_.status();
}

void Job::receive(const control::Frame& frame) {
  switch (frame.kind) {
    case Kind::stdout_bytes: return relay_output(standard_output, frame);
    case Kind::stderr_bytes: return relay_output(standard_error, frame);
    case Kind::wireup: return pmi_.from_child(frame.proxy, frame.payload);
    case Kind::prepared:
      return launcher_.prepared(frame.proxy, decode<control::Prepared>(frame.payload));
    case Kind::input_taken:
      return input_.taken(frame.proxy, decode<control::InputTaken>(frame.payload));
    case Kind::started:
      if (shutdown_.has_begun()) return;
      return mpir_.add(launcher_.group(0), frame.proxy, decode<control::Started>(frame.payload));
    case Kind::terminal_stopped:
      if (terminal_) terminal_->rank_stopped();
      return;
    case Kind::account:
      return outcome_.accounted(frame.subject, decode<control::Account>(frame.payload));
    case Kind::exited: {
      const auto exited =
          frame.payload.empty() ? control::Exited{} : decode<control::Exited>(frame.payload);
      if (terminal_ && frame.subject == terminal_->rank()) terminal_->rank_ended();
      const bool must_end = outcome_.exited(frame.subject, exited);
      if (log_.is_enabled(Log::ranks) && exited.started) {
        output_.print_message(outcome_.name({frame.subject}) + " " +
                              describe_end(exited.wait_status));
      }
      return shutdown_.review(must_end);
    }
    case Kind::failed: {
      const auto failed = decode<control::Failed>(frame.payload);
      mpir_.job_aborts(outcome_.name({frame.subject}) + " " + failed.cause);
      return shutdown_.review(outcome_.blame(frame.subject, failed.status, failed.cause));
    }
    case Kind::suspended:
      if (--unsuspended_proxies_ == 0 && suspension_.pending()) suspend();
      return;
    case Kind::inspected: return inspection_.receive(frame);
    case Kind::traffic:
      if (recording_) recording_->add(frame.payload);
      return;
    case Kind::stage:
    case Kind::stage_wanted:
    case Kind::stage_bytes: return staging_.receive(frame);
    case Kind::pong: return shutdown_.review();
    case Kind::leftovers:
      shutdown_.leftovers().update(proxy_set_.name_of(frame.proxy),
                                   decode<control::Leftovers>(frame.payload));
      if (is_timeout_deferred_) time_out();
      return;
    case Kind::warning: return log_.warn(std::string(frame.payload));
    case Kind::stopping:
      if (shutdown_.has_begun()) return;
      return shutdown_.give_up(
          exit_status::of_signal(frame.subject),
          fmt::format("the proxy on {} was sent {}", proxy_set_.name_of(frame.proxy),
                      describe_signal(frame.subject)));
    default: fail("{} sent a frame that mpirun does not know", proxy_set_.name_of(frame.proxy));
  }
}

void Job::relay_output(OutputStream stream, const control::Frame& frame) {
  if (terminal_ && frame.subject == terminal_->rank()) {
    terminal_->show(frame.payload);
    return credit_.received(stream, frame.proxy, frame.payload.size());
  }
  const Outcome::Process& process = outcome_.processes().at(frame.subject);
  const Origin origin{process.group, process.rank, frame.proxy,
                      launcher_.group(process.group).plan.host_of(process.rank).name};
  const std::size_t size = frame.payload.size() + (frame.spliced ? frame.spliced->size() : 0);
  if (frame.spliced) output_.write(stream, frame.subject, origin, std::move(*frame.spliced));
  output_.write(stream, frame.subject, origin, frame.payload);
  credit_.received(stream, frame.proxy, size);
}

void Job::send_input(std::string_view bytes) {
  if (terminal_) return terminal_->send_input(bytes);
  if (bytes.ends_with('\n') && ::isatty(STDIN_FILENO) != 0) output_.line_was_typed();
  proxy_set_.send({Kind::input, input_proxy_, 0, bytes});
}

void Job::signalled(int number) {
  if (number == SIGINT || number == SIGTERM || number == SIGHUP) return shutdown_.interrupt(number);
  if (number == SIGQUIT) return inspection_.report_hang();
  proxy_set_.send({Kind::signal, every_proxy, number});
  if (number == SIGCONT) suspension_.cancel();
  if (number == SIGCONT && terminal_) terminal_->resume();
  if (number == SIGTSTP) {
    // We stop once the signal has reached every host, or it would wait in our own buffers.
    unsuspended_proxies_ = proxy_set_.count_up();
    suspension_.start(unsuspended_proxies_ == 0 ? 0 : suspension_limit, [this] { suspend(); });
  }
}

void Job::suspend() {
  suspension_.cancel();
  if (terminal_) terminal_->suspend();
  ::raise(SIGSTOP);
}

void Job::start_timeout() {
  if (const double limit = line_.settings.seconds("ROSTER_TIMEOUT"); limit > 0) {
    timeout_.start(limit, [this] { time_out(); });
  }
}

// The ranks are inspected before a signal disturbs them.
void Job::time_out() {
  is_timeout_deferred_ =
      outcome_.running() == 0 && !launcher_.is_busy() && !shutdown_.leftovers().are_awaited();
  if (is_timeout_deferred_)
    return;  // only output is left, unless a proxy has yet to name leftovers
  shutdown_.stop_waiting_for_reader();
  if (shutdown_.has_begun()) return;
  const std::string message =
      fmt::format("the job timed out after {:g} s ({})", line_.settings.seconds("ROSTER_TIMEOUT"),
                  line_.settings.origin("ROSTER_TIMEOUT"));
  outcome_.job_ends(exit_status::timed_out, message);
  output_.print_message(message);
  inspection_.report_hang([this] { shutdown_.review(true); });
}

void Job::send_to_child(int child, std::string message) {
  proxy_set_.send({Kind::wireup, child, 0, message});
}

void Job::fence_broken(pmi::RankId missing) {
  shutdown_.review(
      outcome_.broke_fence(launcher_.group(missing.group).first_process + missing.rank));
}

void Job::fence_abandoned(pmi::RankId missing) {
  shutdown_.review(outcome_.blame(
      launcher_.group(missing.group).first_process + missing.rank, exit_status::failed,
      "closed its PMI socket while other ranks wait for it in a fence (PMI barrier); for a wrapper "
      "that closes descriptors, use -pmi-port"));
}

void Job::spawn_requested(int ticket, pmi::SpawnRequest request) {
  if (shutdown_.has_begun()) return pmi_.spawn_failed(ticket, "the job is ending");
  spawner_.spawn(ticket, request);
}

}  // namespace roster::mpirun
