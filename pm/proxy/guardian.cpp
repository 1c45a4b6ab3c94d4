#include "pm/proxy/guardian.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "base/async/process.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "bootstrap/carrier.hpp"

namespace roster::proxy {
namespace {

constexpr std::string_view path_end("\0", 1);

pid_t parent_of(const std::filesystem::path& process) {
  try {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string status = read_file(process / "stat", 4096);
    return to_number<pid_t>(split(std::string_view(status).substr(status.rfind(')'))).at(2))
        .value();
  } catch (const std::exception&) {
    return 0;  // it has just ended
  }
}

// A child's id cannot pass to another process until we reap it, so it is safe to signal.
std::vector<pid_t> kill_children() {
  std::vector<pid_t> killed;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process = to_number<pid_t>(entry.path().filename().native());
    if (!process || parent_of(entry.path()) != ::getpid()) continue;
    // A whole group at once, so that its members cannot fork faster than we kill.
    if (::getpgid(*process) == *process) ::kill(-*process, SIGKILL);
    if (::kill(*process, SIGKILL) == 0) killed.push_back(*process);
  }
  return killed;
}

int wait_for_proxy(pid_t proxy) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, bootstrap::abandon_signal);
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);
  int status = 0;
  while (::waitpid(proxy, &status, WNOHANG) == 0) {
    if (::sigwaitinfo(&awaited, nullptr) == bootstrap::abandon_signal) ::kill(proxy, SIGKILL);
  }
  return status;
}

}  // namespace

// Killing a child makes us the parent of its children, so this goes a generation at a time.
void kill_descendants() {
  for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    const auto killed = kill_children();
    if (killed.empty()) return;  // what is left belongs to another user
    for (const pid_t child : killed) ::waitpid(child, nullptr, 0);
  }
}

Leftovers::Leftovers()
    : list_(check(::memfd_create("roster-leftovers", MFD_CLOEXEC), "make a list of files")) {}

void Leftovers::add(const std::string& path) {
  if (!write_all(list_.get(), path + '\0')) fail_with_errno("note a file to remove");
}

void Leftovers::sweep() {
  kill_descendants();
  std::string paths(static_cast<std::size_t>(::lseek(list_.get(), 0, SEEK_CUR)), '\0');
  check(::pread(list_.get(), paths.data(), paths.size(), 0), "read the list of files");
  std::error_code ignored;
  for (const auto path : split(paths, path_end)) std::filesystem::remove_all(path, ignored);
  ::lseek(list_.get(), 0, SEEK_SET);
}

int run_guarded(const std::function<int(Leftovers&)>& proxy) {
  // Out of reach of signals meant for mpirun, whether sent to its group or by its name.
  ::setsid();
  ::prctl(PR_SET_NAME, "roster-guardian");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  Leftovers leftovers;
  const pid_t child = check(::fork(), "start the proxy");
  if (child == 0) {
    ::prctl(PR_SET_NAME, "roster-proxy");
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::prctl(PR_SET_PDEATHSIG, SIGQUIT);
    return proxy(leftovers);
  }
  const int status = wait_for_proxy(child);
  leftovers.sweep();
  if (WIFSIGNALED(status)) fail("the proxy {}", describe_end(status));
  return WEXITSTATUS(status);
}

}  // namespace roster::proxy
