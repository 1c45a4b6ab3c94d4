// Entry points for the Fortran bindings that others build on the standard ABI: handles as integers,
// and the facts that such a binding registers.
#include <map>

#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/info.hpp"
#include "mpi/immortal.hpp"

using namespace roster::mpi;

namespace {

struct FortranFacts {
  Ref<Info> info;
  std::map<int, std::pair<std::string, std::string>> booleans;  // true and false, by size
};

}  // namespace

// A handle is already a small number.
#define HANDLE_AS_INTEGER(Name, Handle)                               \
  int MPI_##Name##_toint(Handle handle) {                             \
    return static_cast<int>(reinterpret_cast<std::intptr_t>(handle)); \
  }                                                                   \
  Handle MPI_##Name##_fromint(int number) {                           \
    return reinterpret_cast<Handle>(std::intptr_t{number});           \
  }

HANDLE_AS_INTEGER(Comm, MPI_Comm)
HANDLE_AS_INTEGER(Errhandler, MPI_Errhandler)
HANDLE_AS_INTEGER(File, MPI_File)
HANDLE_AS_INTEGER(Group, MPI_Group)
HANDLE_AS_INTEGER(Info, MPI_Info)
HANDLE_AS_INTEGER(Message, MPI_Message)
HANDLE_AS_INTEGER(Op, MPI_Op)
HANDLE_AS_INTEGER(Request, MPI_Request)
HANDLE_AS_INTEGER(Session, MPI_Session)
HANDLE_AS_INTEGER(Type, MPI_Datatype)
HANDLE_AS_INTEGER(Win, MPI_Win)

int MPI_Abi_set_fortran_info(MPI_Info info) {
  return guarded_anytime(__func__, [&] {
    Ref<Info>& known = immortal<FortranFacts>().info;
    if (known) raise(MPI_ERR_ABI, "the Fortran compiler's properties are already set");
    known = from_handle<Info>(info).copy();
  });
}

int MPI_Abi_get_fortran_info(MPI_Info* info) {
  return guarded_anytime(__func__, [&] {
    const Ref<Info>& known = immortal<FortranFacts>().info;
    required(info, "info") = known ? give_handle(*known->copy()) : MPI_INFO_NULL;
  });
}

int MPI_Abi_set_fortran_booleans(int size, void* true_value, void* false_value) {
  return guarded_anytime(__func__, [&] {
    const auto bytes_of = [&](void* value) {
      return std::string(checked_array(static_cast<char*>(value), size, "bytes").data(), size);
    };
    auto& booleans = immortal<FortranFacts>().booleans;
    if (!booleans.try_emplace(size, bytes_of(true_value), bytes_of(false_value)).second) {
      raise(MPI_ERR_ABI, "the values of a {}-byte LOGICAL are already set", size);
    }
  });
}

int MPI_Abi_get_fortran_booleans(int size, void* true_value, void* false_value, int* is_set) {
  return guarded_anytime(__func__, [&] {
    auto& booleans = immortal<FortranFacts>().booleans;
    required(is_set, "flag") = booleans.contains(size);
    if (*is_set == 0) return;
    booleans[size].first.copy(&required(static_cast<char*>(true_value), "true value"), size);
    booleans[size].second.copy(&required(static_cast<char*>(false_value), "false value"), size);
  });
}
