#include "pmi/pmix/newer_library.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "ipc/process.hpp"

namespace roster::pmi {
namespace {

namespace files = std::filesystem;

// Empty if the process has ended, or is not ours to look into.
std::string process_file(const files::path& path) {
  try {
    return read_file(path, SIZE_MAX);
  } catch (const Error&) {
    return "";
  }
}

// Empty if it has loaded none.
std::string libpmix_of(const files::path& process) {
  const std::string maps = process_file(process / "maps");
  for (const std::string_view line : split(maps, "\n")) {
    if (line.find("/libpmix.so") != line.npos) return std::string(line.substr(line.find('/')));
  }
  return "";
}

// Release 5.0 is libpmix.so.2.13, and later ones count on from there.
bool is_five_or_later(const files::path& library) {
  const std::string name = library.filename();
  const auto parts = split(name, ".");
  return parts.size() > 3 && parts[2] == "2" && to_number<int>(parts[3]).value_or(0) >= 13;
}

// The first process below `ancestor`, other than this one, that has loaded libpmix.
std::optional<files::path> find_client(const files::path& ancestor) {
  std::error_code ignored;
  for (const auto& thread : files::directory_iterator(ancestor / "task", ignored)) {
    const std::string children = process_file(thread.path() / "children");
    for (const std::string_view child : split(children, " \n")) {
      if (to_number<pid_t>(child) == ::getpid()) continue;
      files::path process = files::path("/proc") / child;
      if (!libpmix_of(process).empty()) return process;
      if (auto client = find_client(process)) return client;
    }
  }
  return std::nullopt;
}

// Ours, with what it takes to load `library` and those that it needs.
std::vector<std::string> environment_for(const std::string& library, const files::path& client) {
  std::vector<std::string> variables{"LD_PRELOAD=" + library, "LD_BIND_NOW=1"};
  const std::string theirs = process_file(client / "environ");
  for (const std::string_view entry : split(theirs, std::string_view("\0", 1))) {
    if (variable_name(entry) == "LD_LIBRARY_PATH") variables.emplace_back(entry);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_")) variables.emplace_back(*entry);
  }
  return variables;
}

// With no proxy on its input, a server ends as soon as it has started.
bool can_serve(Command trial) {
  const Descriptor nothing(check(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    trial.descriptors.push_back({nothing.get(), stream});
  }
  int status = -1;
  ::waitpid(spawn(trial), &status, 0);
  return status == 0;
}

}  // namespace

void restart_on_newer_library(const std::vector<std::string>& arguments) {
  constexpr const char* restarted = "ROSTER_INTERNAL_PMIX_RESTARTED";
  if (std::getenv(restarted) != nullptr || is_five_or_later(libpmix_of("/proc/self"))) return;
  const auto client = find_client(fmt::format("/proc/{}", ::getppid()));
  if (!client) return;
  const std::string library = libpmix_of(*client);
  // In a container, the name may be another file's than here.
  if (std::error_code ignored;
      !is_five_or_later(library) ||
      !files::equivalent(library, client->native() + "/root" + library, ignored)) {
    return;
  }
  ::setenv(restarted, "1", 1);
  const std::vector<std::string> variables = environment_for(library, *client);
  const std::vector<const char*> environment = for_exec(variables);
  if (!can_serve({own_program(), arguments, environment.data()})) return;
  ::execve(own_program().c_str(), const_cast<char* const*>(for_exec(arguments).data()),
           const_cast<char* const*>(environment.data()));
}

}  // namespace roster::pmi
