#include "pmi/pmix/gate.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>

#include "base/error.hpp"

namespace roster::pmi {
namespace {

// Carries the numbers of admitted descriptors, and stands in for the listening socket.
const Pipe admitted = make_pipe();
std::atomic<bool> gate_in_use = false;

}  // namespace

void check_gate() {
  if (!gate_in_use) fail("this libpmix listens in a way that cannot be closed to other users");
}

void pass_gate(Descriptor connection) {
  const int number = connection.release();
  check(::write(admitted.writer.get(), &number, sizeof number), "pass a connection to libpmix");
}

}  // namespace roster::pmi

extern "C" [[gnu::visibility("default")]] int listen(int socket, int /*backlog*/) noexcept {
  roster::pmi::gate_in_use = true;
  return ::dup3(roster::pmi::admitted.reader.get(), socket, O_CLOEXEC) < 0 ? -1 : 0;
}

extern "C" [[gnu::visibility("default")]] int accept(int socket, sockaddr* peer, socklen_t* size) {
  int connection = -1;
  if (::read(socket, &connection, sizeof connection) < 0) return -1;
  ::getpeername(connection, peer, size);
  return connection;
}
