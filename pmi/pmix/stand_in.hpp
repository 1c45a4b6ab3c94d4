// The client that comes and goes under an exited rank's name; StandIn says why.
#pragma once

#include <string_view>

#include "pmi/pmix/protocol.hpp"

namespace roster::pmi {

inline constexpr std::string_view stand_in_option = "--stand-in";

// Runs this program with that option. Returns at once, since the caller has to admit the client.
void start_stand_in(StandIn stand_in);
// Returns the exit status.
int act_as_stand_in();

}  // namespace roster::pmi
