#pragma once

#include "pm/check/verdict.hpp"
#include "pm/control/messages.hpp"

namespace roster::checkup {

// Why a host has no proxy, in the launch's own words, with a remedy if those hold none.
Finding explain_unreached(const control::Gone& gone, bootstrap::Method method,
                          std::string_view host);

}  // namespace roster::checkup
