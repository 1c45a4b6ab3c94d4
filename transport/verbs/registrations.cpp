#include "transport/verbs/registrations.hpp"

#include <algorithm>

namespace roster::transport::verbs {
namespace {

constexpr std::size_t most_entries = 4096;

}  // namespace

// On older kernels a child lacks every registered page, so none may stay registered for long.
Registrations::Registrations(std::size_t cache_bytes, Counts& counts)
    : most_bytes_(ibv().is_fork_initialized() == IBV_FORK_UNNEEDED ? cache_bytes : 0),
      counts_(counts) {}

std::shared_ptr<ibv_mr> Registrations::get(const Rail& rail, const void* data, std::size_t size,
                                           Use use) {
  const Name name{&rail, use, reinterpret_cast<std::uintptr_t>(data), size};
  const bool uses_cache = may_use_cache(size);
  if (auto known = uses_cache ? find(name) : nullptr) {
    counts_.cache_hits.add(size);
    return known;
  }
  const bool is_watched = uses_cache && watch_->watch({name.start, name.start + size});
  const int access = use == Use::source ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_LOCAL_WRITE;
  const auto attempt = [&] {
    return ibv().reg_mr(rail.domain(), const_cast<void*>(data), size, access);
  };
  ibv_mr* made = attempt();
  if (made == nullptr && errno != EFAULT && clear()) made = attempt();
  if (made == nullptr) return nullptr;
  counts_.registrations.add(size);
  std::shared_ptr<ibv_mr> region(made, Release());
  if (is_watched) keep({name, region});
  return region;
}

bool Registrations::may_use_cache(std::size_t size) {
  if (size > most_bytes_) return false;
  if (!watch_) watch_ = UnmapWatch::start();
  if (!watch_) most_bytes_ = 0;
  if (!watch_ || !watch_->is_settled()) return false;
  forget_losses();
  return true;
}

std::shared_ptr<ibv_mr> Registrations::find(const Name& name) {
  const auto found = index_.lower_bound(name);
  if (found == index_.end()) return nullptr;
  Name fitting = name;
  if (name.use == Use::target) fitting.size = found->first.size;  // a longer one will do
  if (found->first != fitting) return nullptr;
  entries_.splice(entries_.end(), entries_, found->second);
  return found->second->region;
}

void Registrations::keep(Entry entry) {
  const Name name = entry.name;
  bytes_ += name.size;
  index_[name] = entries_.insert(entries_.end(), std::move(entry));
  while (bytes_ > most_bytes_ || entries_.size() > most_entries) forget(entries_.begin());
}

void Registrations::forget_losses() {
  for (const Extent& lost : watch_->take_losses()) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const Name& name = entry->name;
      entry =
          lost.overlaps({name.start, name.start + name.size}) ? forget(entry) : std::next(entry);
    }
  }
}

Registrations::Entries::iterator Registrations::forget(Entries::iterator entry) {
  bytes_ -= entry->name.size;
  index_.erase(entry->name);
  return entries_.erase(entry);
}

bool Registrations::clear() {
  const bool had_any = !entries_.empty();
  while (!entries_.empty()) forget(entries_.begin());
  return had_any;
}

}  // namespace roster::transport::verbs
