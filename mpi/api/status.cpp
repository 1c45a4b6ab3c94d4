// Reading and writing an MPI_Status.
#include "mpi/p2p/status.hpp"

#include "mpi/api/guard.hpp"
#include "mpi/datatype/datatype.hpp"

namespace roster::mpi {
namespace {

template <typename Number>
int get_count(const char* call, const MPI_Status* status, MPI_Datatype type, Number* count) {
  return guarded(call, [&] {
    const MPI_Count bytes = status_bytes(required(status, "status"));
    const MPI_Count size = datatype(type).size;
    const bool is_whole = size == 0 ? bytes == 0 : bytes % size == 0;
    const MPI_Count items = size == 0 ? 0 : bytes / size;
    required(count, "count") =
        is_whole ? fitted_or_undefined<Number>(items) : Number{MPI_UNDEFINED};
  });
}

template <typename Number>
int get_elements(const char* call, const MPI_Status* status, MPI_Datatype type, Number* count) {
  return guarded(call, [&] {
    const MPI_Count bytes = status_bytes(required(status, "status"));
    required(count, "count") = fitted_or_undefined<Number>(datatype(type).elements_in(bytes));
  });
}

int set_elements(const char* call, MPI_Status* status, MPI_Datatype type, MPI_Count count) {
  return guarded(call, [&] {
    set_status_bytes(required(status, "status"),
                     datatype(type).bytes_of_elements(non_negative(count, "count", MPI_ERR_COUNT)));
  });
}

int get_field(const char* call, const MPI_Status* status, int MPI_Status::*field, int* value) {
  return guarded(call, [&] { required(value, "result") = required(status, "status").*field; });
}

int set_field(const char* call, MPI_Status* status, int MPI_Status::*field, int value) {
  return guarded(call, [&] { required(status, "status").*field = value; });
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Test_cancelled(const MPI_Status* status, int* cancelled) {
  return guarded(__func__, [&] {
    required(cancelled, "flag") = required(status, "status").MPI_internal[status_cancelled_word];
  });
}

int MPI_Status_set_cancelled(MPI_Status* status, int value) {
  return guarded(__func__, [&] {
    required(status, "status").MPI_internal[status_cancelled_word] = value != 0;
  });
}

int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return get_count(__func__, status, type, count);
}

int MPI_Get_count_c(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return get_count(__func__, status, type, count);
}

int MPI_Get_elements(const MPI_Status* status, MPI_Datatype type, int* count) {
  return get_elements(__func__, status, type, count);
}

int MPI_Get_elements_c(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return get_elements(__func__, status, type, count);
}

int MPI_Get_elements_x(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return get_elements(__func__, status, type, count);
}

int MPI_Status_set_elements(MPI_Status* status, MPI_Datatype type, int count) {
  return set_elements(__func__, status, type, count);
}

int MPI_Status_set_elements_c(MPI_Status* status, MPI_Datatype type, MPI_Count count) {
  return set_elements(__func__, status, type, count);
}

int MPI_Status_set_elements_x(MPI_Status* status, MPI_Datatype type, MPI_Count count) {
  return set_elements(__func__, status, type, count);
}

int MPI_Status_get_source(const MPI_Status* status, int* value) {
  return get_field(__func__, status, &MPI_Status::MPI_SOURCE, value);
}

int MPI_Status_set_source(MPI_Status* status, int value) {
  return set_field(__func__, status, &MPI_Status::MPI_SOURCE, value);
}

int MPI_Status_get_tag(const MPI_Status* status, int* value) {
  return get_field(__func__, status, &MPI_Status::MPI_TAG, value);
}

int MPI_Status_set_tag(MPI_Status* status, int value) {
  return set_field(__func__, status, &MPI_Status::MPI_TAG, value);
}

int MPI_Status_get_error(const MPI_Status* status, int* value) {
  return get_field(__func__, status, &MPI_Status::MPI_ERROR, value);
}

int MPI_Status_set_error(MPI_Status* status, int value) {
  return set_field(__func__, status, &MPI_Status::MPI_ERROR, value);
}
