#include "mpi/runtime/directory.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "base/error.hpp"
#include "base/place_variables.hpp"
#include "base/text.hpp"
#include "mpi/immortal.hpp"
#include "mpi/runtime/job.hpp"
#include "pmi/wire/process_mapping.hpp"

namespace roster::mpi {
namespace {

using Records = std::unordered_map<int, Record>;

std::string as_pmi_word(std::string text) {
  const auto is_unsafe = [](unsigned char letter) {
    return letter <= ' ' || std::string_view("/=;\\").find(letter) != std::string_view::npos;
  };
  std::ranges::replace_if(text, is_unsafe, '_');
  return text.empty() ? "_" : text.substr(0, 100);
}

std::string fetch(const std::string& key) {
  auto value = launcher->get(key);
  if (!value) fail("the launcher has no '{}': do all ranks use the same MPI library?", key);
  return std::move(*value);
}

// For launchers that give no mapping, or none so irregular. Rank 0 compares the host names for
// all, since every rank's doing so would be quadratic.
std::vector<int> compare_host_names() {
  constexpr std::size_t ranks_per_value = pmi::Client::longest_value / 8;
  const auto host_key = [](int rank) { return fmt::format("roster-host-{}", rank); };
  const auto list_key = [](std::size_t first) { return fmt::format("roster-hosts-{}", first); };
  launcher->put(host_key(job.rank), as_pmi_word(job.host_name));
  launcher->fence();
  if (job.rank == 0) {
    std::unordered_map<std::string, std::size_t> numbers;
    std::string list;
    for (int rank = 0; rank < job.size; ++rank) {
      const auto host = numbers.emplace(fetch(host_key(rank)), numbers.size()).first;
      list += fmt::format("{},", host->second);
      if ((rank + 1) % ranks_per_value != 0 && rank + 1 < job.size) continue;
      launcher->put(list_key(rank - rank % ranks_per_value), std::exchange(list, {}));
    }
  }
  launcher->fence();
  std::vector<int> hosts;
  while (std::ssize(hosts) < job.size) {
    const std::string list = fetch(list_key(hosts.size()));
    for (const auto word : split(list, ",")) hosts.push_back(to_number<int>(word).value());
  }
  return hosts;
}

std::vector<int> machine_of_each_rank() {
  if (job.size == 1) return {0};
  const auto mapping = launcher->get(pmi::process_mapping_key);
  if (!mapping || mapping->empty()) return compare_host_names();
  return pmi::decode_process_mapping(*mapping, job.size);
}

std::string record_key(int rank) { return fmt::format("roster-{}", rank); }

}  // namespace

std::string kernel_host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::string planned_host_name() {
  const char* name = std::getenv(place_variable::host);
  return name != nullptr ? name : kernel_host_name();
}

void join_launcher() {
  if (auto client = pmi::Client::connect()) {
    launcher = new pmi::Client(std::move(*client));
    job.rank = launcher->rank();
    job.size = launcher->size();
  }
  job.host_name = planned_host_name();
}

void learn_hosts() {
  job.host_of = machine_of_each_rank();
  std::unordered_map<int, int> numbers;
  for (int& host : job.host_of) host = numbers.try_emplace(host, numbers.size()).first->second;
  job.host_count = static_cast<int>(numbers.size());
  for (int rank = 0; rank < job.size; ++rank) {
    if (rank == job.rank) job.local_rank = static_cast<int>(job.host_mates.size());
    if (job.host_of[rank] == job.host_of[job.rank]) job.host_mates.push_back(rank);
  }
}

std::vector<int> first_rank_of_each_host() {
  std::vector<int> firsts;
  for (int rank = 0; rank < job.size; ++rank) {
    if (job.host_of[rank] == std::ssize(firsts)) firsts.push_back(rank);
  }
  return firsts;
}

void leave_launcher() {
  if (launcher == nullptr) return;
  launcher->finalize();
  delete std::exchange(launcher, nullptr);
}

int application_number() { return launcher == nullptr ? -1 : launcher->application_number(); }

int universe_size() { return launcher == nullptr ? -1 : launcher->universe_size(); }

void publish_record(Record record) {
  record["host"] = as_pmi_word(job.host_name);
  if (job.size > 1) {
    std::string text;
    for (const auto& [name, value] : record) text += fmt::format("{}:{}/", name, value);
    // Within one host's shared memory, nobody asks for any record but the first.
    if (job.rank == 0 || job.host_count > 1 || !job.shares_memory) {
      launcher->put(record_key(job.rank), text);
    }
    launcher->fence();
  }
  immortal<Records>()[job.rank] = std::move(record);
}

std::string_view record_field(int rank, std::string_view name) {
  Record& record = immortal<Records>()[rank];
  if (record.empty()) {
    const std::string text = fetch(record_key(rank));
    for (const std::string_view field : split(text, "/")) {
      const auto colon = field.find(':');
      record.emplace(field.substr(0, colon), field.substr(colon + 1));
    }
  }
  const auto field = record.find(name);
  return field == record.end() ? std::string_view() : field->second;
}

}  // namespace roster::mpi
