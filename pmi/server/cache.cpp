#include "pmi/server/cache.hpp"

#include <algorithm>
#include <utility>

namespace roster::pmi {
namespace {

// The rest of the log is fetched once the misses reach this share of it. So a proxy never fetches
// more than 16 keys for each that is read, nor waits a round trip for more than one key in 16.
constexpr std::size_t keys_per_miss = 16;

}  // namespace

bool Cache::knows(const std::string& key) const {
  return is_complete() || find(key) || absent_.contains(key);
}

std::optional<std::string_view> Cache::find(const std::string& key) const {
  if (const auto single = singles_.find(key); single != singles_.end()) return single->second;
  return log_.size() >= settled_ ? log_.find(key) : std::nullopt;
}

void Cache::when_known(std::vector<std::string> keys, Ready ready) {
  wait({std::move(keys), std::move(ready)});
}

void Cache::when_complete(Ready ready) { wait({std::nullopt, std::move(ready)}); }

void Cache::receive(const Release& release, std::unordered_map<std::string, std::string> own) {
  if (release.added.end > total_) absent_.clear();
  if (release.settled > settled_) singles_.clear();
  total_ = release.added.end;
  settled_ = release.settled;
  if (release.added.begin == log_.size()) {
    for (const auto& [key, value] : release.entries) log_.append(key, value);
  }
  if (!is_complete() && settled_ <= release.added.begin) singles_.merge(own);
  wake();
}

void Cache::receive(const KeysFound& found) {
  for (const auto& [key, value] : found.values) {
    if (value) {
      singles_.insert_or_assign(key, *value);
    } else {
      absent_.insert(key);
    }
  }
  fetching_ = false;
  wake();
}

void Cache::receive(LogTail tail) {
  for (std::size_t at = log_.size() - tail.begin; at < tail.entries.size(); ++at) {
    log_.append(std::move(tail.entries[at].first), std::move(tail.entries[at].second));
  }
  singles_.clear();
  misses_ = 0;
  fetching_ = false;
  wake();
}

bool Cache::is_ready(const Waiter& waiter) const {
  if (!waiter.keys) return is_complete();
  return std::ranges::all_of(*waiter.keys, [this](const std::string& key) { return knows(key); });
}

void Cache::wait(Waiter waiter) {
  if (is_ready(waiter)) return waiter.ready();
  waiters_.push_back(std::move(waiter));
  fetch();
}

void Cache::wake() {
  // Holding back the next request lets it carry the keys of everyone who still waits.
  const bool was_fetching = std::exchange(fetching_, true);
  for (Waiter& waiter : std::exchange(waiters_, {})) wait(std::move(waiter));
  fetching_ = was_fetching;
  fetch();
}

void Cache::fetch() {
  if (fetching_ || waiters_.empty()) return;
  fetching_ = true;
  std::unordered_set<std::string> missing;
  bool whole = false;
  for (const Waiter& waiter : waiters_) {
    whole = whole || !waiter.keys;
    if (!waiter.keys) break;
    for (const std::string& key : *waiter.keys) {
      if (!knows(key)) missing.insert(key);
    }
  }
  misses_ += missing.size();
  if (whole || misses_ * keys_per_miss >= total_ - log_.size()) {
    listener_.send_to_parent(pack_upward(LogWanted{log_.size()}));
  } else {
    listener_.send_to_parent(pack_upward(KeysWanted{{missing.begin(), missing.end()}}));
  }
}

}  // namespace roster::pmi
