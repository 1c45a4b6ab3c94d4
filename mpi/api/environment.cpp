// Starting and ending MPI, and what a program can ask about the library and the machine.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "base/text.hpp"
#include "base/wait_board.hpp"
#include "mpi/api/arguments.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/comm/info.hpp"
#include "mpi/runtime/job.hpp"
#include "mpi/runtime/lifecycle.hpp"

namespace roster::mpi {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;

// Counting from here keeps a double's full precision.
const std::int64_t load_time_ns = monotonic_ns();

std::size_t wanted_alignment(MPI_Info handle) {
  const Info* const info = optional_info(handle);
  const std::string* const text = info ? info->find("mpi_minimum_memory_alignment") : nullptr;
  const std::size_t alignment = text ? to_number<std::size_t>(*text).value_or(0) : 0;
  return std::has_single_bit(alignment) ? alignment : 0;
}

// Huge pages make a large buffer cheaper to pin, for cross-memory attach and RDMA alike.
void* allocate_for_messages(std::size_t size, std::size_t alignment) {
  const bool is_huge = size >= 2 * huge_page_bytes;
  void* memory = nullptr;
  if (::posix_memalign(&memory, std::max(alignment, is_huge ? huge_page_bytes : 64),
                       std::max<std::size_t>(size, 1)) != 0) {
    raise(MPI_ERR_NO_MEM, "cannot allocate {} bytes", size);
  }
  if (is_huge) ::madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

}  // namespace
}  // namespace roster::mpi

using namespace roster::mpi;

int MPI_Init(int* /*argc*/, char*** /*argv*/) {
  return guarded_anytime(__func__, [] { initialize(MPI_THREAD_SINGLE); });
}

int MPI_Init_thread(int* /*argc*/, char*** /*argv*/, int level, int* provided) {
  return guarded_anytime(__func__, [&] {
    int& granted = required(provided, "thread level");
    if (level != MPI_THREAD_SINGLE && level != MPI_THREAD_FUNNELED &&
        level != MPI_THREAD_SERIALIZED && level != MPI_THREAD_MULTIPLE) {
      raise(MPI_ERR_ARG, "{} is not a thread level", level);
    }
    initialize(level);
    granted = job.thread_level;
  });
}

int MPI_Finalize() { return guarded(__func__, finalize); }

int MPI_Abort(MPI_Comm /*comm*/, int code) {
  const CallScope scope(__func__);
  abort_job(code, fmt::format("MPI_Abort was called with code {}", code));
}

// Any thread may call these two at any time, so they touch nothing but `phase`.
int MPI_Initialized(int* flag) {
  if (flag == nullptr) return guarded_anytime(__func__, [&] { required(flag, "flag"); });
  *flag = phase != Phase::before_init;
  return MPI_SUCCESS;
}

int MPI_Finalized(int* flag) {
  if (flag == nullptr) return guarded_anytime(__func__, [&] { required(flag, "flag"); });
  *flag = phase == Phase::finalized;
  return MPI_SUCCESS;
}

int MPI_Is_thread_main(int* flag) {
  return guarded(__func__, [&] { required(flag, "flag") = is_main_thread(); });
}

int MPI_Query_thread(int* provided) {
  return guarded(__func__, [&] { required(provided, "thread level") = job.thread_level; });
}

int MPI_Get_version(int* major, int* minor) {
  return guarded_anytime(__func__, [&] {
    required(major, "version") = MPI_VERSION;
    required(minor, "subversion") = MPI_SUBVERSION;
  });
}

int MPI_Abi_get_version(int* major, int* minor) {
  return guarded_anytime(__func__, [&] {
    required(major, "version") = MPI_ABI_VERSION;
    required(minor, "subversion") = MPI_ABI_SUBVERSION;
  });
}

int MPI_Abi_get_info(MPI_Info* info) {
  return guarded_anytime(__func__, [&] {
    const auto sizes = make<Info>();
    sizes->set("mpi_aint_size", std::to_string(sizeof(MPI_Aint)));
    sizes->set("mpi_count_size", std::to_string(sizeof(MPI_Count)));
    sizes->set("mpi_offset_size", std::to_string(sizeof(MPI_Offset)));
    MPI_Info& result = required(info, "info object");
    result = give_handle(*sizes);
  });
}

int MPI_Get_library_version(char* text, int* length) {
  return guarded_anytime(__func__, [&] {
    required(length, "length") = store_text("Roster " ROSTER_VERSION ", MPI 5.0 standard ABI", text,
                                            MPI_MAX_LIBRARY_VERSION_STRING);
  });
}

int MPI_Get_processor_name(char* text, int* length) {
  return guarded_anytime(__func__, [&] {
    required(length, "length") = store_text(kernel_host_name(), text, MPI_MAX_PROCESSOR_NAME);
  });
}

double MPI_Wtime() { return static_cast<double>(roster::monotonic_ns() - load_time_ns) * 1e-9; }

double MPI_Wtick() {
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC, &tick);
  return static_cast<double>(tick.tv_sec) + static_cast<double>(tick.tv_nsec) * 1e-9;
}

// Profiling tools give it a meaning; the library has none for it.
int MPI_Pcontrol(int /*level*/, ...) { return MPI_SUCCESS; }

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void* address) {
  return guarded(__func__, [&] {
    void*& result = required(static_cast<void**>(address), "address");
    result = allocate_for_messages(non_negative(size, "size"), wanted_alignment(info));
  });
}

int MPI_Free_mem(void* memory) {
  return guarded(__func__, [&] { std::free(memory); });
}
