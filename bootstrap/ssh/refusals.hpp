// Remembers for a day the hosts that refused libssh's login and took ssh's, with a certificate or
// Kerberos say. sshd 9.8 and later ban an address after a few failed logins.
#pragma once

#include "bootstrap/target.hpp"

namespace roster::bootstrap {

void remember_libssh_refusal(const Target& target);
bool has_refused_libssh(const Target& target);

}  // namespace roster::bootstrap
