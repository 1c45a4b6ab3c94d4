// Errors that carry an MPI error class. The guard (mpi/api/guard.hpp) turns them into a call of the
// error handler; any other exception counts as MPI_ERR_OTHER, or MPI_ERR_NO_MEM.
#pragma once

#include <limits>
#include <string>

#include "base/error.hpp"
#include "mpi/abi.hpp"

namespace roster::mpi {

class MpiError : public Error {
 public:
  MpiError(int error_code, const std::string& message, MPI_Comm owner = nullptr)
      : Error(message), code(error_code), comm(owner) {}

  int code;
  MPI_Comm comm;  // whose handler to call; null leaves it to the guard
};

[[noreturn, gnu::cold]] void raise_formatted(MPI_Comm comm, int code, fmt::string_view format,
                                             fmt::format_args arguments);

// For calls such as MPI_Wait, which learn their communicator from another argument.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void raise_on(MPI_Comm comm, int code,
                                                     fmt::string_view format,
                                                     Arguments... arguments) {
  raise_formatted(comm, code, format, fmt::make_format_args(arguments...));
}

// The message leaves out the call's name, which the guard adds.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void raise(int code, fmt::string_view format,
                                                  Arguments... arguments) {
  raise_formatted(nullptr, code, format, fmt::make_format_args(arguments...));
}

// What a pointer argument points to: `required(rank, "rank") = 3`.
template <typename Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]] {
    raise(MPI_ERR_ARG, "the pointer for the {} is null", name);
  }
  return *pointer;
}

template <typename Number>
Number non_negative(Number number, const char* name, int code = MPI_ERR_ARG) {
  if (number < 0) [[unlikely]] {
    raise(code, "the {} is {}, and cannot be negative", name, number);
  }
  return number;
}

// MPI's rule for sizes that do not fit the caller's integer.
template <typename Number>
Number fitted_or_undefined(MPI_Count value) {
  return value > std::numeric_limits<Number>::max() ? Number{MPI_UNDEFINED}
                                                    : static_cast<Number>(value);
}

}  // namespace roster::mpi
