// Entry points: reduction operations.
#include "mpi/api/guard.hpp"
#include "mpi/coll/scratch.hpp"
#include "mpi/datatype/buffer.hpp"
#include "mpi/datatype/operation.hpp"

using namespace roster::mpi;

namespace {

int create_operation(const char* call, MPI_User_function* function,
                     MPI_User_function_c* large_function, int commutative, MPI_Op* op) {
  return guarded(call, [&] {
    if (large_function == nullptr) required(function, "function");
    const auto operation = make<Operation>();
    operation->function = function;
    operation->large_function = large_function;
    operation->commutative = commutative != 0;
    required(op, "operation") = give_handle(*operation);
  });
}

int reduce_locally(const char* call, const void* left, void* right, MPI_Count count,
                   MPI_Datatype type, MPI_Op op) {
  return guarded(call, [&] {
    const Buffer first = Buffer::checked(left, count, type);
    const Buffer second = Buffer::checked(right, count, type);
    auto& operation = from_handle<Operation>(op);
    Reducer reducer;
    reducer.bind(operation, datatype(type));
    const std::size_t bytes = first.bytes;
    if (!operation.is_predefined()) return reducer.call_function(left, right, count);
    if (first.is_contiguous()) return reducer.combine(second.data, first.data, second.data, bytes);
    const Scratch packed(2 * bytes);
    first.pack(0, packed.data(), bytes);
    second.pack(0, packed.data() + bytes, bytes);
    reducer.combine(packed.data(), packed.data(), packed.data() + bytes, bytes);
    second.unpack(0, packed.data(), bytes);
  });
}

}  // namespace

int MPI_Op_create(MPI_User_function* function, int commutative, MPI_Op* op) {
  return create_operation(__func__, function, nullptr, commutative, op);
}

int MPI_Op_create_c(MPI_User_function_c* function, int commutative, MPI_Op* op) {
  return create_operation(__func__, nullptr, function, commutative, op);
}

int MPI_Op_commutative(MPI_Op op, int* commutative) {
  return guarded(__func__,
                 [&] { required(commutative, "flag") = from_handle<Operation>(op).commutative; });
}

int MPI_Op_free(MPI_Op* op) {
  return guarded(__func__, [&] {
    const auto& operation = from_handle<Operation>(required(op, "operation"));
    if (operation.is_predefined())
      raise(MPI_ERR_OP, "{} is predefined, and cannot be freed", operation.name);
    free_handle<Operation>(op, MPI_OP_NULL);
  });
}

int MPI_Reduce_local(const void* left, void* right, int count, MPI_Datatype type, MPI_Op op) {
  return reduce_locally(__func__, left, right, count, type, op);
}

int MPI_Reduce_local_c(const void* left, void* right, MPI_Count count, MPI_Datatype type,
                       MPI_Op op) {
  return reduce_locally(__func__, left, right, count, type, op);
}
