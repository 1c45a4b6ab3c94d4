#include "pm/topology/topology.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "grammar/limits.hpp"

namespace roster {
namespace {

// Numbers go seven bits to a byte, low bits first; the top bit says that more follow.
class TopologyWriter {
 public:
  void put(int number) {
    auto rest = static_cast<unsigned>(number);
    for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
    bytes += static_cast<char>(rest);
  }
  void put(const std::string& text) {
    put(static_cast<int>(text.size()));
    bytes += text;
  }
  void put(const Part& part) {
    for (const int number : {part.id, part.first, part.count}) put(number);
  }
  void put(const Device& device) {
    put(static_cast<int>(device.kind));
    put(device.name);
    put(device.pci);
    put(device.near);
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(static_cast<int>(items.size()));
    for (const Item& item : items) put(item);
  }

  std::string bytes;
};

void require_sound(bool condition) {
  if (!condition) fail("a host sent a damaged description of its topology");
}

class TopologyReader {
 public:
  explicit TopologyReader(std::string_view bytes) : rest_(bytes) {}

  void get(int& number) {
    number = 0;
    for (int shift = 0;; shift += 7) {
      require_sound(!rest_.empty() && shift <= 21);
      const char byte = rest_.front();
      rest_.remove_prefix(1);
      number |= (byte & 0x7f) << shift;
      if ((byte & 0x80) == 0) return;
    }
  }
  void get(std::string& text) {
    const std::size_t size = get_size();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  void get(Part& part) {
    for (int* number : {&part.id, &part.first, &part.count}) get(*number);
  }
  void get(Device& device) {
    int kind = 0;
    get(kind);
    require_sound(kind <= static_cast<int>(Device::Kind::gpu));
    device.kind = static_cast<Device::Kind>(kind);
    get(device.name);
    get(device.pci);
    get(device.near);
  }
  template <typename Item>
  void get(std::vector<Item>& items) {
    for (std::size_t left = get_size(); left > 0; --left) get(items.emplace_back());
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::size_t get_size() {
    int size = 0;
    get(size);
    require_sound(size <= std::ssize(rest_));
    return static_cast<std::size_t>(size);
  }

  std::string_view rest_;
};

bool are_ascending_ids(const std::vector<int>& ids) {
  return std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end() &&
         (ids.empty() || ids.back() <= limit::cpu_id);
}

void check_consistent(const Topology& topology) {
  std::vector<int> ids = topology.cpus;
  std::ranges::sort(ids);
  require_sound(!ids.empty() && are_ascending_ids(ids) && are_ascending_ids(topology.barred_cpus) &&
                are_ascending_ids(topology.memory_nodes));
  for (const auto& parts : topology.levels) {
    int end = 0;
    for (const Part& part : parts) {
      require_sound(part.first >= end && part.count > 0 && part.end() <= std::ssize(ids));
      end = part.end();
    }
  }
  for (const Device& device : topology.devices) require_sound(device.near.end() <= std::ssize(ids));
}

}  // namespace

const Part* Topology::part_at(Level level, int position) const {
  const auto part = std::ranges::upper_bound(parts(level), position, {}, &Part::end);
  return part != parts(level).end() && part->first <= position ? &*part : nullptr;
}

std::span<const Part> Topology::parts_in(Level level, const Part& outer) const {
  const auto& all = parts(level);
  return {std::ranges::lower_bound(all, outer.first, {}, &Part::first),
          std::ranges::lower_bound(all, outer.end(), {}, &Part::first)};
}

std::string Topology::to_bytes() const {
  TopologyWriter writer;
  for (const auto* ids : {&cpus, &barred_cpus, &memory_nodes}) writer.put(*ids);
  for (const auto& level : levels) writer.put(level);
  writer.put(devices);
  return std::move(writer.bytes);
}

Topology Topology::from_bytes(std::string_view bytes) {
  Topology topology;
  TopologyReader reader(bytes);
  for (auto* ids : {&topology.cpus, &topology.barred_cpus, &topology.memory_nodes}) {
    reader.get(*ids);
  }
  for (auto& level : topology.levels) reader.get(level);
  reader.get(topology.devices);
  require_sound(reader.at_end());
  check_consistent(topology);
  return topology;
}

}  // namespace roster
