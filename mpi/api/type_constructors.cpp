// Entry points: the datatype constructors. Each notes its arguments for MPI_Type_get_contents.
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/datatype/construct.hpp"

using namespace roster::mpi;

namespace {

// Reads a constructor's arguments into a recipe, in the order of the calls.
class RecipeWriter {
 public:
  // A _c function's counts and addresses all go into one list of large counts.
  RecipeWriter(const char* call, int combiner)
      : recipe{combiner}, large_(std::string_view(call).ends_with("_c")) {}

  int integer(int value) { return recipe.integers.emplace_back(value); }

  MPI_Count count(MPI_Count value) {
    return large_ ? recipe.counts.emplace_back(value) : integer(static_cast<int>(value));
  }

  MPI_Count offset(MPI_Count value, bool in_bytes) {
    return in_bytes && !large_ ? recipe.addresses.emplace_back(value) : count(value);
  }

  Datatype& type(MPI_Datatype handle) { return *recipe.types.emplace_back(&datatype(handle)); }

  std::vector<MPI_Count> list(Numbers values, MPI_Count size, const char* name,
                              bool in_bytes = false) {
    auto list = values.first(size, name);
    for (const MPI_Count value : list) offset(value, in_bytes);
    return list;
  }

  Datatype::Recipe recipe;

 private:
  bool large_;
};

template <typename Body>
int construct(const char* call, int combiner, MPI_Datatype* result, const Body& body) {
  return guarded(call, [&] {
    RecipeWriter writer(call, combiner);
    const Ref<Datatype> type = body(writer);
    type->recipe = std::move(writer.recipe);
    required(result, "new datatype") = give_handle(*type);
  });
}

int contiguous_type(const char* call, MPI_Count count, MPI_Datatype type, MPI_Datatype* result) {
  return construct(call, MPI_COMBINER_CONTIGUOUS, result, [&](RecipeWriter& writer) {
    non_negative(writer.count(count), "count", MPI_ERR_COUNT);
    return TypeBuilder().add(writer.type(type), count).finish();
  });
}

int vector_type(const char* call, int combiner, MPI_Count count, MPI_Count length, MPI_Count stride,
                MPI_Datatype type, MPI_Datatype* result) {
  return construct(call, combiner, result, [&](RecipeWriter& writer) {
    const bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
    Datatype& element = writer.type(type);
    writer.count(count);
    writer.count(length);
    stride = checked_product(writer.offset(stride, in_bytes), in_bytes ? 1 : element.extent);
    return TypeBuilder().add(element, length, 0, count, stride).finish();
  });
}

// The four indexed types and the struct. Those with one length or one type pass it as an array.
int listed_type(const char* call, int combiner, MPI_Count count, Numbers lengths, Numbers offsets,
                const MPI_Datatype* types, MPI_Datatype* result) {
  return construct(call, combiner, result, [&](RecipeWriter& writer) {
    const bool is_struct = combiner == MPI_COMBINER_STRUCT;
    const bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    const bool in_bytes =
        combiner != MPI_COMBINER_INDEXED && combiner != MPI_COMBINER_INDEXED_BLOCK;
    non_negative(writer.count(count), "count", MPI_ERR_COUNT);
    writer.list(lengths, one_length ? 1 : count, "block lengths");
    writer.list(offsets, count, "displacements", in_bytes);
    for (MPI_Datatype type : checked_array(types, is_struct ? count : 1, "datatypes"))
      writer.type(type);
    TypeBuilder builder;
    for (MPI_Count at = 0; at < count; ++at) {
      Datatype& part = *writer.recipe.types[is_struct ? at : 0];
      builder.add(part, lengths[one_length ? 0 : at],
                  checked_product(offsets[at], in_bytes ? 1 : part.extent));
    }
    return is_struct ? builder.finish_as_struct() : builder.finish();
  });
}

int subarray_type(const char* call, int dimensions, Numbers sizes, Numbers lengths, Numbers starts,
                  int order, MPI_Datatype type, MPI_Datatype* result) {
  return construct(call, MPI_COMBINER_SUBARRAY, result, [&](RecipeWriter& writer) {
    writer.integer(dimensions);
    const auto whole = writer.list(sizes, dimensions, "sizes");
    const auto part = writer.list(lengths, dimensions, "subsizes");
    const auto corner = writer.list(starts, dimensions, "starts");
    return make_subarray(whole, part, corner, writer.integer(order), writer.type(type));
  });
}

int distributed_type(const char* call, int size, int rank, int dimensions, Numbers sizes,
                     const int distributions[], const int blocks[], const int grid[], int order,
                     MPI_Datatype type, MPI_Datatype* result) {
  return construct(call, MPI_COMBINER_DARRAY, result, [&](RecipeWriter& writer) {
    for (const int value : {size, rank, dimensions}) writer.integer(value);
    writer.list(sizes, dimensions, "sizes");
    for (const int* const list : {distributions, blocks, grid}) {
      for (const int value : checked_array(list, dimensions, "dimensions")) writer.integer(value);
    }
    std::vector<Distribution> layout(dimensions);
    for (int at = 0; at < dimensions; ++at)
      layout[at] = {sizes[at], distributions[at], blocks[at], grid[at]};
    return make_distributed_array(size, rank, layout, writer.integer(order), writer.type(type));
  });
}

int resized_type(const char* call, MPI_Datatype type, MPI_Count lower_bound, MPI_Count extent,
                 MPI_Datatype* result) {
  return construct(call, MPI_COMBINER_RESIZED, result, [&](RecipeWriter& writer) {
    writer.offset(lower_bound, true);
    writer.offset(extent, true);
    return TypeBuilder().add(writer.type(type), 1).finish_resized(lower_bound, extent);
  });
}

int fortran_type(const char* call, int combiner, int precision, int range, MPI_Datatype* result) {
  return guarded(call, [&] {
    required(result, "new datatype") = give_handle(fortran_kind(combiner, precision, range));
  });
}

}  // namespace

int MPI_Type_contiguous(int count, MPI_Datatype type, MPI_Datatype* result) {
  return contiguous_type(__func__, count, type, result);
}

int MPI_Type_contiguous_c(MPI_Count count, MPI_Datatype type, MPI_Datatype* result) {
  return contiguous_type(__func__, count, type, result);
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype type, MPI_Datatype* result) {
  return vector_type(__func__, MPI_COMBINER_VECTOR, count, length, stride, type, result);
}

int MPI_Type_vector_c(MPI_Count count, MPI_Count length, MPI_Count stride, MPI_Datatype type,
                      MPI_Datatype* result) {
  return vector_type(__func__, MPI_COMBINER_VECTOR, count, length, stride, type, result);
}

int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype type,
                            MPI_Datatype* result) {
  return vector_type(__func__, MPI_COMBINER_HVECTOR, count, length, stride, type, result);
}

int MPI_Type_create_hvector_c(MPI_Count count, MPI_Count length, MPI_Count stride,
                              MPI_Datatype type, MPI_Datatype* result) {
  return vector_type(__func__, MPI_COMBINER_HVECTOR, count, length, stride, type, result);
}

int MPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype type,
                     MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_INDEXED, count, lengths, offsets, &type, result);
}

int MPI_Type_indexed_c(MPI_Count count, const MPI_Count lengths[], const MPI_Count offsets[],
                       MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_INDEXED, count, lengths, offsets, &type, result);
}

int MPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[],
                             MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_HINDEXED, count, lengths, offsets, &type, result);
}

int MPI_Type_create_hindexed_c(MPI_Count count, const MPI_Count lengths[],
                               const MPI_Count offsets[], MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_HINDEXED, count, lengths, offsets, &type, result);
}

int MPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype type,
                                  MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_INDEXED_BLOCK, count, &length, offsets, &type, result);
}

int MPI_Type_create_indexed_block_c(MPI_Count count, MPI_Count length, const MPI_Count offsets[],
                                    MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_INDEXED_BLOCK, count, &length, offsets, &type, result);
}

int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint offsets[],
                                   MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_HINDEXED_BLOCK, count, &length, offsets, &type, result);
}

int MPI_Type_create_hindexed_block_c(MPI_Count count, MPI_Count length, const MPI_Count offsets[],
                                     MPI_Datatype type, MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_HINDEXED_BLOCK, count, &length, offsets, &type, result);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                           const MPI_Datatype types[], MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_STRUCT, count, lengths, offsets, types, result);
}

int MPI_Type_create_struct_c(MPI_Count count, const MPI_Count lengths[], const MPI_Count offsets[],
                             const MPI_Datatype types[], MPI_Datatype* result) {
  return listed_type(__func__, MPI_COMBINER_STRUCT, count, lengths, offsets, types, result);
}

int MPI_Type_create_subarray(int dimensions, const int sizes[], const int lengths[],
                             const int starts[], int order, MPI_Datatype type,
                             MPI_Datatype* result) {
  return subarray_type(__func__, dimensions, sizes, lengths, starts, order, type, result);
}

int MPI_Type_create_subarray_c(int dimensions, const MPI_Count sizes[], const MPI_Count lengths[],
                               const MPI_Count starts[], int order, MPI_Datatype type,
                               MPI_Datatype* result) {
  return subarray_type(__func__, dimensions, sizes, lengths, starts, order, type, result);
}

int MPI_Type_create_darray(int size, int rank, int dimensions, const int sizes[],
                           const int distributions[], const int blocks[], const int grid[],
                           int order, MPI_Datatype type, MPI_Datatype* result) {
  return distributed_type(__func__, size, rank, dimensions, sizes, distributions, blocks, grid,
                          order, type, result);
}

int MPI_Type_create_darray_c(int size, int rank, int dimensions, const MPI_Count sizes[],
                             const int distributions[], const int blocks[], const int grid[],
                             int order, MPI_Datatype type, MPI_Datatype* result) {
  return distributed_type(__func__, size, rank, dimensions, sizes, distributions, blocks, grid,
                          order, type, result);
}

int MPI_Type_create_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent,
                            MPI_Datatype* result) {
  return resized_type(__func__, type, lower_bound, extent, result);
}

int MPI_Type_create_resized_c(MPI_Datatype type, MPI_Count lower_bound, MPI_Count extent,
                              MPI_Datatype* result) {
  return resized_type(__func__, type, lower_bound, extent, result);
}

int MPI_Type_create_f90_integer(int range, MPI_Datatype* result) {
  return fortran_type(__func__, MPI_COMBINER_F90_INTEGER, 0, range, result);
}

int MPI_Type_create_f90_real(int precision, int range, MPI_Datatype* result) {
  return fortran_type(__func__, MPI_COMBINER_F90_REAL, precision, range, result);
}

int MPI_Type_create_f90_complex(int precision, int range, MPI_Datatype* result) {
  return fortran_type(__func__, MPI_COMBINER_F90_COMPLEX, precision, range, result);
}

int MPI_Type_dup(MPI_Datatype type, MPI_Datatype* result) {
  return construct(__func__, MPI_COMBINER_DUP, result, [&](RecipeWriter& writer) {
    required(result, "new datatype") = MPI_DATATYPE_NULL;
    Datatype& original = writer.type(type);
    auto twin = TypeBuilder().add(original, 1).finish();
    twin->committed = original.committed;
    original.attributes.copy_to(type, twin->attributes);
    return twin;
  });
}
