// Entry points: the attributes and names of communicators and datatypes.
#include <climits>

#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/comm/error_handler.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/runtime/job.hpp"

using namespace roster::mpi;

namespace {

// The value of a predefined key, or null if the job has none.
int* predefined_attribute(int key) {
  static int values[MPI_UNIVERSE_SIZE - MPI_TAG_UB + 1];
  int& value = values[key - MPI_TAG_UB];
  switch (key) {
    case MPI_TAG_UB: return &(value = INT_MAX);
    case MPI_IO: return &(value = MPI_ANY_SOURCE);
    case MPI_HOST: return &(value = MPI_PROC_NULL);
    case MPI_WTIME_IS_GLOBAL: return &(value = 0);
    case MPI_LASTUSEDCODE: return &last_used_error_code();
    default: value = key == MPI_APPNUM ? application_number() : universe_size();
  }
  return value < 0 ? nullptr : &value;
}

MPI_Comm blamed(MPI_Comm comm) { return comm; }
MPI_Comm blamed(MPI_Datatype /*type*/) { return MPI_COMM_NULL; }

template <typename Copy, typename Delete>
int create_keyval(const char* call, Kind owner, Copy* on_copy, Delete* on_delete, int* key,
                  void* state) {
  return guarded(call, [&] {
    const auto keyval = make<Keyval>(owner, reinterpret_cast<Keyval::CopyFunction*>(on_copy),
                                     reinterpret_cast<Keyval::DeleteFunction*>(on_delete), state);
    required(key, "key") = keyval->key();
    keyval->retain();
  });
}

int free_keyval(const char* call, Kind owner, int* key) {
  return guarded(call, [&] {
    Keyval& keyval = Keyval::checked(required(key, "key"), owner);
    if (!std::exchange(keyval.freed, true)) keyval.release();
    *key = MPI_KEYVAL_INVALID;
  });
}

template <typename Owner>
int set_attribute(const char* call, typename Owner::Handle owner, int key, void* value) {
  return guarded(call, blamed(owner), [&] {
    from_handle<Owner>(owner).attributes.set(owner, Keyval::checked(key, Owner::kind), value);
  });
}

template <typename Owner>
int get_attribute(const char* call, typename Owner::Handle owner, int key, void* value,
                  int* found) {
  return guarded(call, blamed(owner), [&] {
    const Attributes& attributes = from_handle<Owner>(owner).attributes;
    std::optional<void*> stored;
    if (Owner::kind != Kind::communicator || key < MPI_TAG_UB || key > MPI_UNIVERSE_SIZE) {
      stored = attributes.get(Keyval::checked(key, Owner::kind));
    } else if (int* const number = predefined_attribute(key)) {
      stored = number;
    }
    required(found, "flag") = stored.has_value();
    if (stored) required(static_cast<void**>(value), "value") = *stored;
  });
}

template <typename Owner>
int delete_attribute(const char* call, typename Owner::Handle owner, int key) {
  return guarded(call, blamed(owner), [&] {
    from_handle<Owner>(owner).attributes.erase(owner, Keyval::checked(key, Owner::kind));
  });
}

template <typename Owner>
int set_name(const char* call, typename Owner::Handle owner, const char* name) {
  return guarded(call, blamed(owner), [&] {
    const std::string_view text = checked_text(name, "name").substr(0, MPI_MAX_OBJECT_NAME - 1);
    from_handle<Owner>(owner).name = text.substr(0, text.find_last_not_of(' ') + 1);
  });
}

// `null_name` is given if `owner` is the null handle, which has a name too.
template <typename Owner>
int get_name(const char* call, typename Owner::Handle owner, const char* null_name, char* name,
             int* length) {
  return guarded(call, blamed(owner), [&] {
    const char* const text =
        null_name != nullptr ? null_name : from_handle<Owner>(owner).name.c_str();
    required(length, "length") = store_text(text, name, MPI_MAX_OBJECT_NAME);
  });
}

}  // namespace

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function* on_copy,
                           MPI_Comm_delete_attr_function* on_delete, int* key, void* state) {
  return create_keyval(__func__, Kind::communicator, on_copy, on_delete, key, state);
}

int MPI_Keyval_create(MPI_Copy_function* on_copy, MPI_Delete_function* on_delete, int* key,
                      void* state) {
  return create_keyval(__func__, Kind::communicator, on_copy, on_delete, key, state);
}

int MPI_Type_create_keyval(MPI_Type_copy_attr_function* on_copy,
                           MPI_Type_delete_attr_function* on_delete, int* key, void* state) {
  return create_keyval(__func__, Kind::datatype, on_copy, on_delete, key, state);
}

int MPI_Comm_free_keyval(int* key) { return free_keyval(__func__, Kind::communicator, key); }
int MPI_Keyval_free(int* key) { return free_keyval(__func__, Kind::communicator, key); }
int MPI_Type_free_keyval(int* key) { return free_keyval(__func__, Kind::datatype, key); }

int MPI_Comm_set_attr(MPI_Comm comm, int key, void* value) {
  return set_attribute<Communicator>(__func__, comm, key, value);
}

int MPI_Attr_put(MPI_Comm comm, int key, void* value) {
  return set_attribute<Communicator>(__func__, comm, key, value);
}

int MPI_Type_set_attr(MPI_Datatype type, int key, void* value) {
  return set_attribute<Datatype>(__func__, type, key, value);
}

int MPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* found) {
  return get_attribute<Communicator>(__func__, comm, key, value, found);
}

int MPI_Attr_get(MPI_Comm comm, int key, void* value, int* found) {
  return get_attribute<Communicator>(__func__, comm, key, value, found);
}

int MPI_Type_get_attr(MPI_Datatype type, int key, void* value, int* found) {
  return get_attribute<Datatype>(__func__, type, key, value, found);
}

int MPI_Comm_delete_attr(MPI_Comm comm, int key) {
  return delete_attribute<Communicator>(__func__, comm, key);
}

int MPI_Attr_delete(MPI_Comm comm, int key) {
  return delete_attribute<Communicator>(__func__, comm, key);
}

int MPI_Type_delete_attr(MPI_Datatype type, int key) {
  return delete_attribute<Datatype>(__func__, type, key);
}

int MPI_Comm_set_name(MPI_Comm comm, const char* name) {
  return set_name<Communicator>(__func__, comm, name);
}

int MPI_Type_set_name(MPI_Datatype type, const char* name) {
  return set_name<Datatype>(__func__, type, name);
}

int MPI_Comm_get_name(MPI_Comm comm, char* name, int* length) {
  return get_name<Communicator>(__func__, comm, comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : nullptr,
                                name, length);
}

int MPI_Type_get_name(MPI_Datatype type, char* name, int* length) {
  return get_name<Datatype>(
      __func__, type, type == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : nullptr, name, length);
}
