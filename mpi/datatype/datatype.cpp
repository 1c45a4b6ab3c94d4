#include "mpi/datatype/datatype.hpp"

#include <algorithm>

#include "mpi/datatype/construct.hpp"
#include "mpi/datatype/primitive.hpp"

namespace roster::mpi {
namespace {

// Walks the signature until `amount` of one measure is used up, and returns how much of another
// that was; MPI_UNDEFINED if it ends within a value.
MPI_Count convert_measure(const Datatype& type, MPI_Count amount, MPI_Count Datatype::*from,
                          MPI_Count Datatype::*to) {
  if (type.size == 0) return amount == 0 ? 0 : MPI_UNDEFINED;
  MPI_Count result = amount / type.*from * type.*to;
  amount %= type.*from;
  if (amount == 0) return result;
  for (const auto& [part, copies] : type.signature) {
    if (amount <= copies * (*part).*from) {
      const MPI_Count rest = convert_measure(*part, amount, from, to);
      return rest == MPI_UNDEFINED ? rest : result + rest;
    }
    amount -= copies * (*part).*from;
    result += copies * (*part).*to;
  }
  return MPI_UNDEFINED;
}

Ref<Datatype> make_scalar(const Primitive& primitive) {
  auto type = make<Datatype>();
  type->size = type->extent = type->true_extent = primitive.size;
  type->alignment = primitive.scalar_size();
  type->elements = 1;
  type->external_size = primitive.external_size;
  type->one.length = primitive.size;
  return type;
}

Ref<Datatype> make_pair(Datatype& value, Datatype& index) {
  return TypeBuilder()
      .add(value, 1)
      .add(index, 1, std::max(value.extent, index.alignment))
      .finish_as_struct();
}

}  // namespace

Ref<Datatype> Datatype::make_predefined(MPI_Datatype handle) {
  const Primitive* const primitive = find_primitive(handle);
  if (primitive == nullptr) return {};
  auto type = primitive->family == Family::pair
                  ? make_pair(datatype(primitive->value), datatype(primitive->index))
                  : make_scalar(*primitive);
  type->primitive = primitive;
  type->name = primitive->name;
  type->committed = true;
  return type;
}

MPI_Count Datatype::elements_in(MPI_Count bytes) const {
  return convert_measure(*this, bytes, &Datatype::size, &Datatype::elements);
}

MPI_Count Datatype::bytes_of_elements(MPI_Count count) const {
  return convert_measure(*this, count, &Datatype::elements, &Datatype::size);
}

}  // namespace roster::mpi
