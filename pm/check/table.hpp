// The check's verdicts as text: a row for each kind of host, then each finding with its remedy.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pm/check/verdict.hpp"

namespace roster::checkup {

struct HostVerdict {
  std::string name;
  Verdict verdict;

  bool has(Severity severity) const;
};

std::string verdict_table(std::span<const HostVerdict> hosts);
std::string finding_list(std::span<const HostVerdict> hosts);
// "2 of 16 hosts failed the check."
std::string verdict_summary(std::span<const HostVerdict> hosts);

}  // namespace roster::checkup
