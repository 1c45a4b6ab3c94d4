#include "transport/shm/segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/error.hpp"

namespace roster::transport::shm {
namespace {

constexpr std::size_t data_budget = 4 << 20;  // for all of one rank's outgoing rings
constexpr std::size_t largest_default_ring = 512 << 10;
constexpr std::size_t largest_burst = 4 << 20;
constexpr unsigned seat_count = 512;

struct Application {
  Secret secret;
  cpu_set_t cpus;
};

Application own_application(const Secret& secret) {
  Application application{secret};
  if (::sched_getaffinity(0, sizeof application.cpus, &application.cpus) < 0) {
    CPU_ZERO(&application.cpus);  // more CPUs than the set holds: counts as no load
  }
  return application;
}

// Spreads each rank evenly over the CPUs it may use, and looks for a CPU with too much.
bool outnumber_cpus(std::span<const Application> applications) {
  std::vector<float> load(CPU_SETSIZE);
  for (const Application& application : applications) {
    const int count = CPU_COUNT(&application.cpus);
    for (int cpu = 0, left = count; left > 0; ++cpu) {
      if (!CPU_ISSET(cpu, &application.cpus)) continue;
      load[cpu] += 1.0F / static_cast<float>(count);
      --left;
    }
  }
  return std::ranges::max(load) > 1.001F;
}

RingSizes choose_ring_sizes(int count, const SegmentOptions& options) {
  const std::size_t share = std::min(std::bit_floor(data_budget / count), largest_default_ring);
  const std::size_t needed =
      2 * std::max(options.cell_bytes, std::min(options.burst_bytes, largest_burst));
  return {.slots = count <= 32 ? 256U : 64U,
          .data = static_cast<std::uint32_t>(std::max(share, std::bit_ceil(needed))),
          .cell = static_cast<std::uint32_t>(std::bit_ceil(options.cell_bytes))};
}

std::size_t whole_pages(std::size_t bytes) {
  static const auto page = static_cast<std::size_t>(::getpagesize());
  return (bytes + page - 1) / page * page;
}

// A rank locks its own byte of the file. The kernel drops the lock when the process dies.
struct flock life_lock(int rank) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1};
}

}  // namespace

void Unmap::operator()(std::byte* memory) const { ::munmap(memory, bytes); }

Segment::Segment(Mailslot& mailslot, const Secret& secret, int count, const SegmentOptions& options)
    : rank_(0),
      layout_{.count = count, .options = options, .rings = choose_ring_sizes(count, options)},
      file_(check(::memfd_create("roster", MFD_CLOEXEC), "make shared memory")) {
  const std::size_t bytes = channel_offset(std::size_t{1} * count * (count - 1) / 2);
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
    fail(
        "shared memory for {} ranks needs a file size limit (ulimit -f) of {} bytes, not {}; "
        "raise it, or set MP_SHARED_MEMORY=no",
        count, bytes, limit.rlim_cur);
  }
  check(::fchmod(file_.get(), S_IRUSR | S_IWUSR), "make shared memory private");
  check(::ftruncate(file_.get(), static_cast<off_t>(bytes)), "size shared memory");
  join(mailslot);

  std::vector<Application> applications{own_application(secret)};
  std::vector<Mailslot::Address> applicants;
  while (std::ssize(applications) < count) {
    Application application;
    const auto sender = mailslot.receive(std::as_writable_bytes(std::span(&application, 1)));
    if (!same_secret(application.secret, secret)) continue;
    applications.push_back(application);
    applicants.push_back(sender);
  }
  layout_.crowded = outnumber_cpus(applications);
  std::memcpy(directory_.get(), &layout_, sizeof layout_);
  mailslot.send_file(applicants, file_);
}

Segment::Segment(Mailslot& mailslot, const Secret& secret, int rank,
                 const Mailslot::Address& leader)
    : rank_(rank) {
  const Application application = own_application(secret);
  auto file = mailslot.request_file(leader, std::as_bytes(std::span(&application, 1)));
  if (!file) {
    fail(
        "cannot reach the first rank of this host to share memory: it has ended, or runs in "
        "another network namespace (then set MP_SHARED_MEMORY=no)");
  }
  file_ = std::move(*file);
  check(::pread(file_.get(), &layout_, sizeof layout_, 0), "read shared memory");
  join(mailslot);
}

void Segment::join(const Mailslot& mailslot) {
  directory_ = map(0, directory_bytes());
  const struct flock lock = life_lock(rank_);
  const bool locked = ::fcntl(file_.get(), F_SETLK, &lock) == 0;
  check(::getentropy(&mark_, sizeof mark_), "get random bytes");
  Member& self = member(rank_);
  self.process = ::getpid();
  self.mark_address = reinterpret_cast<std::uintptr_t>(&mark_);
  self.mark = mark_;
  self.mailslot = mailslot.address();
  self.present.store(locked, std::memory_order_release);
}

bool Segment::has_died(int rank) const {
  // Present both before and after: it had taken its lock, and did not give it up by leaving.
  // A process cannot see its own locks.
  struct flock lock = life_lock(rank);
  return member(rank).present && member(rank).process != ::getpid() &&
         ::fcntl(file_.get(), F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK &&
         member(rank).present;
}

Seat& Segment::seat(unsigned cpu) const {
  return reinterpret_cast<Seat*>(directory_.get() + sizeof(Layout))[cpu % seat_count];
}

Member& Segment::member(int rank) const {
  return reinterpret_cast<Member*>(&seat(0) + seat_count)[rank];
}

std::span<std::atomic<std::uint64_t>> Segment::callers_of(int rank) const {
  auto* words = reinterpret_cast<std::atomic<std::uint64_t>*>(&member(count()));
  return {words + rank * caller_words(), caller_words()};
}

std::size_t Segment::directory_bytes() const {
  return whole_pages(sizeof(Layout) + seat_count * sizeof(Seat) +
                     count() * (sizeof(Member) + caller_words() * sizeof(std::uint64_t)));
}

std::size_t Segment::channel_offset(std::size_t pair) const {
  return directory_bytes() + count() * whole_pages(layout_.options.region_bytes) +
         pair * whole_pages(Channel::bytes_for(ring_sizes()));
}

Mapping Segment::map_channel(int other) const {
  const std::size_t high = std::max(rank_, other);
  const std::size_t pair = high * (high - 1) / 2 + std::min(rank_, other);
  return map(channel_offset(pair), Channel::bytes_for(ring_sizes()));
}

Mapping Segment::map_region(int rank) const {
  const std::size_t bytes = whole_pages(layout_.options.region_bytes);
  return map(directory_bytes() + rank * bytes, bytes);
}

Mapping Segment::map(std::size_t offset, std::size_t bytes) const {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                        static_cast<off_t>(offset));
  if (memory == MAP_FAILED) fail_with_errno("map shared memory");
  ::madvise(memory, bytes, MADV_DONTDUMP);  // a core dump would fill in every hole
  return {static_cast<std::byte*>(memory), Unmap{bytes}};
}

}  // namespace roster::transport::shm
