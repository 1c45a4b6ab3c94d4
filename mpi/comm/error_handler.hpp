// Error handlers, and the codes and texts that they report.
#pragma once

#include <string>
#include <string_view>

#include "mpi/handle.hpp"

namespace roster::mpi {

class ErrorHandler : public Object {
 public:
  using Handle = MPI_Errhandler;
  static constexpr Kind kind = Kind::error_handler;
  static Ref<ErrorHandler> make_predefined(MPI_Errhandler handle);

  explicit ErrorHandler(MPI_Comm_errhandler_function* function = nullptr)
      : Object(kind), function_(function) {}

  // A fatal handler prints the code's text and ends the job.
  void call(MPI_Comm comm, int code);

 private:
  MPI_Comm_errhandler_function* function_;
};

// The library's codes are the classes themselves, so programs that compare the two work. The text
// of a class is therefore that of the last such error.
void remember_error(int code, std::string_view call, std::string_view message);
std::string error_text(int code);
int error_class_of(int code);

// The program's own classes and codes.
int add_error_code(int error_class);  // a class of its own, given MPI_UNDEFINED
void remove_error_code(int code, bool is_class);
void set_error_text(int code, std::string_view text);
int& last_used_error_code();

}  // namespace roster::mpi
