#include "mpi/comm/attributes.hpp"

#include <algorithm>

namespace roster::mpi {
namespace {

void check_callback(int code, const char* which) {
  if (code != MPI_SUCCESS) raise(code, "an attribute's {} callback returned {}", which, code);
}

}  // namespace

Keyval& Keyval::checked(int key, Kind owner_kind) {
  if (key >= MPI_TAG_UB && key <= MPI_UNIVERSE_SIZE) {
    raise(MPI_ERR_KEYVAL, "the attribute key {} is predefined, and can only be read", key);
  }
  auto& keyval = from_handle<Keyval>(reinterpret_cast<void*>(static_cast<std::intptr_t>(key)));
  if (keyval.owner != owner_kind) {
    raise(MPI_ERR_KEYVAL, "the attribute key {} was created for another kind of object", key);
  }
  return keyval;
}

std::optional<void*> Attributes::get(const Keyval& keyval) const {
  for (const Entry& entry : entries_) {
    if (entry.keyval.get() == &keyval) return entry.value;
  }
  return std::nullopt;
}

void Attributes::set(void* owner, Keyval& keyval, void* value) {
  Entry entry{&keyval, value};
  erase(owner, keyval);
  entries_.push_back(std::move(entry));
}

void Attributes::erase(void* owner, Keyval& keyval) {
  const Ref<Keyval> held = &keyval;
  const auto value = get(keyval);
  if (!value) return;
  if (keyval.on_delete != nullptr) {
    check_callback(keyval.on_delete(owner, keyval.key(), *value, keyval.state), "delete");
  }
  std::erase_if(entries_, [&](const Entry& entry) { return entry.keyval.get() == &keyval; });
}

void Attributes::clear(void* owner) {
  while (!entries_.empty()) erase(owner, *entries_.back().keyval);
}

void Attributes::copy_to(void* owner, Attributes& copies) const {
  const std::vector<Entry> originals = entries_;
  for (const auto& [keyval, value] : originals) {
    void* copy = value;
    int copied = keyval->on_copy != nullptr;
    if (copied && keyval->on_copy != reinterpret_cast<Keyval::CopyFunction*>(MPI_COMM_DUP_FN)) {
      copied = 0;
      check_callback(keyval->on_copy(owner, keyval->key(), keyval->state, value, &copy, &copied),
                     "copy");
    }
    if (copied != 0) copies.entries_.push_back({keyval, copy});
  }
}

}  // namespace roster::mpi
