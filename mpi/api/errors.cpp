// Entry points: error handlers, classes and codes.
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/comm/error_handler.hpp"

using namespace roster::mpi;

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler) {
  return guarded(__func__, [&] {
    required(handler, "handler") =
        give_handle(*make<ErrorHandler>(&required(function, "function")));
  });
}

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  return guarded(__func__, comm,
                 [&] { communicator(comm).error_handler = &from_handle<ErrorHandler>(handler); });
}

int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler) {
  return guarded(__func__, comm, [&] {
    required(handler, "handler") = give_handle(*communicator(comm).error_handler);
  });
}

int MPI_Comm_call_errhandler(MPI_Comm comm, int code) {
  const CallScope scope(__func__);
  const int checked = guarded(__func__, comm, [&] {
    communicator(comm);
    remember_error(code, "MPI_Comm_call_errhandler", "the program raised an error");
  });
  if (checked == MPI_SUCCESS) report_failure({code, comm});
  return checked;
}

int MPI_Errhandler_free(MPI_Errhandler* handler) {
  return guarded_anytime(__func__,
                         [&] { free_handle<ErrorHandler>(handler, MPI_ERRHANDLER_NULL); });
}

int MPI_Error_class(int code, int* error_class) {
  return guarded_anytime(__func__, [&] { required(error_class, "class") = error_class_of(code); });
}

int MPI_Error_string(int code, char* text, int* length) {
  return guarded_anytime(__func__, [&] {
    required(length, "length") = store_text(error_text(code), text, MPI_MAX_ERROR_STRING);
  });
}

int MPI_Add_error_class(int* error_class) {
  return guarded_anytime(__func__,
                         [&] { required(error_class, "class") = add_error_code(MPI_UNDEFINED); });
}

int MPI_Add_error_code(int error_class, int* code) {
  return guarded_anytime(__func__, [&] {
    required(code, "code") = add_error_code(non_negative(error_class, "class"));
  });
}

int MPI_Add_error_string(int code, const char* text) {
  return guarded_anytime(__func__, [&] { set_error_text(code, checked_text(text, "text")); });
}

int MPI_Remove_error_class(int error_class) {
  return guarded_anytime(__func__, [&] { remove_error_code(error_class, true); });
}

int MPI_Remove_error_code(int code) {
  return guarded_anytime(__func__, [&] { remove_error_code(code, false); });
}

int MPI_Remove_error_string(int code) {
  return guarded_anytime(__func__, [&] { set_error_text(code, ""); });
}
