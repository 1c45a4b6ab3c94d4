#include "pm/map/slot_fill.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "grammar/limits.hpp"

namespace roster {
namespace {

class SlotWalk {
 public:
  SlotWalk(std::vector<SlotEntry> entries, std::vector<int>& room)
      : entries_(std::move(entries)), room_(&room) {}

  int next_host() {
    while (taken_ == entries_[entry_].slots || is_full(entries_[entry_])) {
      taken_ = 0;
      if (++entry_ < entries_.size()) continue;
      entry_ = 0;
      std::erase_if(entries_, [&](const SlotEntry& entry) { return is_full(entry); });
      if (entries_.empty()) fail("there are more ranks than the hosts' max-slots allow");
    }
    ++taken_;
    --(*room_)[entries_[entry_].host];
    return entries_[entry_].host;
  }

 private:
  bool is_full(const SlotEntry& entry) const { return (*room_)[entry.host] == 0; }

  std::vector<SlotEntry> entries_;
  std::vector<int>* room_;
  std::size_t entry_ = 0;
  int taken_ = 0;
};

}  // namespace

std::vector<int> SlotFill::app_sizes() const {
  std::vector<int> slots;
  slots.reserve(lists.size());
  for (const auto& list : lists) slots.push_back(total_slots(list));
  std::vector<int> sizes;
  int total = 0;
  for (const App& app : apps) {
    sizes.push_back(app.ranks.value_or(slots[app.list]));
    total = add_slots(total, sizes.back());
  }
  if (total > limit::ranks) fail("the job has more than the limit of {} ranks", limit::ranks);
  return sizes;
}

Assignment SlotFill::fill() const {
  Assignment assignment{.app_sizes = app_sizes()};
  std::vector<int> room = most_ranks;
  std::vector<SlotWalk> walks;
  walks.reserve(lists.size());
  for (const auto& list : lists) walks.emplace_back(list, room);
  for (int rank = 0; rank < ranks_before; ++rank) walks[apps.front().list].next_host();
  for (std::size_t app = 0; app < apps.size(); ++app) {
    for (int rank = 0; rank < assignment.app_sizes[app]; ++rank) {
      assignment.host_of_rank.push_back(walks[apps[app].list].next_host());
    }
  }
  return assignment;
}

SlotFill SlotFill::within(const std::vector<int>& room) const {
  SlotFill limited = *this;
  for (auto& list : limited.lists) {
    std::vector<int> left = room;
    for (SlotEntry& entry : list) {
      entry.slots = std::min(entry.slots, left[entry.host]);
      left[entry.host] -= entry.slots;
    }
  }
  return limited;
}

}  // namespace roster
