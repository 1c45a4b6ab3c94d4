// NAME_conformance [PATTERN]: runs the cases that match, and prints the name of each that passes.
#include <fnmatch.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tests/mpi/suite.hpp"

namespace suite {
namespace {

auto& all_cases() {
  static std::vector<std::pair<const char*, void (*)()>> cases;
  return cases;
}

}  // namespace

bool add_case(const char* name, void (*body)()) {
  all_cases().emplace_back(name, body);
  return true;
}

void fail(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: rank %d: not true: %s\n", file, line, rank, condition);
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

Bytes pattern(std::size_t length, int seed) {
  Bytes bytes((length + 7) / 8 * 8);
  for (std::size_t offset = 0; offset < length; offset += 8) {
    const std::uint64_t word = (offset + 1 + (std::uint64_t(seed) << 32)) * 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = word ^ word >> 32;
    std::memcpy(&bytes[offset], &mixed, sizeof mixed);
  }
  bytes.resize(length);
  return bytes;
}

int count_of(const MPI_Status& status, MPI_Datatype type) {
  int count = -1;
  MPI_Get_count(&status, type, &count);
  return count;
}

int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

}  // namespace suite

int main(int argc, char** argv) {
  using namespace suite;
  const char* const wanted = argc > 1 ? argv[1] : "*";
  // The others run with no lock, as most programs do.
  const bool is_threaded = fnmatch(wanted, "threads_", 0) == 0 && argc > 1;
  int granted = 0;
  MPI_Init_thread(&argc, &argv, is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &granted);
  for (const auto& [name, body] : all_cases()) {
    if (fnmatch(wanted, name, FNM_EXTMATCH) != 0 ||
        (fnmatch("threads_*", name, 0) == 0) != is_threaded) {
      continue;
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    EXPECT(size >= 3);
    body();
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    if (rank == 0) std::printf("passed %s\n", name);
  }
  MPI_Finalize();
}
