// Which hosts call which, and who is to blame for the calls that fail. It does no I/O.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pm/check/protocol.hpp"

namespace roster::checkup {

// Whom the `index`th of `count` hosts calls, ascending. Each is called by those that it calls.
std::vector<int> partners_of(int index, int count);

// A sentence on what partners_of has that many hosts try.
std::string describe_calls(int count);

struct Caller {
  std::string name;
  Verdict* verdict;
  std::vector<CallResult> results;  // their partners are indices among the callers
};

// Fills the TCP cell of each host that has called, and adds the findings.
void judge_calls(std::span<const Caller> callers);

}  // namespace roster::checkup
