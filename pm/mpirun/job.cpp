#include "pm/mpirun/job.hpp"

#include <unistd.h>

#include <csignal>

#include "base/async/process.hpp"
#include "pm/control/exit_status.hpp"
#include "pm/map/phrases.hpp"
#include "pm/mpirun/rank_setting.hpp"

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
      input_rank_(rank_setting(line.settings, "ROSTER_STDIN", request_.host_of_rank.size())),
      signals_(loop_, [this](int number) { signalled(number); }),
      output_(loop_, line.settings, static_cast<int>(request_.host_of_rank.size()),
              {[this] {
                 credit_.output_caught_up();
                 ending_.output_caught_up();
               },
               [this](const std::string& cause) { ending_.lose_output(cause); }}),
      voice_(output_, line.settings),
      fleet_(loop_, signals_, line.settings, request_, voice_,
             {[this](const control::Frame& frame) { hear(frame); },
              [this](const auto& proxies, const auto& message) { lose_hosts(proxies, message); },
              [this] { ending_.proxies_have_gone(); }}),
      credit_(fleet_, output_),
      input_(
          loop_, [this](std::string_view bytes) { send_input(bytes); },
          [this](const std::string& warning) { voice_.warn(warning); }),
      pmi_(*this),
      launcher_(line, fleet_, pmi_, outcome_),
      ending_(loop_, line.settings, output_, voice_, fleet_, launcher_, outcome_),
      inquiry_(loop_, fleet_, outcome_, output_),
      spawner_(line, request_, launcher_, outcome_, pmi_, voice_, [this] { ending_.review(); }) {}

int Job::run() { return serve(first_order()); }

int Job::probe(Plan& plan) {
  Order order = first_order();
  order.planned = [&](const Plan& made) {
    plan = made;
    launcher_.stop();
    ending_.review();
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
  voice_.say(Voice::steps, "starting {} on {}", counted(group.plan.size(), "rank"),
             counted(std::ssize(group.plan.machines), "host"));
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
    if (processes.empty()) ending_.give_up(status, cause);
    for (const int process : processes) outcome_.blame(process, status, "cannot start: " + cause);
  }
  ending_.review();
}

int Job::serve(Order order) {
  launcher_.launch(std::move(order));
  for (const std::string& warning : line_.warnings) voice_.warn(warning);
  if (const double limit = line_.settings.seconds("ROSTER_TIMEOUT"); limit > 0) {
    timeout_.start(limit, [this] { time_out(); });
  }
  try {
    loop_.run();
  } catch (const std::exception& error) {
    ending_.lose_patience();
    ending_.give_up(exit_status::failed, error.what());
    fleet_.abandon();
    loop_.run();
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
      return ending_.review(must_end);
    }
    case Kind::failed: {
      const auto failed = decode<control::Failed>(frame.payload);
      return ending_.review(outcome_.blame(frame.subject, failed.status, failed.cause));
    }
    case Kind::suspended:
      if (--unsuspended_proxies_ == 0 && suspension_.pending()) suspend();
      return;
    case Kind::waits: return inquiry_.answered(decode<control::Waits>(frame.payload));
    case Kind::warning: return voice_.warn(std::string(frame.payload));
    case Kind::stopping:
      if (ending_.has_begun()) return;
      return ending_.give_up(exit_status::of_signal(frame.subject),
                             fmt::format("the proxy on {} was sent {}", fleet_.name_of(frame.proxy),
                                         describe_signal(frame.subject)));
    default: fail("{} sent a frame that mpirun does not know", fleet_.name_of(frame.proxy));
  }
}

void Job::relay_output(OutputStream stream, const control::Frame& frame) {
  const Outcome::Process& process = outcome_.processes().at(frame.subject);
  const Origin origin{process.group, process.rank, frame.proxy,
                      launcher_.group(process.group).plan.host_of(process.rank).name};
  const std::size_t size = frame.payload.size() + (frame.parcel ? frame.parcel->size() : 0);
  if (frame.parcel) output_.write(stream, frame.subject, origin, std::move(*frame.parcel));
  output_.write(stream, frame.subject, origin, frame.payload);
  credit_.received(stream, frame.proxy, size);
}

void Job::send_input(std::string_view bytes) {
  if (bytes.ends_with('\n') && ::isatty(STDIN_FILENO) != 0) output_.line_was_typed();
  fleet_.send({Kind::input, input_proxy_, 0, bytes});
}

void Job::signalled(int number) {
  if (number == SIGINT || number == SIGTERM || number == SIGHUP) return ending_.interrupt(number);
  if (number == SIGQUIT) return inquiry_.begin();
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

// The ranks are asked what they wait for before a signal disturbs them.
void Job::time_out() {
  if (outcome_.running() == 0 && !launcher_.is_busy()) return;  // only output is left
  ending_.lose_patience();
  if (ending_.has_begun()) return;
  const std::string message =
      fmt::format("the job timed out after {:g} s ({})", line_.settings.seconds("ROSTER_TIMEOUT"),
                  line_.settings.origin("ROSTER_TIMEOUT"));
  outcome_.job_ends(exit_status::timed_out, message);
  output_.say(message);
  inquiry_.begin([this] { ending_.review(true); });
}

void Job::lose_hosts(const std::vector<int>& proxies, const std::string& message) {
  std::vector<int> running = outcome_.lost(proxies);
  const std::size_t first_line = std::min(message.find('\n'), message.size());
  const std::string ranks =
      running.empty() ? "" : fmt::format(" (with {})", outcome_.name(std::move(running)));
  ending_.give_up(exit_status::host_lost, std::string(message).insert(first_line, ranks));
}

void Job::send_to_child(int child, std::string message) {
  fleet_.send({Kind::wireup, child, 0, message});
}

void Job::fence_broken(pmi::RankId missing) {
  ending_.review(outcome_.broke_fence(launcher_.group(missing.group).first_process + missing.rank));
}

void Job::fence_abandoned(pmi::RankId missing) {
  ending_.review(outcome_.blame(
      launcher_.group(missing.group).first_process + missing.rank, exit_status::failed,
      "closed its PMI socket while other ranks wait for it in a fence (PMI barrier); for a wrapper "
      "that closes descriptors, use -pmi-port"));
}

void Job::spawn_requested(int ticket, pmi::SpawnRequest request) {
  if (ending_.has_begun()) return pmi_.spawn_failed(ticket, "the job is ending");
  spawner_.spawn(ticket, request);
}

}  // namespace roster::mpirun
