// Entry points: asking about datatypes, committing and freeing them, and addresses.
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/datatype/primitive.hpp"

using namespace roster::mpi;

namespace {

template <typename Number>
int get_type_size(const char* call, MPI_Datatype type, Number* size) {
  return guarded(
      call, [&] { required(size, "size") = fitted_or_undefined<Number>(datatype(type).size); });
}

int get_extent(const char* call, bool of_data, MPI_Datatype handle, MPI_Count* lower_bound,
               MPI_Count* extent) {
  return guarded(call, [&] {
    const Datatype& type = datatype(handle);
    required(lower_bound, "lower bound") = of_data ? type.true_lower_bound : type.lower_bound;
    required(extent, "extent") = of_data ? type.true_extent : type.extent;
  });
}

// `large` says whether the caller can take large counts.
const Datatype::Recipe& recipe_of(MPI_Datatype type, bool large) {
  const Datatype::Recipe& recipe = datatype(type).recipe;
  if (!large && !recipe.counts.empty()) {
    raise(MPI_ERR_TYPE, "the datatype was made by a _c function, and needs this call's _c form");
  }
  return recipe;
}

template <typename Number>
const Datatype::Recipe& store_envelope(MPI_Datatype type, Number* integers, Number* addresses,
                                       Number* types, int* combiner) {
  const Datatype::Recipe& recipe = recipe_of(type, sizeof(Number) > sizeof(int));
  required(integers, "number of integers") = std::ssize(recipe.integers);
  required(addresses, "number of addresses") = std::ssize(recipe.addresses);
  required(types, "number of datatypes") = std::ssize(recipe.types);
  required(combiner, "combiner") = recipe.combiner;
  return recipe;
}

template <typename Value>
Value* with_room(Value* to, MPI_Count room, std::size_t count, const char* name) {
  if (room < static_cast<MPI_Count>(count))
    raise(MPI_ERR_ARG, "there is room for {} {}, but the datatype has {}", room, name, count);
  return checked_array(to, count, name).data();
}

void store_contents(const Datatype::Recipe& recipe, MPI_Count integer_room, MPI_Count address_room,
                    MPI_Count type_room, int* integers, MPI_Aint* addresses, MPI_Datatype* types) {
  if (recipe.combiner == MPI_COMBINER_NAMED)
    raise(MPI_ERR_TYPE, "a predefined datatype has no contents");
  std::ranges::copy(recipe.integers,
                    with_room(integers, integer_room, recipe.integers.size(), "integers"));
  std::ranges::copy(recipe.addresses,
                    with_room(addresses, address_room, recipe.addresses.size(), "addresses"));
  std::ranges::transform(recipe.types,
                         with_room(types, type_room, recipe.types.size(), "datatypes"),
                         [](const Ref<Datatype>& part) {
                           ++part->user_handles;
                           return give_handle(*part);
                         });
}

}  // namespace

int MPI_Type_size(MPI_Datatype type, int* size) { return get_type_size(__func__, type, size); }

int MPI_Type_size_c(MPI_Datatype type, MPI_Count* size) {
  return get_type_size(__func__, type, size);
}

int MPI_Type_size_x(MPI_Datatype type, MPI_Count* size) {
  return get_type_size(__func__, type, size);
}

int MPI_Type_get_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent) {
  return get_extent(__func__, false, type, lower_bound, extent);
}

int MPI_Type_get_extent_c(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, false, type, lower_bound, extent);
}

int MPI_Type_get_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, false, type, lower_bound, extent);
}

int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent) {
  return get_extent(__func__, true, type, lower_bound, extent);
}

int MPI_Type_get_true_extent_c(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, true, type, lower_bound, extent);
}

int MPI_Type_get_true_extent_x(MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent) {
  return get_extent(__func__, true, type, lower_bound, extent);
}

int MPI_Type_get_envelope(MPI_Datatype type, int* integers, int* addresses, int* types,
                          int* combiner) {
  return guarded(__func__, [&] { store_envelope(type, integers, addresses, types, combiner); });
}

int MPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count* integers, MPI_Count* addresses,
                            MPI_Count* counts, MPI_Count* types, int* combiner) {
  return guarded(__func__, [&] {
    required(counts, "number of counts") =
        std::ssize(store_envelope(type, integers, addresses, types, combiner).counts);
  });
}

int MPI_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                          int integers[], MPI_Aint addresses[], MPI_Datatype types[]) {
  return guarded(__func__, [&] {
    store_contents(recipe_of(type, false), integer_room, address_room, type_room, integers,
                   addresses, types);
  });
}

int MPI_Type_get_contents_c(MPI_Datatype type, MPI_Count integer_room, MPI_Count address_room,
                            MPI_Count count_room, MPI_Count type_room, int integers[],
                            MPI_Aint addresses[], MPI_Count counts[], MPI_Datatype types[]) {
  return guarded(__func__, [&] {
    const Datatype::Recipe& recipe = recipe_of(type, true);
    std::ranges::copy(recipe.counts,
                      with_room(counts, count_room, recipe.counts.size(), "large counts"));
    store_contents(recipe, integer_room, address_room, type_room, integers, addresses, types);
  });
}

int MPI_Type_match_size(int type_class, int size, MPI_Datatype* result) {
  return guarded(__func__, [&] {
    const auto sized = [&]() -> std::vector<MPI_Datatype> {
      switch (type_class) {
        case MPI_TYPECLASS_INTEGER:
          return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
        case MPI_TYPECLASS_REAL: return {MPI_REAL4, MPI_REAL8, MPI_REAL16};
        case MPI_TYPECLASS_COMPLEX: return {MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
        default: raise(MPI_ERR_ARG, "{} is not a class of types", type_class);
      }
    }();
    const auto match =
        std::ranges::find(sized, size, [](auto type) { return datatype(type).size; });
    if (match == sized.end()) raise(MPI_ERR_ARG, "no datatype of that class has {} bytes", size);
    required(result, "datatype") = *match;
  });
}

int MPI_Type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type,
                             MPI_Datatype* result) {
  return guarded(__func__, [&] {
    required(result, "datatype") = MPI_DATATYPE_NULL;
    for (MPI_Datatype type : {value_type, index_type}) datatype(type);
    for (const Primitive& pair : primitives()) {
      if (pair.value == value_type && pair.index == index_type) *result = pair.handle;
    }
  });
}

int MPI_Type_commit(MPI_Datatype* type) {
  return guarded(__func__, [&] { datatype(required(type, "datatype")).committed = true; });
}

int MPI_Type_free(MPI_Datatype* type) {
  return guarded(__func__, [&] {
    Datatype& freed = datatype(required(type, "datatype"));
    if (freed.is_predefined())
      raise(MPI_ERR_TYPE, "{} is predefined, and cannot be freed", freed.name);
    if (freed.user_handles <= 1) freed.attributes.clear(*type);
    --freed.user_handles;
    free_handle<Datatype>(type, MPI_DATATYPE_NULL);
  });
}

int MPI_Get_address(const void* location, MPI_Aint* address) {
  return guarded_anytime(
      __func__, [&] { required(address, "address") = reinterpret_cast<MPI_Aint>(location); });
}

// Addresses wrap round, which only unsigned numbers may.
MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint offset) {
  return static_cast<std::uintptr_t>(base) + offset;
}
MPI_Aint MPI_Aint_diff(MPI_Aint first, MPI_Aint second) {
  return static_cast<std::uintptr_t>(first) - second;
}
