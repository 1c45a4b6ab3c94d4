#include "pm/map/host_table.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"
#include "grammar/host_name.hpp"
#include "grammar/limits.hpp"

namespace roster {
namespace {

HostList with_merged_entries(HostList list) {
  list.merged.clear();
  for (const SlotEntry& entry : list.written) {
    if (list.merged.empty() || list.merged.back().host != entry.host) {
      list.merged.push_back({.host = entry.host});
    }
    list.merged.back().slots = add_slots(list.merged.back().slots, entry.slots);
  }
  return list;
}

}  // namespace

int add_slots(int slots, int more) {
  return static_cast<int>(std::min(std::int64_t{slots} + more, std::int64_t{1} << 30));
}

int total_slots(const std::vector<SlotEntry>& entries) {
  int total = 0;
  for (const SlotEntry& entry : entries) total = add_slots(total, entry.slots);
  return total;
}

std::vector<int> HostList::distinct_hosts() const {
  std::vector<int> hosts;
  std::unordered_set<int> seen;
  for (const SlotEntry& entry : merged) {
    if (seen.insert(entry.host).second) hosts.push_back(entry.host);
  }
  return hosts;
}

int HostTable::find_or_add(std::string_view name, std::string_view user, int port) {
  std::string key(name);
  if (!user.empty() || port != 0) key += fmt::format(" {} {}", user, port);
  const auto [known, added] = host_indices_.try_emplace(key, static_cast<int>(hosts.size()));
  if (added) {
    if (hosts.size() == limit::hosts)
      fail("there are more than the limit of {} hosts", limit::hosts);
    hosts.push_back({{.name = std::string(name), .user = std::string(user), .port = port}});
  }
  return known->second;
}

int HostTable::binding_index(const grammar::Source& source, std::string_view text) {
  if (text.empty()) return -1;
  const auto [known, added] = binding_indices_.emplace(text, static_cast<int>(bindings.size()));
  if (added) bindings.push_back(grammar::parse_binding(source, text));
  return known->second;
}

void HostTable::add_entry(const grammar::Source& source, const grammar::HostEntry& entry,
                          HostList& list) {
  const int slots = entry.slots > 0 ? entry.slots : std::max(entry.max_slots, 1);
  const int binding = binding_index(source, entry.binding);
  if (!entry.interface.empty() && warnings.empty()) {
    warnings.push_back(source.place_of(entry.interface) +
                       ": ifhn= has no effect; -iface picks the network for the ranks' messages");
  }
  for (const std::string& name : grammar::expand_host_names(source, entry.pattern)) {
    if (list.written.size() == limit::ranks) {
      source.fail_at(entry.pattern, fmt::format("the limit is {} entries", limit::ranks));
    }
    list.written.push_back({find_or_add(name, entry.user, entry.port), slots});
    ListedHost& host = hosts[list.written.back().host];
    host.limited |= entry.max_slots > 0;
    host.most_ranks = add_slots(host.most_ranks, std::max(slots, entry.max_slots));
    if (binding >= 0) {
      if (host.binding >= 0 && bindings[host.binding] != bindings[binding]) {
        source.fail_at(entry.binding, name + " has another binding on an earlier line");
      }
      host.binding = binding;
    }
    if (!entry.coords.empty()) {
      if (!host.coords.empty() && host.coords != entry.coords) {
        source.fail_at(entry.pattern, name + " has other coords on an earlier line");
      }
      host.coords = entry.coords;
    }
  }
}

HostList HostTable::read_list(std::string_view origin, std::string text) {
  const grammar::Source source(origin, std::move(text));
  HostList list;
  grammar::parse_host_list(source, [&](const auto& entry) { add_entry(source, entry, list); });
  return with_merged_entries(std::move(list));
}

HostList HostTable::read_file(const std::string& path) {
  const auto source = grammar::Source::file(path);
  HostList list;
  grammar::parse_host_file(source, [&](const auto& entry) { add_entry(source, entry, list); });
  if (list.written.empty()) fail("the host file {} is empty: it names no host", path);
  return with_merged_entries(std::move(list));
}

HostList HostTable::read_allocation(const Allocation& allocation) {
  if (!allocation.host_file.empty()) return read_file(allocation.host_file);
  HostList list = read_list(allocation.origin, allocation.host_list);
  if (allocation.slots.empty()) return list;
  if (allocation.slots.size() != list.written.size()) {
    fail("{} names {} hosts, but the scheduler gives slot counts for {}", allocation.origin,
         list.written.size(), allocation.slots.size());
  }
  for (std::size_t i = 0; i < list.written.size(); ++i) list.written[i].slots = allocation.slots[i];
  return with_merged_entries(std::move(list));
}

HostList HostTable::this_host_alone() {
  const std::string& name = this_host_name();
  const int host = find_or_add(grammar::is_host_name(name) ? name : "localhost");
  return with_merged_entries({.written = {{host, 1}}, .given = false});
}

}  // namespace roster
