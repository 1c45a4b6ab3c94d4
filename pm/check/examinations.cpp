#include "pm/check/examinations.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "base/async/process.hpp"
#include "base/codec.hpp"
#include "bootstrap/greeting.hpp"
#include "pm/check/checkup.hpp"
#include "pm/check/reachability.hpp"

namespace roster::checkup {
namespace {

using control::Kind;

// Each answer renews it. An examiner's own deadlines come to less.
constexpr double silence_limit = 15;
constexpr std::size_t secret_size = 16;

Finding cannot_examine(const std::string& cause, const std::string& detail = "") {
  // The proxy's own libraries are sent with it, but not those of the transports.
  if (detail.find("error while loading shared libraries") != std::string::npos) {
    return {Column::proxy, Severity::failure, "the check lacks a library there",
            "install it; Roster's MPI library needs it too, though other programs can run", detail};
  }
  return {Column::proxy, Severity::failure, "the proxy cannot run a process: " + cause,
          "see to the cause, which would stop a rank too", detail};
}

}  // namespace

void Examinations::begin(std::vector<Subject> subjects) {
  std::string secret(secret_size, '\0');
  check(::getentropy(secret.data(), secret.size()), "get random bytes");
  for (Subject& subject : subjects) {
    subject.survey.index = index_of_proxy_[subject.proxy] = static_cast<int>(examiners_.size());
    subject.survey.count = static_cast<int>(subjects.size());
    subject.survey.secret = secret;
    examiners_.push_back({std::move(subject)});
  }
  awaited_ = examiners_.size();
  start_examiners();
  renew_deadline();
}

// As one group, with a rank on each host. Only the proxy knows where its own program lies.
void Examinations::start_examiners() {
  control::Prepare group{.apps = {{.command = {"/proc/self/exe", std::string(examiner_argument)},
                                   .directory = "/",
                                   .size = static_cast<int>(examiners_.size())}},
                         .inherited = {{}}};
  std::vector<int> machines;
  for (const Examiner& examiner : examiners_) {
    const control::AssignedRank rank{
        .rank = examiner.survey.index, .reads_input = true, .binding = examiner.binding};
    fleet_.send({Kind::assign, examiner.proxy, 0, encode(control::Assign{{rank}})});
    machines.push_back(rank.rank);
    group.machine_names.push_back(fleet_.name_of(examiner.proxy));
  }
  group.machine_runs = control::pack_runs(machines);
  fleet_.send({Kind::prepare, control::every_proxy, 0, encode(group)});
}

void Examinations::tell(const Examiner& examiner, ToExaminer message) {
  const std::string inner =
      control::bytes_of({.kind = Kind::input, .payload = pack(std::move(message))});
  fleet_.send({Kind::input, examiner.proxy, 0, inner});
}

void Examinations::hear(const control::Frame& frame) {
  const auto index = index_of_proxy_.find(frame.proxy);
  if (stage_ == Stage::concluded || index == index_of_proxy_.end()) return;
  Examiner& examiner = examiners_[index->second];
  try {
    if (!examiner.has_dropped_out) interpret(examiner, frame);
  } catch (const Error& error) {
    drop(examiner, cannot_examine(error.what()));
  }
}

void Examinations::interpret(Examiner& examiner, const control::Frame& frame) {
  switch (frame.kind) {
    case Kind::prepared:
      if (const auto answer = control::decode<control::Prepared>(frame.payload);
          answer.status != 0) {
        return drop(examiner, cannot_examine(answer.cause));
      }
      fleet_.send({Kind::start, examiner.proxy, 0});
      return tell(examiner, examiner.survey);
    case Kind::stdout_bytes: {
      fleet_.send({Kind::stdout_taken, examiner.proxy, static_cast<int>(frame.payload.size())});
      std::string_view rest = examiner.output += frame.payload;
      while (const auto answer = control::take_frame(rest)) {
        take_answer(examiner, unpack<FromExaminer>(answer->payload));
      }
      examiner.output = std::string(rest);
      return;
    }
    case Kind::stderr_bytes: return bootstrap::keep_tail(examiner.errors, frame.payload);
    case Kind::failed:
      return drop(examiner, cannot_examine(control::decode<control::Failed>(frame.payload).cause));
    case Kind::exited: {
      const int status = control::decode<control::Exited>(frame.payload).wait_status;
      return drop(examiner,
                  cannot_examine("the examiner " + describe_end(status), examiner.errors));
    }
    case Kind::stopping:
      return lose(examiner.proxy, "the proxy was sent " + describe_signal(frame.subject));
    default: return;
  }
}

void Examinations::take_answer(Examiner& examiner, FromExaminer answer) {
  Verdict& verdict = *examiner.verdict;
  const auto add = [&](const std::vector<Finding>& findings) {
    verdict.findings.insert(verdict.findings.end(), findings.begin(), findings.end());
  };
  if (auto* examined = std::get_if<Examined>(&answer)) {
    for (std::size_t column = 0; column < column_count; ++column) {
      verdict.cells[column] += examined->verdict.cells.at(column);
    }
    add(examined->verdict.findings);
    examiner.addresses = std::move(examined->addresses);
  } else {
    add(std::get<Called>(answer).findings);
    examiner.results = std::move(std::get<Called>(answer).results);
  }
  stop_awaiting(examiner);
}

void Examinations::lose(int proxy, const std::string& message) {
  const auto index = index_of_proxy_.find(proxy);
  if (stage_ == Stage::concluded || index == index_of_proxy_.end()) return;
  drop(
      examiners_[index->second],
      {Column::proxy, Severity::failure, "it was lost during the check",
       "see that the host and its link stay up, and that nothing there kills this user's processes",
       message});
}

void Examinations::drop(Examiner& examiner, Finding finding) {
  if (std::exchange(examiner.has_dropped_out, true)) return;
  examiner.verdict->findings.push_back(std::move(finding));
  examiner.addresses = {};
  stop_awaiting(examiner);
}

void Examinations::stop_awaiting(Examiner& examiner) {
  if (!std::exchange(examiner.is_awaited, false)) return;
  --awaited_;
  renew_deadline();
}

void Examinations::renew_deadline() {
  deadline_.start(awaited_ == 0 ? 0 : silence_limit, [this] { advance(); });
}

void Examinations::advance() {
  for (Examiner& examiner : examiners_) {
    if (!examiner.is_awaited) continue;
    drop(examiner,
         {Column::proxy, Severity::failure,
          fmt::format("it fell silent for {:g} s during the check", silence_limit),
          "look there for a file system that hangs, or for too much load", examiner.errors});
  }
  if (stage_ == Stage::calling) return finished_();
  stage_ = Stage::calling;
  order_calls();
  renew_deadline();
}

void Examinations::order_calls() {
  std::vector<const Examiner*> listeners;
  Calls common;
  for (const Examiner& examiner : examiners_) {
    if (!examiner.addresses.tcp.empty()) listeners.push_back(&examiner);
    if (examiner.addresses.verbs.empty() || !common.model_address.empty()) continue;
    common.model_name = fleet_.name_of(examiner.proxy);
    common.model_address = examiner.addresses.verbs;
  }
  listeners_ = static_cast<int>(listeners.size());
  for (int place = 0; Examiner & examiner : examiners_) {
    if (examiner.has_dropped_out) continue;
    Calls calls = common;
    if (!examiner.addresses.tcp.empty()) {
      for (const int other : partners_of(place++, listeners_)) {
        const Examiner& partner = *listeners[other];
        calls.partners.push_back(
            {partner.survey.index, partner.addresses.tcp, partner.machine == examiner.machine});
      }
    }
    tell(examiner, std::move(calls));
    examiner.is_awaited = true;
    ++awaited_;
  }
}

std::string Examinations::conclude() {
  stage_ = Stage::concluded;
  deadline_.cancel();
  fleet_.send({Kind::end, control::every_proxy, SIGKILL});
  std::vector<Caller> callers;
  for (Examiner& examiner : examiners_) {
    // That a host which has dropped out cannot be called says nothing of the network.
    std::erase_if(examiner.results, [&](const CallResult& call) {
      return examiners_.at(call.partner).has_dropped_out;
    });
    callers.push_back({fleet_.name_of(examiner.proxy), examiner.verdict, examiner.results});
  }
  judge_calls(callers);
  return describe_calls(listeners_);
}

}  // namespace roster::checkup
