// What is said on a new stream before the proxy's protocol begins. The far side speaks in lines
// that start with a mark; anything else is its shell's noise. It waits for our answer after each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/target.hpp"

namespace roster::bootstrap {

// The argument that makes mpirun a proxy, and the first thing that it then writes.
inline constexpr std::string_view proxy_argument = "--internal-proxy";
std::string proxy_greeting();

// The command that starts the proxy, as words and as a line for any login shell.
std::vector<std::string> proxy_command(const Options& options);
std::string proxy_command_line(const Options& options);

class Greeting {
 public:
  // Returns what to answer, valid until the program ends. Throws if the host cannot run our proxy.
  std::string_view hear(std::string_view bytes);

  bool complete() const { return complete_; }
  bool begun() const { return begun_; }  // our command runs, so no other carrier may be tried

  std::string noise() const { return noise_ + line_ + (line_.empty() ? "" : "\n"); }
  void add_noise(std::string_view bytes);
  void forget_noise() { noise_.clear(); }

 private:
  std::string_view answer(std::string_view message);

  std::string line_;
  std::string noise_;
  bool begun_ = false;
  bool complete_ = false;
};

// Appends, and drops the oldest text once there is more than a message could show.
void keep_tail(std::string& text, std::string_view more);

}  // namespace roster::bootstrap
