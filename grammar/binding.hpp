// -bind-to, -map-by and -membind. These trees own their text, and outlive their Source.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/level.hpp"
#include "grammar/memory_policy.hpp"
#include "grammar/source.hpp"
#include "grammar/span.hpp"

namespace roster::grammar {

// `core:2`, `gpu`, `ib0`: so many things of one kind.
struct Objects {
  Level level = Level::machine;
  std::string device;  // if not empty, in place of `level`: "gpu", "gpu1", "pci:0000:3b:00.0"
  int count = 1;

  std::string type() const { return device.empty() ? std::string(name_of(level)) : device; }
  std::string text() const { return count == 1 ? type() : type() + ":" + std::to_string(count); }
  bool operator==(const Objects&) const = default;
};

struct CpuEntry {
  std::vector<Span> cpus;
  int end = 0;  // the number of positions that this entry and those before it cover

  bool operator==(const CpuEntry&) const = default;
};

struct BindTo {
  enum class Kind : std::uint8_t { none, objects, rr, user, rank };
  Kind kind = Kind::none;
  Objects objects;
  std::vector<CpuEntry> entries;  // of `user` and `rank`

  bool operator==(const BindTo&) const = default;
};

// The last three are Open MPI's `node`, `ppr:N:node` and `PE=N`.
struct MapBy {
  std::optional<Objects> objects;
  bool cyclic = false;
  int ranks_per_host = 0;
  int threads = 0;
};

struct Membind {
  MemoryPolicy policy = MemoryPolicy::none;
  std::vector<int> nodes;  // ascending; empty for those of the rank's CPUs
};

// `text` is all or part of the source.
BindTo parse_binding(const Source& source, std::string_view text);
MapBy parse_mapping(const Source& source);
Membind parse_membind(const Source& source);

}  // namespace roster::grammar
