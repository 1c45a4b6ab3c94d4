// Attributes, which programs cache on communicators and datatypes.
// Callbacks may call MPI, and so may change the very list that is being walked.
#pragma once

#include <optional>
#include <vector>

#include "mpi/handle.hpp"

namespace roster::mpi {

class Keyval : public Object {
 public:
  using Handle = void*;
  static constexpr Kind kind = Kind::keyval;

  // The callbacks of communicators and datatypes differ only in the type of the owner's handle.
  using CopyFunction = int(void* owner, int key, void* state, void* value, void* copy, int* copied);
  using DeleteFunction = int(void* owner, int key, void* value, void* state);

  Keyval(Kind owner_kind, CopyFunction* copy, DeleteFunction* erase, void* user_state)
      : Object(kind), owner(owner_kind), on_copy(copy), on_delete(erase), state(user_state) {}

  // Raises unless `key` was created for objects of that kind.
  static Keyval& checked(int key, Kind owner_kind);
  int key() { return static_cast<int>(number()); }

  const Kind owner;
  CopyFunction* const on_copy;
  DeleteFunction* const on_delete;
  void* const state;
  bool freed = false;  // but attributes may still use it
};

// `owner` is the handle of the object that holds the list.
class Attributes {
 public:
  std::optional<void*> get(const Keyval& keyval) const;
  void set(void* owner, Keyval& keyval, void* value);
  void erase(void* owner, Keyval& keyval);
  void clear(void* owner);  // latest first, as MPI_Finalize must
  void copy_to(void* owner, Attributes& copies) const;

 private:
  struct Entry {
    Ref<Keyval> keyval;
    void* value;
  };
  std::vector<Entry> entries_;
};

}  // namespace roster::mpi
