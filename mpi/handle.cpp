#include "mpi/handle.hpp"

#include <algorithm>
#include <vector>

#include "mpi/immortal.hpp"

namespace roster::mpi {
namespace {

struct HandleStore {
  std::vector<Object*> objects = std::vector<Object*>(first_user_handle);
  std::vector<std::uint32_t> unused;

  void publish() { handle_table = {objects.data(), objects.size()}; }
};

struct KindFacts {
  const char* noun;
  int error_class;
  const void* null;
  const char* null_name;
};

KindFacts facts_of(Kind kind) {
  switch (kind) {
    case Kind::communicator: return {"communicator", MPI_ERR_COMM, MPI_COMM_NULL, "MPI_COMM_NULL"};
    case Kind::datatype: return {"datatype", MPI_ERR_TYPE, MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL"};
    case Kind::error_handler:
      return {"error handler", MPI_ERR_ERRHANDLER, MPI_ERRHANDLER_NULL, "MPI_ERRHANDLER_NULL"};
    case Kind::group: return {"group", MPI_ERR_GROUP, MPI_GROUP_NULL, "MPI_GROUP_NULL"};
    case Kind::info: return {"info object", MPI_ERR_INFO, MPI_INFO_NULL, "MPI_INFO_NULL"};
    case Kind::keyval: return {"attribute key", MPI_ERR_KEYVAL, nullptr, "MPI_KEYVAL_INVALID"};
    case Kind::message: return {"message", MPI_ERR_REQUEST, MPI_MESSAGE_NULL, "MPI_MESSAGE_NULL"};
    case Kind::operation: return {"operation", MPI_ERR_OP, MPI_OP_NULL, "MPI_OP_NULL"};
    case Kind::request: break;
  }
  return {"request", MPI_ERR_REQUEST, MPI_REQUEST_NULL, "MPI_REQUEST_NULL"};
}

}  // namespace

constinit HandleTable handle_table;

void Object::predefine(const void* handle) {
  auto& store = immortal<HandleStore>();
  number_ = reinterpret_cast<std::uintptr_t>(handle);
  store.objects[number_] = this;
  store.publish();
  retain();
}

void Object::enrol() {
  auto& store = immortal<HandleStore>();
  if (store.unused.empty()) {
    store.objects.push_back(nullptr);
    store.publish();
    store.unused.reserve(store.objects.capacity());  // so that withdraw() cannot throw
    number_ = store.objects.size() - 1;
  } else {
    number_ = store.unused.back();
    store.unused.pop_back();
  }
  store.objects[number_] = this;
}

void Object::withdraw() {
  handle_table.objects[number_] = nullptr;
  immortal<HandleStore>().unused.push_back(number_);
}

void refuse_handle(Kind kind, std::uintptr_t number) {
  const KindFacts facts = facts_of(kind);
  if (number == reinterpret_cast<std::uintptr_t>(facts.null)) {
    raise(facts.error_class, "the {} is {}", facts.noun, facts.null_name);
  }
  raise(facts.error_class, "the {} {:#x} was freed or never created", facts.noun, number);
}

}  // namespace roster::mpi
