#include "base/descriptor_passing.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace roster {
namespace {

struct Envelope {
  Envelope(const char* bytes, std::size_t size) : piece{const_cast<char*>(bytes), size} {}

  iovec piece;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &piece,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

ssize_t send_with_descriptor(int socket, std::string_view bytes, const Descriptor& attached) {
  Envelope envelope(bytes.data(), bytes.size());
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int number = attached.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  if (!attached) envelope.header.msg_controllen = 0;
  return ::sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
}

ssize_t receive_with_descriptor(int socket, std::span<char> bytes, Descriptor& attached) {
  Envelope envelope(bytes.data(), bytes.size());
  const ssize_t size = ::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); size >= 0 && rights != nullptr) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    attached.reset(number);
  }
  return size;
}

}  // namespace roster
