#include "bootstrap/carrier.hpp"
#include "bootstrap/greeting.hpp"

namespace roster::bootstrap {

// A step per host, so that each proxy has a stream of its own.
Command srun_command(const Target& target, const Options& options) {
  Command command{.program = options.program.empty() ? "srun" : options.program,
                  .isolation = Command::Isolation::own_session,
                  // Killing srun would kill the proxy before it has cleaned up.
                  .dies_with_us = false};
  command.arguments = {command.program,   "--nodes=1",
                       "--ntasks=1",      "--nodelist=" + target.name,
                       "--whole",         "--overlap",
                       "--cpu-bind=none", "--mpi=none",
                       "--chdir=/",       "--job-name=roster-proxy"};
  for (const auto& words : {options.arguments, proxy_command(options)}) {
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  }
  return command;
}

}  // namespace roster::bootstrap
