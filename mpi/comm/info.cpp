#include "mpi/comm/info.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

const char* name_of_thread_level(int level) {
  switch (level) {
    case MPI_THREAD_FUNNELED: return "MPI_THREAD_FUNNELED";
    case MPI_THREAD_SERIALIZED: return "MPI_THREAD_SERIALIZED";
    case MPI_THREAD_MULTIPLE: return "MPI_THREAD_MULTIPLE";
    default: return "MPI_THREAD_SINGLE";
  }
}

}  // namespace

Ref<Info> Info::make_predefined(MPI_Info handle) {
  if (handle != MPI_INFO_ENV) return {};
  auto info = of_environment({});
  info->set("thread_level", name_of_thread_level(job.thread_level));
  return info;
}

Ref<Info> Info::of_environment(std::vector<std::string_view> command) {
  const std::string own_words = read_file("/proc/self/cmdline", SIZE_MAX);
  if (command.empty()) command = roster::split(own_words, std::string_view("\0", 1));
  auto info = make<Info>();
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) info->set(key, value.substr(0, MPI_MAX_INFO_VAL - 1));
  };
  std::string arguments;
  for (std::size_t at = 1; at < command.size(); ++at) {
    arguments.append(at == 1 ? "" : " ").append(command[at]);
  }
  if (!command.empty()) add("command", command.front());
  add("argv", arguments);
  if (utsname machine{}; uname(&machine) == 0) {
    add("host", machine.nodename);
    add("arch", machine.machine);
  }
  if (std::array<char, PATH_MAX> folder{}; getcwd(folder.data(), folder.size()) != nullptr) {
    add("wdir", folder.data());
  }
  const char* const ranks = std::getenv("PMI_SIZE");
  add("maxprocs", ranks == nullptr ? "1" : ranks);
  return info;
}

Ref<Info> Info::copy() const {
  auto twin = make<Info>();
  twin->entries = entries;
  return twin;
}

const std::string* Info::find(std::string_view key) const {
  for (const auto& entry : entries) {
    if (entry.first == key) return &entry.second;
  }
  return nullptr;
}

void Info::set(std::string_view key, std::string_view value) {
  if (const std::string* const old = find(key)) {
    const_cast<std::string&>(*old) = value;
  } else {
    entries.emplace_back(key, value);
  }
}

}  // namespace roster::mpi
