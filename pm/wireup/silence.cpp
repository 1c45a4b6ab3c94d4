// Why a program's ranks never spoke to us, judged by the libraries that its ELF file names.
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "pm/wireup/wireup.hpp"

namespace roster::wireup {
namespace {

// As many of `count` items as the file has at `offset`, within reason.
template <typename Item>
std::vector<Item> read_items(const Descriptor& file, std::size_t offset, std::size_t count) {
  std::vector<Item> items(std::min<std::size_t>(count, 4096));
  const ssize_t bytes =
      ::pread(file.get(), items.data(), items.size() * sizeof(Item), static_cast<off_t>(offset));
  items.resize(std::max<ssize_t>(bytes, 0) / sizeof(Item));
  return items;
}

std::vector<std::string> needed_libraries(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto header = read_items<ElfW(Ehdr)>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return {};
  const auto segments = read_items<ElfW(Phdr)>(file, header[0].e_phoff, header[0].e_phnum);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return {};
  const auto entries =
      read_items<ElfW(Dyn)>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(ElfW(Dyn)));
  const auto table = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (table == entries.end()) return {};
  const auto holder = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && table->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return {};

  const std::size_t strings = table->d_un.d_ptr - holder->p_vaddr + holder->p_offset;
  std::vector<std::string> libraries;
  for (const ElfW(Dyn) & entry : entries) {
    if (entry.d_tag != DT_NEEDED) continue;
    const auto text = read_items<char>(file, strings + entry.d_un.d_val, 256);
    libraries.emplace_back(text.begin(), std::ranges::find(text, '\0'));
  }
  return libraries;
}

// Not libmpir, libmpiP and the like, which only sound so.
bool is_mpi_library(std::string_view name) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"libmpi.", "libmpi_", "libmpich", "libmpifort",
                                              "libmpicxx", "libmpigf"},
      [&](std::string_view beginning) { return name.starts_with(beginning); });
}

}  // namespace

std::optional<std::string> explain_silence(const std::string& program_path) {
  const std::vector<std::string> libraries = needed_libraries(program_path);
  const auto library = std::ranges::find_if(libraries, is_mpi_library);
  if (library == libraries.end()) return std::nullopt;
  return fmt::format(
      "{} is linked to {}, but none of its ranks contacted mpirun. Unless it ended before "
      "MPI_Init, "
      "each ran alone as rank 0 of 1: most likely that library was built only for another "
      "launcher, "
      "such as srun, or the PMI_ and PMIX_ variables were cleared",
      program_path, *library);
}

}  // namespace roster::wireup
