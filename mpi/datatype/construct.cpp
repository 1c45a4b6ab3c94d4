#include "mpi/datatype/construct.hpp"

#include <algorithm>
#include <cstdint>

#include "mpi/datatype/primitive.hpp"
#include "mpi/immortal.hpp"

namespace roster::mpi {
namespace {

constexpr int deepest_nesting = 4096;  // copying and freeing recurse that far

MPI_Count narrowed(__int128 value) {
  if (value != static_cast<MPI_Count>(value)) {
    raise(MPI_ERR_VALUE_TOO_LARGE, "the datatype's size or extent does not fit in 64 bits");
  }
  return static_cast<MPI_Count>(value);
}

MPI_Count checked_sum(MPI_Count first, MPI_Count second) {
  return narrowed(static_cast<__int128>(first) + second);
}

// The dimension that comes at `position`, counting from the one that varies fastest.
std::size_t dimension_at(std::size_t position, std::size_t dimensions, int order) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) {
    raise(MPI_ERR_ARG, "the order is {}, not MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
  }
  return order == MPI_ORDER_C ? dimensions - 1 - position : position;
}

MPI_Count block_length(const Distribution& dimension) {
  const MPI_Count even_share = (dimension.size + dimension.processes - 1) / dimension.processes;
  const bool preset = dimension.block == MPI_DISTRIBUTE_DFLT_DARG;
  if (dimension.kind == MPI_DISTRIBUTE_NONE) {
    if (dimension.processes == 1) return dimension.size;
    raise(MPI_ERR_ARG, "a dimension with MPI_DISTRIBUTE_NONE has {} processes",
          dimension.processes);
  }
  if (dimension.block <= 0) raise(MPI_ERR_ARG, "the block length is {}", dimension.block);
  if (dimension.kind == MPI_DISTRIBUTE_CYCLIC) return preset ? 1 : dimension.block;
  if (dimension.kind != MPI_DISTRIBUTE_BLOCK) {
    raise(MPI_ERR_ARG, "{} is not a distribution", dimension.kind);
  }
  if (!preset && dimension.block < even_share) {
    raise(MPI_ERR_ARG, "{} blocks of {} do not cover {} elements", dimension.processes,
          dimension.block, dimension.size);
  }
  return preset ? even_share : dimension.block;
}

// Every distribution is a cyclic one; a block distribution just ends after the first round.
Ref<Datatype> share_of(const Distribution& dimension, int coordinate, Datatype& element) {
  const MPI_Count block = std::max<MPI_Count>(block_length(dimension), 1);
  const MPI_Count first = coordinate * block;
  const MPI_Count round = block * dimension.processes;
  const MPI_Count left = std::max<MPI_Count>(dimension.size - first, 0);
  const MPI_Count whole = (left + round - block) / round;
  const MPI_Count rest = std::max<MPI_Count>(left - whole * round, 0);
  const auto bytes = [&](MPI_Count count) { return checked_product(count, element.extent); };
  return TypeBuilder()
      .add(element, block, bytes(first), whole, bytes(round))
      .add(element, rest, bytes(first + whole * round))
      .finish_resized(0, bytes(dimension.size));
}

}  // namespace

MPI_Count checked_product(MPI_Count first, MPI_Count second) {
  return narrowed(static_cast<__int128>(first) * second);
}

void TypeBuilder::Bounds::include(MPI_Aint low, MPI_Aint high) {
  lower = empty ? low : std::min(lower, low);
  upper = empty ? high : std::max(upper, high);
  empty = false;
}

MPI_Aint TypeBuilder::Bounds::length() const {
  return narrowed(static_cast<__int128>(upper) - lower);
}

TypeBuilder& TypeBuilder::add(Datatype& part, MPI_Count length, MPI_Aint offset, MPI_Count count,
                              MPI_Aint stride) {
  const MPI_Count copies = checked_product(non_negative(count, "count", MPI_ERR_COUNT),
                                           non_negative(length, "block length"));
  type_->depth = std::max(type_->depth, part.depth + 1);
  if (type_->depth > deepest_nesting)
    raise(MPI_ERR_TYPE, "datatypes cannot be nested more than {} deep", deepest_nesting);
  if (copies == 0) return *this;

  // The elements that lie lowest and highest; extents and strides may be negative.
  __int128 lowest = offset;
  __int128 highest = offset;
  for (const MPI_Aint reach :
       {checked_product(length - 1, part.extent), checked_product(count - 1, stride)}) {
    (reach < 0 ? lowest : highest) += reach;
  }
  const auto widen = [&](Bounds& bounds, MPI_Aint lower_bound, MPI_Aint extent) {
    bounds.include(narrowed(lowest + lower_bound), narrowed(highest + lower_bound + extent));
  };
  if (part.resized) widen(marked_, part.lower_bound, part.extent);
  if (part.size == 0) return *this;
  widen(natural_, part.lower_bound, part.extent);
  widen(data_, part.true_lower_bound, part.true_extent);

  Datatype& type = *type_;
  type.primitive = type.size == 0 || type.primitive == part.primitive ? part.primitive : nullptr;
  type.size = checked_sum(type.size, checked_product(copies, part.size));
  type.external_size = checked_sum(type.external_size, checked_product(copies, part.external_size));
  type.elements += copies * part.elements;
  type.alignment = std::max(type.alignment, part.alignment);
  if (type.signature.empty() || type.signature.back().type.get() != &part) {
    type.signature.push_back({&part, 0});
  }
  type.signature.back().copies += copies;
  runs_.push_back(part.one.repeated(length, part.extent).repeated(count, stride).shifted(offset));
  return *this;
}

Ref<Datatype> TypeBuilder::finish() {
  Datatype& type = *type_;
  type.resized = !marked_.empty;
  const Bounds& bounds = type.resized ? marked_ : natural_;
  type.lower_bound = bounds.lower;
  type.extent = bounds.length();
  type.true_lower_bound = data_.lower;
  type.true_extent = data_.length();
  type.one = Run::joined(std::move(runs_));
  type.many = type.one.repeated(2, type.extent);
  type.dense = type.many.is_contiguous();
  return type_;
}

Ref<Datatype> TypeBuilder::finish_as_struct() {
  const MPI_Aint excess = natural_.length() % type_->alignment;
  if (excess != 0) natural_.upper = checked_sum(natural_.upper, type_->alignment - excess);
  return finish();
}

Ref<Datatype> TypeBuilder::finish_resized(MPI_Aint lower_bound, MPI_Aint extent) {
  marked_ = {false, lower_bound, checked_sum(lower_bound, extent)};
  return finish();
}

Ref<Datatype> make_subarray(std::span<const MPI_Count> sizes, std::span<const MPI_Count> lengths,
                            std::span<const MPI_Count> starts, int order, Datatype& element) {
  if (sizes.empty()) raise(MPI_ERR_DIMS, "a subarray needs at least one dimension");
  Ref<Datatype> type = &element;
  for (std::size_t position = 0; position < sizes.size(); ++position) {
    const std::size_t at = dimension_at(position, sizes.size(), order);
    if (lengths[at] < 0 || starts[at] < 0 || sizes[at] < lengths[at] ||
        starts[at] > sizes[at] - lengths[at]) {
      raise(MPI_ERR_ARG, "{} elements from {} on do not lie within the {} of dimension {}",
            lengths[at], starts[at], sizes[at], at);
    }
    type = TypeBuilder()
               .add(*type, lengths[at], checked_product(starts[at], type->extent))
               .finish_resized(0, checked_product(sizes[at], type->extent));
  }
  return type;
}

Ref<Datatype> make_distributed_array(int size, int rank, std::span<const Distribution> dimensions,
                                     int order, Datatype& element) {
  if (dimensions.empty()) raise(MPI_ERR_DIMS, "an array needs at least one dimension");
  if (rank < 0 || rank >= size) raise(MPI_ERR_RANK, "rank {} is not one of {}", rank, size);
  std::vector<int> coordinates(dimensions.size());
  MPI_Count processes = 1;
  for (std::size_t at = dimensions.size(); at-- != 0;) {  // the grid is in C order either way
    const int length = dimensions[at].processes;
    non_negative(dimensions[at].size, "array's size");
    if (length <= 0) raise(MPI_ERR_ARG, "dimension {} has {} processes", at, length);
    coordinates[at] = static_cast<int>(rank / processes % length);
    processes = checked_product(processes, length);
  }
  if (processes != size) raise(MPI_ERR_ARG, "the grid has {} processes, not {}", processes, size);
  Ref<Datatype> type = &element;
  for (std::size_t position = 0; position < dimensions.size(); ++position) {
    const std::size_t at = dimension_at(position, dimensions.size(), order);
    type = share_of(dimensions[at], coordinates[at], *type);
  }
  return type;
}

Datatype& fortran_kind(int combiner, int precision, int range) {
  struct FortranKind {
    int combiner;
    int precision;  // decimal digits
    int range;      // largest decimal exponent
    MPI_Datatype type;
  };
  const FortranKind kinds[] = {
      {MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1},
      {MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2},
      {MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4},
      {MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8},
      {MPI_COMBINER_F90_INTEGER, 0, 38, MPI_INTEGER16},
      {MPI_COMBINER_F90_REAL, 6, 37, MPI_REAL4},
      {MPI_COMBINER_F90_REAL, 15, 307, MPI_REAL8},
      {MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16},
      {MPI_COMBINER_F90_COMPLEX, 6, 37, MPI_COMPLEX8},
      {MPI_COMBINER_F90_COMPLEX, 15, 307, MPI_COMPLEX16},
      {MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32},
  };
  struct MadeKinds : std::vector<Ref<Datatype>> {};
  auto& made = immortal<MadeKinds>();
  std::vector<int> arguments{range};
  if (combiner != MPI_COMBINER_F90_INTEGER) arguments = {precision, range};
  for (const auto& type : made) {
    if (type->recipe.combiner == combiner && type->recipe.integers == arguments) return *type;
  }
  for (const FortranKind& kind : kinds) {
    if (kind.combiner != combiner || kind.precision < precision || kind.range < range) continue;
    Datatype& type = *made.emplace_back(TypeBuilder().add(datatype(kind.type), 1).finish());
    type.committed = true;
    type.recipe = {combiner, arguments};
    return type;
  }
  raise(MPI_ERR_ARG, "no Fortran type has precision {} and range {}", precision, range);
}

}  // namespace roster::mpi
