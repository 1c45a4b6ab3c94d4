// The frame of the conformance cases. Every rank runs every case, on a communicator
// of the case's own whose ranks run the other way from the world's. Needs three ranks or more.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#define EXPECT(condition) ((condition) ? void() : suite::fail(#condition, __FILE__, __LINE__))

#define CONFORMANCE_CASE(name)                                       \
  static void name();                                                \
  static const bool name##_is_listed = suite::add_case(#name, name); \
  static void name()

namespace suite {

inline MPI_Comm comm = MPI_COMM_NULL;
inline int rank = 0;
inline int size = 0;

inline int next_rank() { return (rank + 1) % size; }
inline int previous_rank() { return (rank + size - 1) % size; }

bool add_case(const char* name, void (*body)());
[[noreturn]] void fail(const char* condition, const char* file, int line);

using Bytes = std::vector<std::uint8_t>;

// On either side of each limit between protocols, slots, cells and packets.
inline constexpr int sizes[] = {0,    1,     32,    33,     1000,   8192,
                                8193, 40001, 65536, 131072, 131073, 1200007};

// No two seeds, and no two offsets within reach of a ring, give the same bytes.
Bytes pattern(std::size_t length, int seed);

int count_of(const MPI_Status& status, MPI_Datatype type = MPI_BYTE);
int class_of(int code);
bool was_cancelled(const MPI_Status& status);

}  // namespace suite
