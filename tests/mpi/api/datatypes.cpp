// Datatypes, against a model that lists where every value lies.
#include <array>
#include <numeric>
#include <random>
#include <string>

#include "tests/mpi/api/forms.hpp"

namespace suite {
namespace {

// A type of bytes, with no alignment to pad for.
struct TypeModel {
  MPI_Datatype handle = MPI_BYTE;
  std::vector<MPI_Aint> places{0};
  MPI_Aint lower = 0;
  MPI_Aint upper = 1;

  MPI_Aint extent() const { return upper - lower; }
  void add(const TypeModel& part, int copies, MPI_Aint offset) {
    for (int copy = 0; copy < copies; ++copy, offset += part.extent()) {
      lower = places.empty() ? offset + part.lower : std::min(lower, offset + part.lower);
      upper = places.empty() ? offset + part.upper : std::max(upper, offset + part.upper);
      for (const MPI_Aint place : part.places) places.push_back(offset + place);
    }
  }
};

TypeModel random_type(std::minstd_rand& random, int depth) {
  if (depth == 0) return {};
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() / 3 % most); };
  TypeModel part = random_type(random, depth - 1);
  TypeModel type{.places{}};
  const int count = up_to(depth == 1 ? 4 : 11);
  const int longest = depth == 1 ? 1 << up_to(8) : 3;
  const int length = up_to(2) == 1 ? longest : up_to(longest);
  std::vector<int> lengths;
  std::vector<int> offsets;
  std::vector<MPI_Aint> bytes;
  const int kind = up_to(6);
  const int stride = (length + up_to(3) - 1) * (up_to(3) == 1 ? -1 : 1);
  for (int block = 0, next = -2; block < count; ++block) {
    lengths.push_back(kind <= 3 ? length : up_to(longest));
    offsets.push_back(kind <= 2 ? block * stride : next);
    bytes.push_back(offsets.back() * part.extent());
    next += lengths.back() + up_to(3) - 1;
    type.add(part, lengths.back(), bytes.back());
  }
  const std::vector parts(count, part.handle);
  MPI_Datatype* const made = &type.handle;
  if (kind == 1) MPI_Type_vector(count, length, stride, part.handle, made);
  if (kind == 2)
    MPI_Type_create_hvector_c(count, length, stride * part.extent(), part.handle, made);
  if (kind == 3) MPI_Type_create_indexed_block(count, length, offsets.data(), part.handle, made);
  if (kind == 4) MPI_Type_indexed(count, lengths.data(), offsets.data(), part.handle, made);
  if (kind == 5) MPI_Type_create_hindexed(count, lengths.data(), bytes.data(), part.handle, made);
  if (kind == 6) MPI_Type_create_struct(count, lengths.data(), bytes.data(), parts.data(), made);
  if (depth > 1) MPI_Type_free(&part.handle);
  if (up_to(3) == 1) {
    MPI_Datatype tight = type.handle;
    type.lower -= up_to(3);
    type.upper += up_to(9);
    MPI_Type_create_resized(tight, type.lower, type.extent(), made);
    MPI_Type_free(&tight);
  }
  return type;
}

// The integers that a type picks from 0, 1, 2...; frees the type.
std::vector<int> picked_by(MPI_Datatype type) {
  std::vector<int> all(1000);
  std::iota(all.begin(), all.end(), 0);
  int bytes = 0;
  MPI_Type_commit(&type);
  MPI_Type_size(type, &bytes);
  std::vector<int> picked(bytes / sizeof(int));
  MPI_Allgather(all.data(), 1, type, picked.data(), bytes, MPI_BYTE, MPI_COMM_SELF);
  MPI_Type_free(&type);
  return picked;
}

std::array<MPI_Aint, 2> bounds_of(MPI_Datatype type) {
  std::array<MPI_Aint, 2> bounds{};
  MPI_Type_get_extent(type, &bounds[0], &bounds[1]);
  return bounds;
}

template <typename Value>
void check_external(MPI_Datatype type, Value value, const Bytes& expected) {
  Bytes packed(expected.size());
  MPI_Aint position = 0;
  MPI_Pack_external("external32", &value, 1, type, packed.data(), std::ssize(packed), &position);
  EXPECT(packed == expected && position == std::ssize(packed));
  Value unpacked{};
  position = 0;
  MPI_Unpack_external("external32", packed.data(), std::ssize(packed), &position, &unpacked, 1,
                      type);
  EXPECT(unpacked == value);
}

}  // namespace

// Broadcasts cut the data at places that have nothing to do with its layout.
CONFORMANCE_CASE(random_datatypes_match_the_model) {
  std::minstd_rand random(7);
  for (int turn = 0; turn < 150; ++turn) {
    TypeModel type = random_type(random, 1 + turn % 3);
    MPI_Type_commit(&type.handle);
    EXPECT(bounds_of(type.handle) == (std::array{type.lower, type.extent()}));
    const int count =
        turn % 10 == 0 ? 1 + 150000 / static_cast<int>(type.places.size()) : 1 + turn % 7;
    TypeModel all{.places{}};
    all.add(type, count, -type.lower);
    const Bytes source = pattern(all.upper, turn);
    Bytes expected_packed;
    Bytes expected(source.size());
    for (const MPI_Aint place : all.places)
      expected_packed.push_back(expected[place] = source[place]);

    Bytes packed(all.places.size());
    Bytes unpacked(source.size());
    const auto length = static_cast<int>(packed.size());
    const auto origin = [&](const Bytes& memory) {
      return reinterpret_cast<void*>(reinterpret_cast<MPI_Aint>(memory.data()) - type.lower);
    };
    int written = 0;
    int read = 0;
    MPI_Pack(origin(source), count, type.handle, packed.data(), length, &written, comm);
    MPI_Unpack(packed.data(), length, &read, origin(unpacked), count, type.handle, comm);
    EXPECT(packed == expected_packed && unpacked == expected && written == length &&
           read == length);

    if (rank != turn % size) std::ranges::fill(unpacked, 0);
    MPI_Bcast(origin(unpacked), count, type.handle, turn % size, comm);
    EXPECT(unpacked == expected);
    MPI_Type_free(&type.handle);
  }
}

CONFORMANCE_CASE(subarrays_and_distributed_arrays) {
  const int shape[] = {4, 5};
  const int lengths[] = {2, 3};
  const int starts[] = {1, 2};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(2, shape, lengths, starts, MPI_ORDER_C, MPI_INT, &type);
  EXPECT(bounds_of(type) == (std::array<MPI_Aint, 2>{0, 80}));
  EXPECT(picked_by(type) == std::vector({7, 8, 9, 12, 13, 14}));
  MPI_Type_create_subarray(2, shape, lengths, starts, MPI_ORDER_FORTRAN, MPI_INT, &type);
  EXPECT(picked_by(type) == std::vector({9, 10, 13, 14, 17, 18}));

  const int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  const int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
  const int grid[] = {3, 2};
  const std::vector<int> shares[] = {{0, 1, 4, 5, 6, 9}, {2, 3, 7, 8}, {10, 11, 14, 15, 16, 19},
                                     {12, 13, 17, 18},   {},           {}};
  for (int owner = 0; owner < 6; ++owner) {
    MPI_Type_create_darray(6, owner, 2, shape, kinds, blocks, grid, MPI_ORDER_C, MPI_INT, &type);
    EXPECT(picked_by(type) == shares[owner]);
  }
}

CONFORMANCE_CASE(structs_pad_and_count_their_values) {
  const int lengths[] = {1, 3};
  const MPI_Aint offsets[] = {0, 8};
  const MPI_Datatype parts[] = {MPI_DOUBLE, MPI_CHAR};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths, offsets, parts, &type);
  EXPECT(bounds_of(type) == (std::array<MPI_Aint, 2>{0, 16}));
  for (const auto& [bytes, values] : {std::pair{22, 8}, {20, 6}, {13, int{MPI_UNDEFINED}}}) {
    MPI_Status status{};
    int count = 0;
    MPI_Status_set_elements(&status, MPI_BYTE, bytes);
    MPI_Get_elements(&status, type, &count);
    EXPECT(count == values);
  }
  MPI_Type_free(&type);
}

CONFORMANCE_CASE(contents_return_the_arguments) {
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Datatype outer = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(2, 3, 40, MPI_INT, &inner);
  MPI_Type_vector_c(MPI_Count{1} << 33, 1, 2, inner, &outer);
  MPI_Type_free(&inner);

  std::array<MPI_Count, 4> numbers{};
  int combiner = 0;
  MPI_Type_get_envelope_c(outer, &numbers[0], &numbers[1], &numbers[2], &numbers[3], &combiner);
  EXPECT(combiner == MPI_COMBINER_VECTOR && numbers == (std::array<MPI_Count, 4>{0, 0, 3, 1}));
  MPI_Type_get_contents_c(outer, 0, 0, 3, 1, nullptr, nullptr, numbers.data(), &inner);
  EXPECT(numbers[0] == MPI_Count{1} << 33 && numbers[1] == 1 && numbers[2] == 2);
  int small_size = 0;
  MPI_Type_size(outer, &small_size);
  MPI_Type_size_c(outer, numbers.data());
  EXPECT(small_size == MPI_UNDEFINED && numbers[0] == MPI_Count{24} << 33);
  MPI_Type_free(&outer);

  int integers[2];
  MPI_Aint stride = 0;
  MPI_Type_get_contents(inner, 2, 1, 1, integers, &stride, &outer);
  EXPECT(integers[0] == 2 && integers[1] == 3 && stride == 40 && outer == MPI_INT);
  MPI_Type_free(&inner);
}

CONFORMANCE_CASE(external32_is_big_endian) {
  check_external<short>(MPI_SHORT, 0x102, {1, 2});
  check_external<long>(MPI_LONG, -2, {255, 255, 255, 254});
  check_external<unsigned long>(MPI_UNSIGNED_LONG, 0xfffffffe, {255, 255, 255, 254});
  check_external<double>(MPI_DOUBLE, 1.5, {0x3f, 0xf8, 0, 0, 0, 0, 0, 0});
  check_external<long double>(MPI_LONG_DOUBLE, -1.5L,
                              {0xbf, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  check_external(MPI_C_FLOAT_COMPLEX, std::array{1.0F, 2.0F}, {0x3f, 0x80, 0, 0, 0x40, 0, 0, 0});
  check_external(MPI_SHORT_INT, std::pair<short, int>{1, 2}, {0, 1, 0, 0, 0, 2});
}

// The root sends one megabyte over and over, so that only the receiver needs the memory.
CONFORMANCE_CASE(huge_broadcast) {
  constexpr MPI_Count block = 1 << 20;
  constexpr MPI_Count blocks = 2049;
  const Bytes sample = pattern(block, 1);
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(comm, rank < 2 ? 0 : MPI_UNDEFINED, rank, &pair);
  within(pair, [&] {
    MPI_Datatype repeated = MPI_DATATYPE_NULL;
    MPI_Type_create_hvector_c(blocks, block, 0, MPI_BYTE, &repeated);
    MPI_Type_commit(&repeated);
    Bytes data = rank == 0 ? sample : Bytes(blocks * block);
    MPI_Bcast_c(data.data(), rank == 0 ? 1 : blocks * block, rank == 0 ? repeated : MPI_BYTE, 0,
                comm);
    for (auto at = data.begin(); at != data.end(); at += block)
      EXPECT(std::equal(sample.begin(), sample.end(), at));
    MPI_Type_free(&repeated);
  });
}

}  // namespace suite
