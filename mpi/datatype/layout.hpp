// Where a datatype's bytes lie, in the order in which they are sent. It knows nothing of what they
// mean. Regular patterns are folded, so its size follows the type's description, not its data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace roster::mpi {

class Layout;

// `count` blocks, `stride` apart. A block is `length` bytes: adjacent ones, or those of `inner`.
struct Run {
  std::ptrdiff_t offset = 0;
  std::size_t length = 0;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;
  std::shared_ptr<const Layout> inner;

  std::size_t size() const { return count * length; }
  bool is_contiguous() const { return count == 1 && !inner; }

  Run repeated(std::size_t times, std::ptrdiff_t distance) const;
  Run shifted(std::ptrdiff_t distance) const;

  // Copies `bytes` of the packed form, from byte `skip` on. The last block repeats at `stride` for
  // as long as that takes, whatever `count` says.
  void pack(const std::byte* base, std::size_t skip, std::byte* to, std::size_t bytes) const;
  void unpack(std::byte* base, std::size_t skip, const std::byte* from, std::size_t bytes) const;
};

// Runs, one after another.
class Layout {
 public:
  void append(const Run& run);
  Run as_run() &&;

  const std::vector<Run>& runs() const { return runs_; }
  // The run that holds packed byte `position`, which becomes relative to that run.
  std::size_t locate(std::size_t& position) const;

 private:
  friend struct Run;
  void push(const Run& run);

  std::vector<Run> runs_;
  std::vector<std::size_t> ends_;  // packed bytes up to the end of each run
};

}  // namespace roster::mpi
