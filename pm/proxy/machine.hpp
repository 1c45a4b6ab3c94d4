// What a proxy can learn about its host from the kernel.
#pragma once

#include <string>
#include <string_view>

namespace roster::proxy {

// Equal for two proxies whose ranks could share memory.
std::string machine_identity();

// Whether what we send over the SSH connection that started us goes unacknowledged. A stopped
// mpirun is as silent as a cut cable, but its kernel still answers.
bool ssh_peer_is_unreachable();

// The same from the text of SSH_CONNECTION and of /proc/net/tcp.
bool is_unacknowledged(std::string_view ssh_connection, std::string_view tcp_table);

}  // namespace roster::proxy
