// One descriptor along with a message on a Unix socket. Both return what sendmsg and recvmsg do.
#pragma once

#include <sys/types.h>

#include <span>
#include <string_view>

#include "base/descriptor.hpp"

namespace roster {

// `attached` may be empty.
ssize_t send_with_descriptor(int socket, std::string_view bytes, const Descriptor& attached);

// Leaves `attached` as it is if none came.
ssize_t receive_with_descriptor(int socket, std::span<char> bytes, Descriptor& attached);

}  // namespace roster
