// Attaching, flushing and detaching the buffers of buffered sends.
#include "mpi/p2p/buffered.hpp"

#include "mpi/api/guard.hpp"

namespace roster::mpi {
namespace {

// `comm` is null for the process's buffer.
template <typename Size>
void detach_buffer(Communicator* comm, void* address, Size* size) {
  void*& start = required(static_cast<void**>(address), "buffer's address");
  Size& bytes = required(size, "buffer's size");
  start = nullptr;
  bytes = 0;
  // Libraries detach first, to learn whether the program has a buffer to put back.
  if (!has_send_buffer(comm)) return;
  const auto buffer = detach_send_buffer(comm);
  start = buffer->address;
  bytes = fitted_or_undefined<Size>(buffer->size);
}

void start_buffer_flush(Communicator* comm, MPI_Request* handle) {
  MPI_Request& result = required(handle, "request");
  result = give_handle(*attached_send_buffer(comm)->start_flush(comm));
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Buffer_attach(void* buffer, int size) {
  return guarded(__func__, [&] { attach_send_buffer(nullptr, buffer, size); });
}

int MPI_Buffer_attach_c(void* buffer, MPI_Count size) {
  return guarded(__func__, [&] { attach_send_buffer(nullptr, buffer, size); });
}

int MPI_Buffer_detach(void* address, int* size) {
  return guarded(__func__, [&] { detach_buffer(nullptr, address, size); });
}

int MPI_Buffer_detach_c(void* address, MPI_Count* size) {
  return guarded(__func__, [&] { detach_buffer(nullptr, address, size); });
}

int MPI_Buffer_flush() {
  return guarded(__func__, [&] { attached_send_buffer(nullptr)->flush(); });
}

int MPI_Buffer_iflush(MPI_Request* request) {
  return guarded(__func__, [&] { start_buffer_flush(nullptr, request); });
}

int MPI_Comm_attach_buffer(MPI_Comm comm, void* buffer, int size) {
  return guarded(__func__, comm, [&] { attach_send_buffer(&communicator(comm), buffer, size); });
}

int MPI_Comm_attach_buffer_c(MPI_Comm comm, void* buffer, MPI_Count size) {
  return guarded(__func__, comm, [&] { attach_send_buffer(&communicator(comm), buffer, size); });
}

int MPI_Comm_detach_buffer(MPI_Comm comm, void* address, int* size) {
  return guarded(__func__, comm, [&] { detach_buffer(&communicator(comm), address, size); });
}

int MPI_Comm_detach_buffer_c(MPI_Comm comm, void* address, MPI_Count* size) {
  return guarded(__func__, comm, [&] { detach_buffer(&communicator(comm), address, size); });
}

int MPI_Comm_flush_buffer(MPI_Comm comm) {
  return guarded(__func__, comm, [&] { attached_send_buffer(&communicator(comm))->flush(); });
}

int MPI_Comm_iflush_buffer(MPI_Comm comm, MPI_Request* request) {
  return guarded(__func__, comm, [&] { start_buffer_flush(&communicator(comm), request); });
}
