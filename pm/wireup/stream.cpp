#include "pm/wireup/stream.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace roster::wireup {
namespace {

ssize_t send_with(int socket, std::string_view bytes, const Descriptor& attached) {
  iovec piece{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr header{.msg_iov = &piece, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  if (attached) {
    header.msg_control = control.data();
    header.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int number = attached.get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  }
  return ::sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace

Stream::Stream(Loop& loop, Descriptor socket, std::function<void(std::string_view)> on_bytes,
               std::function<void()> on_end)
    : watch_(loop, std::move(socket)), on_bytes_(std::move(on_bytes)), on_end_(std::move(on_end)) {
  keep_reading();
}

void Stream::keep_reading() {
  watch_.when_readable([this] {
    read_once();
    if (is_open()) keep_reading();
  });
}

std::size_t Stream::read_once() {
  std::array<char, 65536> block;
  const ssize_t count = ::recv(descriptor(), block.data(), block.size(), MSG_DONTWAIT);
  if (count > 0) {
    on_bytes_({block.data(), static_cast<std::size_t>(count)});
    return count;
  }
  if (count == 0 || errno != EAGAIN) {
    close();
    if (on_end_) on_end_();
  }
  return 0;
}

void Stream::drain() {
  // Only what is there now: a rank's surviving child might write for ever.
  int waiting = 0;
  if (is_open()) ::ioctl(descriptor(), FIONREAD, &waiting);
  while (waiting > 0 && is_open()) {
    const std::size_t count = read_once();
    waiting = count == 0 ? 0 : waiting - static_cast<int>(count);
  }
}

void Stream::write(std::string bytes, Descriptor attached) {
  if (!is_open()) return;
  backlog_ += bytes.size();
  pieces_.push_back({std::move(bytes), std::move(attached)});
  if (pieces_.size() == 1) flush();
}

void Stream::flush() {
  while (!pieces_.empty()) {
    Piece& piece = pieces_.front();
    const std::string_view rest = std::string_view(piece.bytes).substr(piece.sent);
    const ssize_t count = send_with(descriptor(), rest, piece.attached);
    if (count < 0 && errno == EAGAIN) return watch_.when_writable([this] { flush(); });
    const std::size_t gone = count < 0 ? rest.size() : count;
    backlog_ -= gone;
    piece.sent += gone;
    piece.attached.reset();
    if (gone == rest.size()) pieces_.pop_front();
  }
}

}  // namespace roster::wireup
