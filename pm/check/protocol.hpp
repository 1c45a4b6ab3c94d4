// What mpirun and the examiner of a host say to each other, in this order. The examiner is started
// as a rank, so it has a rank's limits and binding, and these travel on its standard streams, each
// as the payload of a control frame.
#pragma once

#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "bootstrap/target.hpp"
#include "pm/check/verdict.hpp"

namespace roster::checkup {

// The job, as it bears on this host.
struct Survey {
  int index = 0;  // of this examiner, among `count`
  int count = 0;
  std::string secret;  // the bytes of a transport::Secret
  bootstrap::Method method = bootstrap::Method::ssh;
  std::string module_folder;  // of the launching host
  std::string group;          // an encoded control::Prepare; an app may have no command
  std::vector<int> apps;      // those with ranks here; at least one
  int ranks = 0;              // here
  int job_ranks = 0;
  int readers = 0;  // of standard input
  int threads = 1;  // of each rank
  auto fields() {
    return std::tie(index, count, secret, method, module_folder, group, apps, ranks, job_ranks,
                    readers, threads);
  }
};

// As a rank would publish them; empty for a transport that it would not have.
struct Addresses {
  std::string tcp;
  std::string verbs;
  auto fields() { return std::tie(tcp, verbs); }
};

struct Examined {
  Verdict verdict;
  Addresses addresses;
  auto fields() { return std::tie(verdict, addresses); }
};

struct Partner {
  int index = 0;
  std::string address;
  bool is_same_machine = false;
  auto fields() { return std::tie(index, address, is_same_machine); }
};

struct Calls {
  std::vector<Partner> partners;  // to reach by TCP
  // A host with an adapter in use, if there is one, for all to compare themselves with.
  std::string model_name;
  std::string model_address;
  auto fields() { return std::tie(partners, model_name, model_address); }
};

struct CallResult {
  enum class Kind : std::uint8_t { answered, unconnected, stalled };
  int partner = 0;
  Kind kind = Kind::answered;
  std::string text;  // the interface that led there, or else what went wrong
  auto fields() { return std::tie(partner, kind, text); }
};

struct Called {
  std::vector<CallResult> results;
  std::vector<Finding> findings;
  auto fields() { return std::tie(results, findings); }
};

using ToExaminer = std::variant<Survey, Calls>;
using FromExaminer = std::variant<Examined, Called>;

}  // namespace roster::checkup
