// An info object: keys and values, in the order in which they were first set.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mpi/handle.hpp"

namespace roster::mpi {

class Info : public Object {
 public:
  using Handle = MPI_Info;
  static constexpr Kind kind = Kind::info;
  static Ref<Info> make_predefined(MPI_Info handle);

  // How the program was started. With no command given, it looks up its own.
  static Ref<Info> of_environment(std::vector<std::string_view> command);

  Info() : Object(kind) {}

  Ref<Info> copy() const;
  const std::string* find(std::string_view key) const;
  void set(std::string_view key, std::string_view value);

  std::vector<std::pair<std::string, std::string>> entries;
};

// Null for MPI_INFO_NULL.
inline const Info* optional_info(MPI_Info handle) {
  return handle == MPI_INFO_NULL ? nullptr : &from_handle<Info>(handle);
}

}  // namespace roster::mpi
