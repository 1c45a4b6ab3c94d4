// Copying between a layout and its packed form.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "mpi/datatype/buffer.hpp"

namespace roster::mpi {
namespace {

using Stage = std::array<std::byte, 16384>;  // stays in the first-level cache

// Any length from Size to twice that, as two moves that may overlap.
template <std::size_t Size>
[[gnu::always_inline]] inline void move_ends(std::byte* to, const std::byte* from,
                                             std::size_t length) {
  std::memcpy(to, from, Size);
  std::memcpy(to + length - Size, from + length - Size, Size);
}

// A call of memcpy costs several times a short copy.
[[gnu::always_inline]] inline void move_piece(std::byte* to, const std::byte* from,
                                              std::size_t length) {
  if (length - 8 <= 8) return move_ends<8>(to, from, length);
  if (length - 4 <= 4) return move_ends<4>(to, from, length);
  if (length - 16 <= 16) return move_ends<16>(to, from, length);
  transport::copy_bytes(to, from, length);
}

struct StridedCopy {
  std::byte* to;
  std::ptrdiff_t to_stride;
  const std::byte* from;
  std::ptrdiff_t from_stride;
  std::size_t length;
  std::size_t count;
};

template <std::size_t Size>
void move_exact_blocks(StridedCopy blocks) {
  auto [to, to_stride, from, from_stride, length, count] = blocks;
  if constexpr (Size == 4 || Size == 8) {
    // Processors load more often than they store, so values are gathered into wide stores.
    using Word = std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>;
    using Wide [[gnu::vector_size(16)]] = Word;
    constexpr std::size_t words = sizeof(Wide) / Size;
    std::size_t groups = to_stride == Size ? count / words : 0;
    count -= groups * words;
#pragma GCC unroll 4
    for (; groups != 0; --groups, to += sizeof(Wide)) {
      Wide wide{};
#pragma GCC unroll 4
      for (std::size_t index = 0; index < words; ++index, from += from_stride) {
        Word word = 0;
        std::memcpy(&word, from, Size);
        wide[index] = word;
      }
      std::memcpy(to, &wide, sizeof wide);
    }
  }
#pragma GCC unroll 4
  for (; count != 0; --count, to += to_stride, from += from_stride) std::memcpy(to, from, Size);
}

template <std::size_t Size>
void move_short_blocks(StridedCopy blocks) {
  auto [to, to_stride, from, from_stride, length, count] = blocks;
  if (length == Size) return move_exact_blocks<Size>(blocks);
  for (; count != 0; --count, to += to_stride, from += from_stride) {
    move_ends<Size>(to, from, length);
  }
}

void move_blocks(StridedCopy blocks) {
  if (blocks.length < 2) return move_exact_blocks<1>(blocks);
  if (blocks.length < 4) return move_short_blocks<2>(blocks);
  if (blocks.length < 8) return move_short_blocks<4>(blocks);
  if (blocks.length < 16) return move_short_blocks<8>(blocks);
  if (blocks.length < 32) return move_short_blocks<16>(blocks);
  if (blocks.length < 64) return move_short_blocks<32>(blocks);
  if (blocks.length < 128) return move_short_blocks<64>(blocks);
  auto [to, to_stride, from, from_stride, length, count] = blocks;
  for (; count != 0; --count, to += to_stride, from += from_stride)
    transport::copy_bytes(to, from, length);
}

// Walks a layout. `packed` moves on as it goes.
template <bool Packing>
struct Packer {
  std::byte* packed;

  void piece(std::byte* memory, std::size_t length) {
    move_piece(Packing ? packed : memory, Packing ? memory : packed, length);
    packed += length;
  }

  static void blocks(std::byte* memory, std::ptrdiff_t stride, std::byte* tight,
                     std::ptrdiff_t tight_stride, std::size_t length, std::size_t count) {
    move_blocks(Packing ? StridedCopy{tight, tight_stride, memory, stride, length, count}
                        : StridedCopy{memory, stride, tight, tight_stride, length, count});
  }

  void walk(const Layout& layout, std::byte* base, std::size_t skip, std::size_t bytes) {
    const std::size_t* const ends = layout.ends.data();
    const std::ptrdiff_t* const offsets = layout.offsets.data();
    const bool flat = layout.runs.empty();
    std::size_t index = layout.piece_at(skip);
    std::size_t within = skip - layout.start_of(index);
    for (const std::size_t stop = skip + bytes; skip != stop; ++index, within = 0) {
      const std::size_t length = std::min(ends[index], stop) - skip;
      if (flat) {
        piece(displaced(base, offsets[index] + within), length);
      } else {
        walk(layout.runs[index], base, within, length);
      }
      skip += length;
    }
  }

  // An array of small structs goes field by field, so that each loop has one fixed length.
  void by_fields(const Run& run, std::byte* memory, std::size_t count) {
    constexpr std::size_t tile = 64;  // structs, few enough to stay in the first-level cache
    const Layout& fields = *run.inner;
    for (std::size_t done = 0; done < count; done += tile) {
      const std::size_t structs = std::min(tile, count - done);
      for (std::size_t field = 0, start = 0; start != run.length; start = fields.ends[field++]) {
        blocks(displaced(memory, done * run.stride + fields.offsets[field]), run.stride,
               packed + start, run.length, fields.ends[field] - start, structs);
      }
      packed += structs * run.length;
    }
  }

  void within_block(const Run& run, std::byte* memory, std::size_t skip, std::size_t bytes) {
    if (run.inner) return walk(*run.inner, memory, skip, bytes);
    piece(memory + skip, bytes);
  }

  void walk(const Run& run, std::byte* base, std::size_t skip, std::size_t bytes) {
    constexpr std::size_t small_struct = 256;
    std::byte* memory = displaced(base, run.offset);
    if (run.stride == 0 && skip + bytes <= run.length) {
      return within_block(run, memory, skip, bytes);
    }
    if (skip != 0) {
      memory = displaced(memory, skip / run.length * run.stride);
      skip %= run.length;
    }
    if (skip != 0) {
      const std::size_t head = std::min(bytes, run.length - skip);
      within_block(run, memory, skip, head);
      memory = displaced(memory, run.stride);
      bytes -= head;
    }
    const std::size_t whole = bytes / run.length;
    if (!run.inner) {
      blocks(memory, run.stride, packed, run.length, run.length, whole);
      packed += whole * run.length;
    } else if (run.inner->runs.empty() && run.length <= small_struct && whole >= 4) {
      by_fields(run, memory, whole);
    } else {
      for (std::size_t block = 0; block < whole; ++block) {
        walk(*run.inner, displaced(memory, block * run.stride), 0, run.length);
      }
    }
    if (const std::size_t tail = bytes - whole * run.length; tail != 0) {
      within_block(run, displaced(memory, whole * run.stride), 0, tail);
    }
  }
};

}  // namespace

void Run::pack(const std::byte* base, std::size_t skip, std::byte* to, std::size_t bytes) const {
  if (bytes != 0) Packer<true>{to}.walk(*this, displaced(base, 0), skip, bytes);
}

void Buffer::pack_in_stages(std::size_t offset, std::byte* to, std::size_t size) const {
  if (size <= 128) return layout->many.pack(data, offset, to, size);
  alignas(64) Stage stage;
  for (std::size_t done = 0; done < size; done += stage.size()) {
    const std::size_t staged = std::min(stage.size(), size - done);
    layout->many.pack(data, offset + done, stage.data(), staged);
    transport::copy_bytes(to + done, stage.data(), staged);
  }
}

void Run::unpack(std::byte* base, std::size_t skip, const std::byte* from,
                 std::size_t bytes) const {
  if (bytes != 0) Packer<false>{displaced(from, 0)}.walk(*this, base, skip, bytes);
}

void copy(const Buffer& to, const Buffer& from) {
  const std::size_t bytes = std::min(to.bytes, from.bytes);
  if (to.data == from.data && to.layout == from.layout) return;
  if (from.is_contiguous()) return to.unpack(0, from.data, bytes);
  if (to.is_contiguous()) return from.pack(0, to.data, bytes);
  alignas(64) Stage stage;
  for (std::size_t done = 0; done < bytes; done += stage.size()) {
    const std::size_t size = std::min(stage.size(), bytes - done);
    from.layout->many.pack(from.data, done, stage.data(), size);
    to.unpack(done, stage.data(), size);
  }
}

void check_unusual_buffer(const void* address, Count count, const Datatype& type) {
  non_negative(count, "count", err::count);
  if (!type.committed) raise(err::type, "the datatype is not committed: call MPI_Type_commit");
  Count size = 0;
  if (__builtin_mul_overflow(count, type.size, &size)) {
    raise(err::count, "{} elements of {} bytes are more than memory holds", count, type.size);
  }
  if (size == 0) return;
  if (address == in_place_address)
    raise(err::buffer, "MPI_IN_PLACE is not allowed for this buffer");
  if (type.true_lower_bound == 0) {
    raise(err::buffer, "the buffer is null, but the count is {}", count);
  }
}

}  // namespace roster::mpi
