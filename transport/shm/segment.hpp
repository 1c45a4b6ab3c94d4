// The memory that the ranks of one host share: a sparse, anonymous file, mapped piece by piece.
// It has no name, so no other user can open it and it ends with the last rank, however that dies;
// and it lies in no mounted file system, so the size of /dev/shm does not matter.
//
// It holds a table of the ranks, an inbox for each, and then the blocks that are allocated on
// demand. Ranks are numbered within the host here.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/descriptor.hpp"
#include "transport/cpu.hpp"
#include "transport/secret.hpp"
#include "transport/shm/block.hpp"
#include "transport/shm/doorbell.hpp"
#include "transport/shm/slot.hpp"

namespace roster::transport::shm {

enum class Sleep : std::uint32_t { awake, on_futex, on_descriptors };

// The progress of a rank's current bulk read; see cross_memory.hpp.
struct alignas(line_pair) SharedRead {
  std::atomic<std::uint64_t> next_part;  // the read's number in the upper half
  std::atomic<std::uint32_t> parts_settled;
  std::atomic<bool> failed;
};

// What a rank shows the others.
struct Member {
  alignas(line_pair) std::atomic<Sleep> sleep;
  std::atomic<std::uint32_t> channels;             // that it has, or is setting up
  alignas(line_pair) std::atomic<bool> attentive;  // it is polling, or about to
  SharedRead read;
  alignas(line_pair) std::atomic<bool> present;  // it has joined and not yet left
  pid_t process;
  std::uintptr_t mark_address;  // where its own memory holds `mark`
  std::uint64_t mark;
  Doorbell::Address doorbell;
};

// What the ranks that take turns on one CPU show each other.
struct alignas(line_pair) CpuState {
  std::atomic<std::int64_t> yielded_at;
};

struct SegmentOptions {
  std::size_t cell_bytes;       // the largest payload of a packet
  std::size_t burst_bytes = 0;  // what a ring should hold with its receiver away, within reason
};

class Segment {
 public:
  // Rank 0 makes the segment by its options, and returns once all the others have asked for it.
  Segment(Doorbell& doorbell, const Secret& secret, int count, const SegmentOptions& options);
  // The others ask at rank 0's doorbell.
  Segment(Doorbell& doorbell, const Secret& secret, int rank, const Doorbell::Address& leader);

  int rank() const { return rank_; }
  int count() const { return layout_.count; }
  bool crowded() const { return layout_.crowded; }  // the ranks outnumber their CPUs
  std::size_t cell_bytes() const { return layout_.options.cell_bytes; }
  RingSizes inbox_sizes() const;
  RingSizes channel_sizes() const;

  Member& member(int rank) const;
  CpuState& cpu_state(unsigned cpu) const;  // on the very largest hosts, CPUs share theirs
  bool has_died(int rank) const;

  Mapping map_inbox(int rank) const;

  // Both give an empty block if a limit of the process or the system forbids one.
  Block allocate(std::size_t bytes) const;
  Block attach(BlockId id) const;  // throws if no such block was ever allocated

 private:
  struct Layout {
    int count;
    bool crowded;
    SegmentOptions options;
  };
  struct Table;

  Table& table() const;
  std::uint32_t ring_bytes(std::size_t usual) const;
  std::size_t table_bytes() const;
  std::size_t inbox_offset(int rank) const;
  std::size_t fixed_bytes() const { return inbox_offset(count()); }
  Mapping try_map(std::size_t offset, std::size_t bytes) const;
  Mapping map(std::size_t offset, std::size_t bytes) const;
  void join(const Doorbell& doorbell);

  int rank_;
  Layout layout_{};
  Descriptor file_;
  Mapping table_;  // a Table, then the members
  std::uint64_t mark_ = 0;
};

}  // namespace roster::transport::shm
