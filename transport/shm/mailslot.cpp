#include "transport/shm/mailslot.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>

#include "base/error.hpp"

namespace roster::transport::shm {
namespace {

// Abstract names start with a zero byte.
constexpr std::size_t name_offset = offsetof(sockaddr_un, sun_path) + 1;

const sockaddr* as_generic(const Mailslot::Address& address) {
  return reinterpret_cast<const sockaddr*>(&address.name);
}

// One byte, with room for one descriptor beside it.
struct FileMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

}  // namespace

Mailslot::Address Mailslot::Address::from_text(std::string_view text) {
  Address address{.name = {.sun_family = AF_UNIX}};
  address.length = name_offset + text.copy(address.name.sun_path + 1, sizeof name.sun_path - 1);
  return address;
}

std::string Mailslot::Address::text() const { return {name.sun_path + 1, length - name_offset}; }

Mailslot::Mailslot()
    : socket_(check(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a local socket")) {
  // Given the family alone, the kernel picks an unused abstract name of five hex digits.
  address_.name.sun_family = AF_UNIX;
  check(::bind(descriptor(), as_generic(address_), sizeof(sa_family_t)), "name a local socket");
  address_.length = sizeof address_.name;
  check(::getsockname(descriptor(), reinterpret_cast<sockaddr*>(&address_.name), &address_.length),
        "read a local socket's name");
}

Mailslot::Address Mailslot::receive(std::span<std::byte> message) {
  while (true) {
    Address sender{.length = sizeof sender.name};
    const ssize_t size = check(
        TEMP_FAILURE_RETRY(::recvfrom(descriptor(), message.data(), message.size(), MSG_TRUNC,
                                      reinterpret_cast<sockaddr*>(&sender.name), &sender.length)),
        "hear from the other ranks on this host");
    if (static_cast<std::size_t>(size) == message.size()) return sender;
  }
}

void Mailslot::send_file(const Address& to, int file) {
  FileMessage message;
  message.header.msg_name = const_cast<sockaddr_un*>(&to.name);
  message.header.msg_namelen = to.length;
  auto* rights = reinterpret_cast<cmsghdr*>(message.control);
  *rights = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  while (::sendmsg(descriptor(), &message.header, MSG_NOSIGNAL) < 0) {
    if (errno == ETOOMANYREFS) {
      ::usleep(1000);  // too many descriptors in flight: the earlier ranks are about to take theirs
    } else if (errno != EINTR) {
      fail_with_errno("pass shared memory to another rank");
    }
  }
}

std::optional<Descriptor> Mailslot::request_file(const Address& from,
                                                 std::span<const std::byte> message) {
  // While connected, the socket takes datagrams from that address alone.
  if (::connect(descriptor(), as_generic(from), from.length) < 0) return std::nullopt;
  discard_knocks();
  check(TEMP_FAILURE_RETRY(::send(descriptor(), message.data(), message.size(), MSG_NOSIGNAL)),
        "ask for this host's shared memory");
  FileMessage reply;
  check(TEMP_FAILURE_RETRY(::recvmsg(descriptor(), &reply.header, MSG_CMSG_CLOEXEC)),
        "receive this host's shared memory");
  const cmsghdr* rights = CMSG_FIRSTHDR(&reply.header);
  if (rights == nullptr) fail("cannot receive this host's shared memory: too many open files");
  int file = -1;
  std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  const sockaddr anybody{.sa_family = AF_UNSPEC};
  check(::connect(descriptor(), &anybody, sizeof anybody), "disconnect a local socket");
  return Descriptor(file);
}

bool Mailslot::knock(const Address& at) {
  return ::sendto(descriptor(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, as_generic(at), at.length) == 1;
}

void Mailslot::discard_knocks() {
  char byte = 0;
  while (::recv(descriptor(), &byte, 1, MSG_DONTWAIT) >= 0) {
  }
}

}  // namespace roster::transport::shm
