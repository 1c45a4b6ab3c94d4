#include "pm/control/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"

namespace roster::control {

constexpr std::size_t most_in_memory = 8 << 20;

Spool::Piece::Piece(Spool& spool, std::string bytes) : spool_(spool), size_(bytes.size()) {
  if (spool.in_memory_ + size_ > most_in_memory) {
    offset_ = spool.spill(bytes);
  } else {
    spool.in_memory_ += size_;
    memory_ = std::move(bytes);
  }
}

Spool::Piece::~Piece() {
  if (offset_ < 0) {
    spool_.in_memory_ -= size_;
  } else {
    ::fallocate(spool_.file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_,
                static_cast<off_t>(size_));
  }
}

std::string_view Spool::Piece::bytes(std::string& scratch) const {
  if (offset_ < 0) return memory_;
  scratch.resize(size_);
  if (::pread(spool_.file_.get(), scratch.data(), size_, offset_) != static_cast<ssize_t>(size_)) {
    fail_with_errno("read back waiting input or output");
  }
  return scratch;
}

off_t Spool::spill(std::string_view bytes) {
  if (!file_) {
    std::string path = temporary_folder() + "/roster-spool-XXXXXX";
    file_.reset(check(::mkostemp(path.data(), O_CLOEXEC), "make " + path));
    ::unlink(path.c_str());
  }
  if (!write_all(file_.get(), bytes)) {
    fail("cannot keep waiting input or output in {}: {}", temporary_folder(), std::strerror(errno));
  }
  return std::exchange(file_size_, file_size_ + static_cast<off_t>(bytes.size()));
}

std::string temporary_folder() {
  std::error_code error;
  const auto folder = std::filesystem::temp_directory_path(error);
  return error ? "/tmp" : std::filesystem::absolute(folder);
}

}  // namespace roster::control
