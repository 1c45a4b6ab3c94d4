// Runs an examiner on every host whose proxy is up: each first looks at its own host, and then
// calls its partners. A host that fails, or falls silent, drops out with a finding.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "pm/check/protocol.hpp"
#include "pm/mpirun/fleet.hpp"

namespace roster::checkup {

class Examinations {
 public:
  struct Subject {
    int proxy = 0;
    std::string machine;  // its identity
    Binding binding;      // of its first rank
    Survey survey;        // less what tells one examiner from another
    Verdict* verdict;
  };

  Examinations(Loop& loop, mpirun::Fleet& fleet, Callback finished)
      : fleet_(fleet), finished_(std::move(finished)), deadline_(loop) {}

  void begin(std::vector<Subject> subjects);
  void hear(const control::Frame& frame);
  void lose(int proxy, const std::string& message);
  // Ends the examiners, and judges the calls. No more is heard. Returns a sentence on what was
  // tried.
  std::string conclude();

 private:
  enum class Stage { surveying, calling, concluded };
  struct Examiner : Subject {
    bool is_awaited = true;
    bool has_dropped_out = false;
    std::string output;
    std::string errors;
    Addresses addresses;
    std::vector<CallResult> results;
  };

  void start_examiners();
  void tell(const Examiner& examiner, ToExaminer message);
  void interpret(Examiner& examiner, const control::Frame& frame);
  void take_answer(Examiner& examiner, FromExaminer answer);
  void drop(Examiner& examiner, Finding finding);
  void stop_awaiting(Examiner& examiner);
  void renew_deadline();
  void advance();
  void order_calls();

  mpirun::Fleet& fleet_;
  Callback finished_;
  Timer deadline_;
  Stage stage_ = Stage::surveying;
  std::vector<Examiner> examiners_;
  std::map<int, int> index_of_proxy_;
  std::size_t awaited_ = 0;
  int listeners_ = 0;
};

}  // namespace roster::checkup
