// What is checked on this host before any rank starts.
#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "pm/control/messages.hpp"

namespace roster::proxy {

struct Refusal : Error {
  Refusal(int exit_status, const std::string& cause) : Error(cause), status(exit_status) {}
  int status;
  int app = -1;  // if it is about one alone
};

// Throws unless a proxy may open enough files for that many ranks and readers of standard input.
// Returns how many that is.
std::size_t check_descriptor_limit(std::size_t ranks, std::size_t readers);

// Throws a Refusal unless the app's ranks can enter their directory.
void check_directory(const control::App& app);

// Looks in the app's -path, then in `search_path`, then in its directory. Throws a Refusal.
std::string find_program(const control::App& app, std::string_view search_path);

// For a program that exec refused with the errno `error`.
Refusal cannot_run(const std::string& program, int error);

}  // namespace roster::proxy
