#include "grammar/binding.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "grammar/limits.hpp"
#include "grammar/rules/binding.hpp"

namespace roster::grammar {
namespace rules::binding {
namespace {

constexpr std::pair<std::string_view, Level> level_synonyms[] = {
    {"package", Level::socket},   {"numanode", Level::numa},    {"pu", Level::hwthread},
    {"thread", Level::hwthread},  {"board", Level::machine},    {"l1dcache", Level::l1cache},
    {"l1ucache", Level::l1cache}, {"l2dcache", Level::l2cache}, {"l2ucache", Level::l2cache},
    {"l3dcache", Level::l3cache}, {"l3ucache", Level::l3cache}, {"l4dcache", Level::l4cache},
    {"l4ucache", Level::l4cache}, {"l5dcache", Level::l5cache}, {"l5ucache", Level::l5cache}};
constexpr std::string_view device_families[] = {"gpu", "nic", "ib",  "en", "eth",
                                                "hfi", "hsn", "mlx", "cxi"};

std::optional<Level> level_named(std::string_view word) {
  if (const auto name = std::ranges::find(level_names, word); name != level_names.end()) {
    return static_cast<Level>(name - level_names.begin());
  }
  for (const auto& [name, level] : level_synonyms) {
    if (name == word) return level;
  }
  return std::nullopt;
}

// A family's word, or the name of one of its devices, which always holds a number.
bool names_devices(std::string_view word) {
  return std::ranges::any_of(device_families, [&](std::string_view family) {
    return word == family ||
           (word.starts_with(family) && word.find_first_of("0123456789") != std::string_view::npos);
  });
}

struct Builder {
  const Source& source;
  // The words that this option takes besides the objects.
  std::vector<std::string_view> keywords;

  BindTo::Kind kind = BindTo::Kind::objects;
  std::string keyword;
  Objects objects;
  std::vector<CpuEntry> entries;
  std::vector<Span> spans;
  int repeat = 1;
  int per_resource = 0;
  int threads = 0;
  MemoryPolicy policy = MemoryPolicy::none;

  void by_position(std::string_view) { kind = BindTo::Kind::user; }
  void by_rank(std::string_view) { kind = BindTo::Kind::rank; }
  void take_span(std::string_view text) {
    spans.push_back(read_span(source, text, "a number", limit::cpu_id));
  }
  void take_repeat(std::string_view text) {
    repeat = source.number(text, "a repeat count", 1, limit::ranks);
  }
  void finish_entry(std::string_view text) {
    const int end = (entries.empty() ? 0 : entries.back().end) + std::exchange(repeat, 1);
    if (end > limit::ranks) {
      source.fail_at(text, fmt::format("this is more than the limit of {} ranks", limit::ranks));
    }
    entries.push_back({std::exchange(spans, {}), end});
  }

  void take_bus_id(std::string_view text) {
    const auto fields = split(text, ":.");
    const std::size_t bus = fields.size() - 3;
    objects.device = lower_case(fmt::format("pci:{:0>4}:{:0>2}:{:0>2}.{}", bus > 0 ? fields[0] : "",
                                            fields[bus], fields[bus + 1], fields[bus + 2]));
  }

  void take_type(std::string_view text) {
    const std::string word = lower_case(text);
    if (std::ranges::count(keywords, word) > 0) {
      keyword = word;
    } else if (const auto level = level_named(word)) {
      objects.level = *level;
    } else if (names_devices(word)) {
      objects.device = word;
    } else {
      refuse_type(text);
    }
  }

  [[noreturn]] void refuse_type(std::string_view text) const {
    std::string words = "hwthread, core, l1cache to l5cache, die, numa, socket, machine, gpu, nic";
    for (const std::string_view word : keywords) words.append(", ").append(word);
    if (keywords.front() == "none") words += ", user:CPUS, rank:CPUS";
    std::vector<std::string_view> known = keywords;
    known.insert(known.end(), level_names.begin(), level_names.end());
    known.insert(known.end(), {"package", "gpu"});
    const auto meant = closest_word(text, known);
    source.fail_at(text, fmt::format("unknown type '{}'; {}", printable(text),
                                     meant ? fmt::format("did you mean {}?", *meant)
                                           : "expected one of " + words));
  }

  void take_no_type(std::string_view /*text*/) { keyword = "slot"; }
  void take_count(std::string_view text) {
    if (!keyword.empty()) source.fail_at(text, keyword + " takes no count");
    objects.count =
        source.number(text, fmt::format("a {} count", objects.type()), 1, limit::cpu_id);
  }
  void take_per_resource(std::string_view text) {
    per_resource = source.number(text, "a rank count", 1, limit::ranks);
  }

  // Those that only allow what is always allowed here are passed over.
  void take_modifier(std::string_view text) {
    const std::string word = lower_case(text);
    if (word.starts_with("pe=") && keywords.front() != "none") {
      threads = source.number(text.substr(3), "a core count", 1, limit::cpu_id);
    } else if (word != "oversubscribe" && word != "overload-allowed" && word != "if-supported") {
      source.expected(text, fmt::format("a {} count", keyword.empty() ? objects.type() : keyword));
    }
  }

  void take_policy(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "nexttouch") source.fail_at(text, "Linux has no nexttouch policy; use firsttouch");
    const auto name = std::ranges::find(memory_policy_names, word);
    if (name == memory_policy_names.end()) {
      source.expected(text, "none, firsttouch, bind[:NODES] or interleave[:NODES]");
    }
    policy = static_cast<MemoryPolicy>(name - memory_policy_names.begin());
  }
};

template <typename Rule>
struct Action : nothing<Rule> {};
// clang-format off
template <> struct Action<ByPosition> : Call<&Builder::by_position> {};
template <> struct Action<ByRank> : Call<&Builder::by_rank> {};
template <> struct Action<NumberSpan> : Call<&Builder::take_span> {};
template <> struct Action<Repeat> : Call<&Builder::take_repeat> {};
template <> struct Action<Entry> : Call<&Builder::finish_entry> {};
template <> struct Action<BusId> : Call<&Builder::take_bus_id> {};
template <> struct Action<Type> : Call<&Builder::take_type> {};
template <> struct Action<NoType> : Call<&Builder::take_no_type> {};
template <> struct Action<Count> : Call<&Builder::take_count> {};
template <> struct Action<PerResource> : Call<&Builder::take_per_resource> {};
template <> struct Action<Modifier> : Call<&Builder::take_modifier> {};
template <> struct Action<Policy> : Call<&Builder::take_policy> {};
// clang-format on

}  // namespace
}  // namespace rules::binding

BindTo parse_binding(const Source& source, std::string_view text) {
  rules::binding::Builder builder{source, {"none", "rr"}};
  rules::run<rules::binding::BindToValue, rules::binding::Action>(text, builder);
  if (builder.keyword == "none") return {};
  if (builder.keyword == "rr") return {.kind = BindTo::Kind::rr};
  return {builder.kind, builder.objects, std::move(builder.entries)};
}

MapBy parse_mapping(const Source& source) {
  rules::binding::Builder builder{source, {"node", "slot", "none"}};
  rules::run<rules::binding::MapByValue, rules::binding::Action>(source.text(), builder);
  MapBy mapping{.ranks_per_host = builder.per_resource, .threads = builder.threads};
  if (builder.per_resource > 0 && builder.keyword != "node") {
    source.fail_at(source.text(),
                   fmt::format("ppr counts per node alone; for {0} on each {1}, use -map-by {1} "
                               "and -ppn with {0} times the number that a host has",
                               builder.per_resource, builder.objects.type()));
  }
  if (builder.keyword.empty()) mapping.objects = builder.objects;
  mapping.cyclic = builder.keyword == "node" && builder.per_resource == 0;
  return mapping;
}

Membind parse_membind(const Source& source) {
  rules::binding::Builder builder{source};
  rules::run<rules::binding::MembindValue, rules::binding::Action>(source.text(), builder);
  if (builder.policy < MemoryPolicy::bind && !builder.spans.empty()) {
    source.fail_at(source.text(), fmt::format("{} takes no nodes", name_of(builder.policy)));
  }
  return {builder.policy, numbers_in(builder.spans)};
}

}  // namespace roster::grammar
