#include "mpi/error.hpp"

namespace roster::mpi {

void raise_formatted(MPI_Comm comm, int code, fmt::string_view format, fmt::format_args arguments) {
  throw MpiError(code, fmt::vformat(format, arguments), comm);
}

}  // namespace roster::mpi
