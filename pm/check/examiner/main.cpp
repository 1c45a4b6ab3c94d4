// roster-examiner: answers mpirun's questions about this host, until it is killed or left alone.
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/adapters.hpp"
#include "base/async/process.hpp"
#include "base/codec.hpp"
#include "pm/check/examiner/examiner.hpp"
#include "pm/check/examiner/network.hpp"
#include "pm/control/link.hpp"
#include "pm/proxy/environment.hpp"

namespace roster::checkup {
namespace {

class Examiner {
 public:
  void run() { loop_.run(); }

 private:
  void hear(const control::Frame& frame) {
    std::visit([this](const auto& message) { obey(message); }, unpack<ToExaminer>(frame.payload));
  }

  void tell(FromExaminer message) {
    link_.send({control::Kind::stdout_bytes, 0, 0, pack(std::move(message))});
  }

  void obey(const Survey& survey) {
    const auto group = control::decode<control::Prepare>(survey.group);
    const control::App& app = group.apps.at(survey.apps.at(0));
    const proxy::AppEnvironment environment(app, group.inherited.at(app.inherited), survey.method);
    settings_ = Settings::from_environment(environment.for_rank({}, {}).data());

    Examined examined;
    Verdict& verdict = examined.verdict;
    std::error_code absent;
    if (!equivalent(own_program().parent_path(), survey.module_folder, absent)) {
      verdict[Column::proxy] = ", sent";  // after the version
    }
    examine_programs(survey, group, verdict);
    examine_limits(survey, verdict);
    examined.addresses.verbs = verbs_address_ = examine_adapters(survey, settings_, verdict);
    examined.addresses.tcp = listen(survey, verdict);
    tell(std::move(examined));
  }

  std::string listen(const Survey& survey, Verdict& verdict) {
    const std::string interface = settings_.text("ROSTER_IFACE");
    const bool is_needed = survey.count > 1 && VerbsWish(settings_).demand.empty();
    try {
      if (is_needed) return network_.emplace(loop_, survey, interface).address();
      if (!interface.empty()) transport::tcp::find_interfaces(interface);
    } catch (const Error& error) {
      const std::string_view text = error.what();
      const std::size_t end = std::min(text.find("; "), text.size());
      verdict.add_failure(Column::tcp, std::string(text.substr(0, end)),
                          "bring the interface up there, or name another with -iface",
                          std::string(text.substr(std::min(end + 2, text.size()))));
    } catch (const std::system_error& error) {
      verdict.add_failure(Column::tcp, "cannot start a thread to listen: " + error.code().message(),
                          "raise the limit on processes there");
    }
    return "";
  }

  void obey(const Calls& calls) {
    Verdict verdict;
    compare_fabrics(verbs_address_, calls, settings_, verdict);
    const auto done = [this, findings = verdict.findings](std::vector<CallResult> results) {
      tell(Called{std::move(results), findings});
    };
    calls.partners.empty() ? done({}) : network_.value().call(calls.partners, done);
  }

  Loop loop_;
  control::Link link_{loop_,
                      take_over(STDIN_FILENO),
                      take_over(STDOUT_FILENO),
                      {[this](const control::Frame& frame) { hear(frame); },
                       [this](const std::string&) { loop_.stop(); }}};
  Settings settings_;
  std::string verbs_address_;
  std::optional<NetworkTrial> network_;
};

}  // namespace
}  // namespace roster::checkup

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    roster::checkup::Examiner().run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
