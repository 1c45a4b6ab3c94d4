#include "pmi/pmix/stand_in.hpp"

#include <sys/wait.h>

#include <deque>
#include <mutex>
#include <thread>

#include "base/async/process.hpp"
#include "pmi/pmix/library.hpp"

namespace roster::pmi {
namespace {

void run_stand_in(const StandIn& stand_in) {
  std::vector<const char*> environment;
  for (const std::string& variable : stand_in.variables) environment.push_back(variable.c_str());
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);
  const pid_t child = spawn({.program = own_program(),
                             .arguments = {"roster-pmix", std::string(stand_in_option)},
                             .environment = environment.data()});
  ::waitpid(child, nullptr, 0);
}

}  // namespace

void start_stand_in(StandIn stand_in) {
  // In turn, or a host's worth of ranks that end together would start as many programs.
  static std::mutex mutex;
  static std::deque<StandIn> waiting;
  const std::scoped_lock lock(mutex);
  waiting.push_back(std::move(stand_in));
  if (waiting.size() > 1) return;
  std::thread([] {
    for (std::unique_lock turn(mutex); !waiting.empty(); waiting.pop_front()) {
      const StandIn next = waiting.front();
      turn.unlock();
      try {
        register_client(next.process);
        run_stand_in(next);
      } catch (const std::exception&) {
        // The job is ending, or short of processes: no reason to end one that may be sound.
      }
      deregister_client(next.process);
      turn.lock();
    }
  }).detach();
}

int act_as_stand_in() {
  pmix_proc_t self{};
  return PMIx_Init(&self, nullptr, 0) != PMIX_SUCCESS || PMIx_Finalize(nullptr, 0) != PMIX_SUCCESS;
}

}  // namespace roster::pmi
