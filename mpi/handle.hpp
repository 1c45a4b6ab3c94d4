// MPI's objects, their reference counts and their handles.
//
// A handle is an index into one table, so a stale or made-up one is refused without being followed.
// An object's class names its `Handle` type and its `kind`. If it has predefined handles, its
// `make_predefined(Handle)` creates each on first use, which leaves MPI_Init nothing to do.
// Nothing here is atomic: callers hold the library's lock.
#pragma once

#include <cstdint>
#include <utility>

#include "mpi/error.hpp"

namespace roster::mpi {

enum class Kind : std::uint8_t {
  communicator,
  datatype,
  error_handler,
  group,
  info,
  keyval,
  message,
  operation,
  request,
};

// The ABI keeps the numbers below this for predefined handles.
constexpr std::uintptr_t first_user_handle = 4096;

class Object {
 public:
  explicit Object(Kind kind) : kind_(kind) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() {
    if (number_ != 0) withdraw();
  }

  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) delete this;
  }

  bool is(Kind kind) const { return kind_ == kind; }
  bool is_predefined() const { return number_ != 0 && number_ < first_user_handle; }

  // The handle's value, given on first use and kept until the object ends.
  std::uintptr_t number() {
    if (number_ == 0) enrol();
    return number_;
  }

  // Gives the object a predefined handle, and a reference that is never released.
  void predefine(const void* handle);

 private:
  void enrol();
  void withdraw();

  std::uint32_t references_ = 0;
  std::uint32_t number_ = 0;
  Kind kind_;
};

// A counted reference to an Object, or to none.
template <typename Type>
class Ref {
 public:
  Ref() = default;
  Ref(Type* object) : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  Type* get() const { return object_; }
  Type* operator->() const { return object_; }
  Type& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  Type* object_ = nullptr;
};

template <typename Type, typename... Arguments>
Ref<Type> make(Arguments&&... arguments) {
  return new Type(std::forward<Arguments>(arguments)...);
}

struct HandleTable {
  Object** objects = nullptr;
  std::uintptr_t size = 0;
};
extern constinit HandleTable handle_table;

[[noreturn, gnu::cold]] void refuse_handle(Kind kind, std::uintptr_t number);

// The object behind a handle, or null. A predefined one that was never used yet is null too.
template <typename Type>
Type* find_handle(typename Type::Handle handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  Object* const object = number < handle_table.size ? handle_table.objects[number] : nullptr;
  return object != nullptr && object->is(Type::kind) ? static_cast<Type*>(object) : nullptr;
}

template <typename Type>
[[gnu::cold, gnu::noinline]] Type& predefine_or_refuse(typename Type::Handle handle) {
  if constexpr (requires { Type::make_predefined(handle); }) {
    if (const Ref<Type> object = Type::make_predefined(handle)) {
      object->predefine(handle);
      return *object;
    }
  }
  refuse_handle(Type::kind, reinterpret_cast<std::uintptr_t>(handle));
}

// Raises the kind's error class on a null or invalid handle.
template <typename Type>
Type& from_handle(typename Type::Handle handle) {
  if (Type* const object = find_handle<Type>(handle)) [[likely]] {
    return *object;
  }
  return predefine_or_refuse<Type>(handle);
}

// A handle that owns no reference, as callbacks get.
template <typename Type>
typename Type::Handle handle_of(Type& object) {
  return reinterpret_cast<typename Type::Handle>(object.number());
}

// A handle that the program owns, and gives back with `free_handle`.
template <typename Type>
typename Type::Handle give_handle(Type& object) {
  const auto handle = handle_of(object);
  object.retain();
  return handle;
}

template <typename Type>
void free_handle(typename Type::Handle* handle, typename Type::Handle null) {
  Type& object = from_handle<Type>(required(handle, "handle"));
  if (!object.is_predefined()) object.release();
  *handle = null;
}

}  // namespace roster::mpi
