// The memory that the ranks of one host share: a sparse, anonymous file, mapped piece by piece.
// It has no name, so no other user can open it and it ends with the last rank, however that dies;
// and it lies in no mounted file system, so the size of /dev/shm does not matter.
// Ranks are numbered within the host here.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/descriptor.hpp"
#include "transport/secret.hpp"
#include "transport/shm/channel.hpp"
#include "transport/shm/mailslot.hpp"

namespace roster::transport::shm {

enum class Sleep : std::uint32_t { awake, on_futex, on_descriptors };

// What a rank shows its host-mates.
struct Member {
  alignas(line_pair) std::atomic<Sleep> sleep;
  std::atomic<std::uint32_t> callers;  // counts the channels that others have opened to it
  alignas(line_pair) std::atomic<bool> attentive;  // it is waiting, and so polling
  alignas(line_pair) std::atomic<bool> present;    // it has joined and not yet left
  pid_t process;
  std::uintptr_t mark_address;  // where its own memory holds `mark`
  std::uint64_t mark;
  Mailslot::Address mailslot;
};

// What the ranks that take turns on one CPU show each other.
struct alignas(line_pair) Seat {
  std::atomic<std::int64_t> yielded_at;
};

struct Unmap {
  std::size_t bytes;
  void operator()(std::byte* memory) const;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

struct SegmentOptions {
  std::size_t cell_bytes;       // the largest payload of a packet
  std::size_t region_bytes;     // for each rank, to use as the caller likes
  std::size_t burst_bytes = 0;  // what a ring should hold with its receiver away, within reason
};

class Segment {
 public:
  // Rank 0 makes the segment by its options, and returns once all the others have asked for it.
  Segment(Mailslot& mailslot, const Secret& secret, int count, const SegmentOptions& options);
  // The others ask at rank 0's mailslot.
  Segment(Mailslot& mailslot, const Secret& secret, int rank, const Mailslot::Address& leader);

  int rank() const { return rank_; }
  int count() const { return layout_.count; }
  bool crowded() const { return layout_.crowded; }  // the ranks outnumber their CPUs
  std::size_t cell_bytes() const { return layout_.options.cell_bytes; }
  RingSizes ring_sizes() const { return layout_.rings; }

  Member& member(int rank) const;
  Seat& seat(unsigned cpu) const;  // CPUs beyond the first few hundred share theirs
  // A bit for each rank that has opened its channel to this one.
  std::span<std::atomic<std::uint64_t>> callers_of(int rank) const;

  Mapping map_channel(int other) const;
  Mapping map_region(int rank) const;

  bool has_died(int rank) const;

 private:
  struct alignas(line_pair) Layout {
    int count;
    bool crowded;
    SegmentOptions options;
    RingSizes rings;
  };

  std::size_t caller_words() const { return (count() + 63) / 64; }
  std::size_t directory_bytes() const;
  std::size_t channel_offset(std::size_t pair) const;
  Mapping map(std::size_t offset, std::size_t bytes) const;
  void join(const Mailslot& mailslot);

  int rank_;
  Layout layout_{};
  Descriptor file_;
  Mapping directory_;  // the layout, the seats, the members, then their callers
  std::uint64_t mark_ = 0;
};

}  // namespace roster::transport::shm
