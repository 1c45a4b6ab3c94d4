// How far away another core is, going by how long its cache lines take to come. The topology cannot
// tell: ranks need not be bound, and a virtual machine's cores move under it.
#pragma once

#include <atomic>
#include <cstdint>

#include "transport/copy.hpp"

namespace roster::transport {

class Distance {
 public:
  Reader reader() const { return reader_; }

  // An acquiring load of a word that the other core writes. `seen` is what the last load gave:
  // if the word has changed since, it came from that core, and its delay counts.
  std::uint64_t load(const std::atomic<std::uint64_t>& word, std::uint64_t seen);

  // What the delay of one load suggests.
  enum class Sign : std::uint8_t {
    own,  // no delay: the core shares this one's nearest caches, or the line had been prefetched
    near,
    far,
  };

  // One sign may be chance, so it takes a few in a row to change the verdict, and many weak ones.
  void note(Sign sign) {
    const Reader suggested = sign == Sign::far ? Reader::far : Reader::near;
    if (suggested != reader_) {
      doubt_ += sign == Sign::own ? 1 : strong_doubt;
    } else if (sign != Sign::own) {
      doubt_ = 0;
    } else if (doubt_ > 0) {
      --doubt_;
    }
    if (doubt_ < 3 * strong_doubt) return;
    reader_ = suggested;
    doubt_ = 0;
  }

 private:
  static constexpr std::uint8_t strong_doubt = 16;

  Reader reader_ = Reader::near;
  std::uint8_t doubt_ = 0;
};

}  // namespace roster::transport
