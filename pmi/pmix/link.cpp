#include "pmi/pmix/link.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "pmi/server/codec.hpp"

namespace roster::pmi {

void Link::tell(FromHelper message) {
  const std::string bytes = frame_from_helper(std::move(message));
  const std::scoped_lock lock(writing_);
  // A failure means that the proxy has gone, which receive() notices too.
  std::ignore = write_all(STDIN_FILENO, bytes);
}

int Link::expect(Completion completion) {
  const std::scoped_lock lock(tickets_);
  expected_[++last_ticket_] = std::move(completion);
  return last_ticket_;
}

void Link::complete(Done done) {
  std::unique_lock lock(tickets_);
  const auto expected = expected_.extract(done.ticket);
  lock.unlock();
  if (expected) expected.mapped()(std::move(done));
}

void Link::receive(const std::function<void(ToHelper)>& on_message) {
  FrameReader reader;
  std::array<char, 65536> block;
  for (;;) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    iovec piece{block.data(), block.size()};
    msghdr header{.msg_iov = &piece,
                  .msg_iovlen = 1,
                  .msg_control = control.data(),
                  .msg_controllen = control.size()};
    const ssize_t count = TEMP_FAILURE_RETRY(::recvmsg(STDIN_FILENO, &header, MSG_CMSG_CLOEXEC));
    if (count <= 0) return;
    if (const cmsghdr* attached = CMSG_FIRSTHDR(&header)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(attached), sizeof number);
      descriptors_.emplace_back(number);
    }
    reader.read({block.data(), static_cast<std::size_t>(count)},
                [&](std::string_view frame) { on_message(unpack<ToHelper>(frame)); });
  }
}

Descriptor Link::take_descriptor() {
  if (descriptors_.empty()) fail("cannot take a rank's connection: too many open files");
  Descriptor descriptor = std::move(descriptors_.front());
  descriptors_.pop_front();
  return descriptor;
}

}  // namespace roster::pmi
