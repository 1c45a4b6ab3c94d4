// A datatype: its bounds, its layout in memory, its signature, and how it was made.
// Only its name, attributes and `committed` change after construction (mpi/datatype/construct.hpp).
#pragma once

#include <string>
#include <vector>

#include "mpi/comm/attributes.hpp"
#include "mpi/datatype/layout.hpp"
#include "mpi/handle.hpp"

namespace roster::mpi {

struct Primitive;

class Datatype : public Object {
 public:
  using Handle = MPI_Datatype;
  static constexpr Kind kind = Kind::datatype;
  static Ref<Datatype> make_predefined(MPI_Datatype handle);

  Datatype() : Object(kind) {}

  // How many primitive values fill `bytes` of packed data, or MPI_UNDEFINED if one is cut short.
  MPI_Count elements_in(MPI_Count bytes) const;
  MPI_Count bytes_of_elements(MPI_Count count) const;

  bool committed = false;
  bool dense = true;  // any number of them is one stretch of bytes
  MPI_Count size = 0;
  MPI_Aint extent = 0;
  MPI_Aint true_lower_bound = 0;
  MPI_Aint true_extent = 0;
  MPI_Aint lower_bound = 0;
  MPI_Aint alignment = 1;
  int depth = 0;         // of the constructors within one another
  bool resized = false;  // its bounds were set, and override those of other parts of a struct

  Run one;   // the layout of one
  Run many;  // of any number, `extent` apart

  struct Part {
    Ref<Datatype> type;
    MPI_Count copies;
  };
  std::vector<Part> signature;           // empty for a single primitive value
  const Primitive* primitive = nullptr;  // what it consists of, if all of it is the same
  MPI_Count elements = 0;
  MPI_Count external_size = 0;  // in external32

  // The constructor's arguments, as MPI_Type_get_contents returns them.
  struct Recipe {
    int combiner = MPI_COMBINER_NAMED;
    std::vector<int> integers;
    std::vector<MPI_Aint> addresses;
    std::vector<MPI_Count> counts;
    std::vector<Ref<Datatype>> types;
  };
  Recipe recipe;

  std::string name;
  Attributes attributes;
  int user_handles = 1;  // attributes are deleted with the last
};

inline Datatype& datatype(MPI_Datatype handle) { return from_handle<Datatype>(handle); }

}  // namespace roster::mpi
