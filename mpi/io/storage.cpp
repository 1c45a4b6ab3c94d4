#include "mpi/io/storage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"
#include "mpi/object/error.hpp"
#include "transport/mapping.hpp"

namespace roster::mpi::io {
namespace {

int class_of_errno(int number) {
  switch (number) {
    case EACCES:
    case EPERM: return err::access;
    case ENOENT: return err::no_such_file;
    case EEXIST: return err::file_exists;
    case ENOSPC: return err::no_space;
    case EDQUOT:
    case EFBIG: return err::quota;
    case EROFS: return err::read_only;
    case EBUSY:
    case ETXTBSY: return err::file_in_use;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG: return err::bad_file;
    case ENOMEM: return err::no_mem;
    default: return err::io;
  }
}

[[noreturn]] void refuse(std::string_view action, const std::string& path, int number = errno) {
  raise(class_of_errno(number), "cannot {} {}: {}", action, path,
        std::generic_category().message(number));
}

int open_flags(int mode) {
  return O_CLOEXEC | ((mode & amode::create) == 0 ? 0
                      : (mode & amode::excl) == 0 ? O_CREAT
                                                  : O_CREAT | O_EXCL);
}

// Those with one page cache for all who use the file, so a store to a page changes no other byte.
bool is_local(const struct statfs& system) {
  const auto type = static_cast<unsigned>(system.f_type);
  return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
         type == TMPFS_MAGIC;
}

// An NFS client remembers that a name was missing until it sees that the folder has changed.
void refresh_folder_of(const std::filesystem::path& file) {
  struct statx status {};
  ::statx(AT_FDCWD, file.parent_path().c_str(), AT_STATX_FORCE_SYNC, STATX_MTIME, &status);
}

struct flock lock_of(short type, Count start = 0, Count length = 0) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

}  // namespace

std::string path_in(std::string_view name) {
  constexpr std::string_view prefixes[] = {"ufs:",   "nfs:",   "lustre:", "gpfs:",    "xfs:",
                                           "panfs:", "pvfs2:", "beegfs:", "quobyte:", "daos:"};
  const std::string prefix = lower_case(name.substr(0, name.find(':') + 1));
  return std::string(name.substr(std::ranges::count(prefixes, prefix) * prefix.size()));
}

void delete_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0) refuse("delete", path);
}

void Storage::open(std::string file_path, int mode, int permissions) {
  path_ = std::move(file_path);
  std::error_code ignored;  // opening fails then too
  absolute_path_ = std::filesystem::absolute(path_, ignored);
  const auto open_for = [&](int access) {
    const int flags = access | open_flags(mode);
    const int first = TEMP_FAILURE_RETRY(::open(path_.c_str(), flags, permissions));
    if (first >= 0 || errno != ENOENT) return first;
    refresh_folder_of(absolute_path_);
    return static_cast<int>(TEMP_FAILURE_RETRY(::open(path_.c_str(), flags, permissions)));
  };
  // Mapping a file takes the right to read it.
  const bool is_read_only = (mode & amode::rdonly) != 0;
  int number = open_for(is_read_only ? O_RDONLY : O_RDWR);
  if (number < 0 && errno == EACCES && (mode & amode::wronly) != 0) number = open_for(O_WRONLY);
  if (number < 0) refuse("open", path_);
  file_.reset(number);

  struct stat status {};
  struct statfs system {};
  if (::fstat(number, &status) != 0 || ::fstatfs(number, &system) != 0) refuse("open", path_);
  if (S_ISDIR(status.st_mode)) refuse("open", path_, EISDIR);
  block_size_ = status.st_blksize;
  is_local_ = is_local(system);
  may_map_ = S_ISREG(status.st_mode) && is_local_;
  // Linux's NFS client sends whole pages from its cache, and so would overwrite what another host
  // has written nearby. Without the cache it sends just the given bytes, at any alignment.
  if (system.f_type == NFS_SUPER_MAGIC && !is_read_only &&
      ::fcntl(number, F_SETFL, O_DIRECT) != 0) {
    refuse("turn off the cache for", path_);
  }
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  size_limit_ = S_ISREG(status.st_mode) ? std::min<rlim_t>(limit.rlim_cur, INT64_MAX) : INT64_MAX;
}

void Storage::close() {
  if (::close(file_.release()) != 0 && errno != EINTR) refuse("close", path_);
}

// Past the limit, the kernel would end the process with SIGXFSZ.
void Storage::check_size_limit(Count end, std::string_view action) const {
  if (end > size_limit_) refuse(action, path_, EFBIG);
}

void Storage::write(Count offset, const std::byte* data, Count bytes) {
  check_size_limit(offset + bytes, "write");
  for (Count done = 0; done < bytes;) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(::pwrite(file_.get(), data + done, bytes - done, offset + done));
    if (written <= 0) refuse("write", path_, written == 0 ? ENOSPC : errno);
    is_dirty_.store(true, std::memory_order_relaxed);
    done += written;
  }
}

void Storage::write(const PieceList& pieces, const std::byte* packed) {
  // A page fault costs about as much as a system call, so it must serve more than one piece.
  constexpr Count step = 2048;
  constexpr Count span = 4 << 20;
  constexpr Count fewest_mapped = 32;
  pieces.for_each_cluster(step, span, [&](const PieceList& cluster) {
    if (cluster.count >= fewest_mapped && may_map_ && write_mapped(cluster, packed)) {
      packed += cluster.bytes;
      return true;
    }
    cluster.for_each_piece([&](Count offset, Count length) {
      write(offset, packed, length);
      packed += length;
      return true;
    });
    return true;
  });
}

// The kernel copies into the mapping, since a store of our own would raise SIGBUS on a full disk.
// After a failure the caller writes the pieces one by one, which tells the cause.
bool Storage::write_mapped(const PieceList& cluster, const std::byte* packed) {
  write(cluster.end() - 1, packed + cluster.bytes - 1, 1);  // the file must reach that far
  const Count origin = cluster.start() - cluster.start() % ::getpagesize();
  const auto bytes = static_cast<std::size_t>(cluster.end() - origin);
  void* const memory = ::mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file_.get(), origin);
  if (memory == MAP_FAILED) return may_map_ = false;
  const transport::Mapping mapping(static_cast<std::byte*>(memory), {bytes});

  std::array<iovec, IOV_MAX> targets;
  std::size_t listed = 0;
  iovec source{const_cast<std::byte*>(packed), 0};
  Count left = cluster.count;
  cluster.for_each_piece([&](Count offset, Count length) {
    targets[listed++] = {mapping.get() + (offset - origin), static_cast<std::size_t>(length)};
    source.iov_len += length;
    if (--left != 0 && listed != targets.size()) return true;
    const ssize_t copied = ::process_vm_readv(::getpid(), targets.data(), listed, &source, 1, 0);
    if (copied != static_cast<ssize_t>(source.iov_len)) return may_map_ = false;
    source = {static_cast<std::byte*>(source.iov_base) + copied, 0};
    listed = 0;
    return true;
  });
  return may_map_;
}

Count Storage::read(Count offset, std::byte* data, Count bytes) {
  Count done = 0;
  while (done < bytes) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(file_.get(), data + done, bytes - done, offset + done));
    if (got < 0) refuse("read", path_);
    if (got == 0) break;
    done += got;
  }
  return done;
}

void Storage::flush() {
  if (!is_dirty_.exchange(false)) return;
  // A device such as /dev/null has nothing to flush.
  if (TEMP_FAILURE_RETRY(::fdatasync(file_.get())) != 0 && errno != EINVAL) refuse("store", path_);
}

Count Storage::size() const {
  struct statx status {};
  // A network file system checks its cache by the time. On a local one, asking for the time makes
  // the next write record a new one, which slows a sync.
  const unsigned wanted = is_local_ ? STATX_SIZE : STATX_SIZE | STATX_MTIME;
  if (::statx(file_.get(), "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, wanted, &status) != 0) {
    refuse("get the size of", path_);
  }
  return static_cast<Count>(status.stx_size);
}

Count Storage::size_up_to(Count wanted) {
  if (known_size_ < wanted) refresh();
  return known_size_;
}

void Storage::resize(Count bytes) {
  check_size_limit(bytes, "resize");
  if (TEMP_FAILURE_RETRY(::ftruncate(file_.get(), bytes)) != 0) refuse("resize", path_);
  is_dirty_ = true;
}

void Storage::allocate(Count bytes) {
  if (bytes == 0) return;
  check_size_limit(bytes, "allocate space for");
  int failure = EINTR;
  while (failure == EINTR) failure = ::posix_fallocate(file_.get(), 0, bytes);
  if (failure != 0) refuse("allocate space for", path_, failure);
  is_dirty_ = true;
}

Storage::RangeLock::RangeLock(Storage& storage, Count start, Count end, bool is_write)
    : storage_(storage) {
  auto lock = lock_of(is_write ? F_WRLCK : F_RDLCK, start, end - start);
  if (TEMP_FAILURE_RETRY(::fcntl(storage.file_.get(), F_OFD_SETLKW, &lock)) != 0) {
    refuse("lock", storage.path_);
  }
}

Storage::RangeLock::~RangeLock() {
  auto all = lock_of(F_UNLCK);
  ::fcntl(storage_.file_.get(), F_OFD_SETLK, &all);
}

void Storage::check_locks() const {
  auto lock = lock_of(F_RDLCK);
  if (::fcntl(file_.get(), F_OFD_GETLK, &lock) == 0) return;
  raise(err::unsupported_operation, "atomic mode needs locks, and {} cannot be locked: {}", path_,
        std::generic_category().message(errno));
}

}  // namespace roster::mpi::io
