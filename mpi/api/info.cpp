// Entry points: info objects, which programs may use at any time.
#include "mpi/comm/info.hpp"

#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"

using namespace roster::mpi;

namespace {

std::string_view checked_key(const char* key) {
  if (key == nullptr || *key == '\0') raise(MPI_ERR_INFO_KEY, "the key is empty");
  if (std::strlen(key) >= MPI_MAX_INFO_KEY) {
    raise(MPI_ERR_INFO_KEY, "the key is longer than {} characters", MPI_MAX_INFO_KEY - 1);
  }
  return key;
}

const std::string* find_value(MPI_Info info, const char* key, int* found) {
  const std::string* const value = from_handle<Info>(info).find(checked_key(key));
  required(found, "flag") = value != nullptr;
  return value;
}

}  // namespace

int MPI_Info_create(MPI_Info* info) {
  return guarded_anytime(__func__, [&] { required(info, "info") = give_handle(*make<Info>()); });
}

int MPI_Info_create_env(int argc, char* argv[], MPI_Info* info) {
  return guarded_anytime(__func__, [&] {
    const int words = argv == nullptr ? 0 : std::max(argc, 0);
    required(info, "info") = give_handle(*Info::of_environment({argv, argv + words}));
  });
}

int MPI_Info_dup(MPI_Info info, MPI_Info* result) {
  return guarded_anytime(
      __func__, [&] { required(result, "result") = give_handle(*from_handle<Info>(info).copy()); });
}

int MPI_Info_free(MPI_Info* info) {
  return guarded_anytime(__func__, [&] { free_handle<Info>(info, MPI_INFO_NULL); });
}

int MPI_Info_set(MPI_Info info, const char* key, const char* value) {
  return guarded_anytime(__func__, [&] {
    if (value == nullptr || std::strlen(value) > MPI_MAX_INFO_VAL) {
      raise(MPI_ERR_INFO_VALUE, "the value is null, or longer than {} characters",
            MPI_MAX_INFO_VAL);
    }
    from_handle<Info>(info).set(checked_key(key), value);
  });
}

int MPI_Info_delete(MPI_Info info, const char* key) {
  return guarded_anytime(__func__, [&] {
    const std::string_view name = checked_key(key);
    const auto has_name = [&](const auto& entry) { return entry.first == name; };
    if (std::erase_if(from_handle<Info>(info).entries, has_name) == 0) {
      raise(MPI_ERR_INFO_NOKEY, "the key '{}' is not set", name);
    }
  });
}

int MPI_Info_get_string(MPI_Info info, const char* key, int* room, char* value, int* found) {
  return guarded_anytime(__func__, [&] {
    non_negative(required(room, "length"), "length");
    if (const std::string* const text = find_value(info, key, found)) {
      if (*room != 0) store_text(*text, value, *room);
      *room = static_cast<int>(text->size()) + 1;
    }
  });
}

int MPI_Info_get(MPI_Info info, const char* key, int room, char* value, int* found) {
  return guarded_anytime(__func__, [&] {
    const std::size_t length = non_negative(room, "length");
    if (const std::string* const text = find_value(info, key, found))
      store_text(*text, value, length + 1);
  });
}

int MPI_Info_get_valuelen(MPI_Info info, const char* key, int* length, int* found) {
  return guarded_anytime(__func__, [&] {
    if (const std::string* const text = find_value(info, key, found)) {
      required(length, "length") = static_cast<int>(text->size());
    }
  });
}

int MPI_Info_get_nkeys(MPI_Info info, int* count) {
  return guarded_anytime(__func__, [&] {
    required(count, "count") = static_cast<int>(from_handle<Info>(info).entries.size());
  });
}

int MPI_Info_get_nthkey(MPI_Info info, int position, char* key) {
  return guarded_anytime(__func__, [&] {
    const auto& entries = from_handle<Info>(info).entries;
    if (position < 0 || position >= std::ssize(entries)) {
      raise(MPI_ERR_ARG, "there is no key number {} among {}", position, entries.size());
    }
    store_text(entries[position].first, key, MPI_MAX_INFO_KEY);
  });
}
