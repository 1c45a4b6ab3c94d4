// A host's RDMA adapters as sysfs shows them, with no library loaded, and the settings that say how
// many of them a rank gets. The proxy and the verbs transport count by the one rule.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/settings/settings.hpp"

namespace roster {

inline constexpr std::size_t most_rails = 8;
inline constexpr const char* rail_count_variable = "NRT_WINDOW_COUNT";

struct RailChoice {
  explicit RailChoice(const Settings& settings);

  bool admits(std::string_view device, int number) const;
  // A rank's rails, out of that many ports, or of adapters if they are dedicated.
  int count(std::size_t available, int local_size) const;

  std::string devices;  // NAME or NAME:PORT, with commas; empty for any
  std::optional<int> port;
  bool stripes;
  bool is_dedicated;
};

// The settings for and against verbs, as the user wrote them; empty where there is none.
struct VerbsWish {
  explicit VerbsWish(const Settings& settings);  // throws if there are both

  bool is_worth_trying() const;  // on this host

  std::string demand;
  std::string refusal;
};

// Whether or not a port is active.
bool has_rdma_adapter();

// The rails that each of a host's ranks will get, if all its active ports prove usable.
int expected_rails(const Settings& settings, int local_size);

}  // namespace roster
