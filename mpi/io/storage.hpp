// An open file of the operating system. Failures are raised with MPI's class for their cause.
// Reading and writing need no lock.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "mpi/io/pieces.hpp"

namespace roster::mpi::io {

// The path in a file name, which may begin with one of ROMIO's prefixes, such as "ufs:".
std::string path_in(std::string_view name);
void delete_file(const std::string& path);

class Storage {
 public:
  // `mode` is MPI's.
  void open(std::string file_path, int mode, int permissions);
  bool is_open() const { return static_cast<bool>(file_); }
  void close();
  void remove() const { delete_file(absolute_path_); }

  // Writes all of it. No other byte of the file is written, not even with the value that it has.
  void write(Count offset, const std::byte* data, Count bytes);
  void write(const PieceList& pieces, const std::byte* packed);
  // Returns fewer bytes only at the end of the file.
  Count read(Count offset, std::byte* data, Count bytes);

  // Waits until this process's writes are stored.
  void flush();
  // Makes later reads see what other hosts have flushed.
  void refresh() { known_size_ = size(); }

  Count size() const;
  // The same if it is below `wanted`; otherwise it may be any number from `wanted` up.
  Count size_up_to(Count wanted);
  void resize(Count bytes);
  void allocate(Count bytes);

  // A lock on a range of bytes, which the kernel gives back if the process dies. It waits.
  class RangeLock {
   public:
    RangeLock(Storage& storage, Count start, Count end, bool is_write);
    RangeLock(const RangeLock&) = delete;
    ~RangeLock();

   private:
    Storage& storage_;
  };
  void check_locks() const;  // raises if the file system has none

  const std::string& path() const { return path_; }
  Count block_size() const { return block_size_; }  // that the file system prefers

 private:
  void check_size_limit(Count end, std::string_view action) const;
  bool write_mapped(const PieceList& cluster, const std::byte* packed);

  std::string path_;
  std::string absolute_path_;  // the program may change its folder
  Descriptor file_;
  Count block_size_ = 0;
  Count size_limit_ = 0;
  Count known_size_ = 0;
  bool is_local_ = false;
  std::atomic<bool> may_map_ = false;
  std::atomic<bool> is_dirty_ = false;
};

}  // namespace roster::mpi::io
