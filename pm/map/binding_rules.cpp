#include "pm/map/binding_rules.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace roster {
namespace {

using BindKind = grammar::BindTo::Kind;

grammar::Source source_of(const Settings& settings, std::string_view name) {
  return {settings.origin(name), settings.text(name)};
}

HostRule make_rule(grammar::BindTo bind, const BindingRules& rules, std::string_view prefix) {
  constexpr std::string_view kind_names[] = {"none", "", "rr", "user", "rank"};
  if (bind.kind != BindKind::objects) {
    std::string text = fmt::format("{}{}", prefix, kind_names[static_cast<int>(bind.kind)]);
    return {.bind = std::move(bind), .text = std::move(text)};
  }
  grammar::Objects& objects = bind.objects;
  const bool widened = rules.threads > 0 && objects.count == 1 && objects.level <= Level::core;
  if (widened) objects.count = rules.threads;
  const grammar::Objects map = rules.mapping.objects.value_or(objects);
  if (!objects.device.empty() && map.device != objects.device) {
    fail("a binding to {} goes round those devices, and cannot be mapped by {}", objects.text(),
         map.text());
  }
  std::string text = fmt::format("{}{}", prefix, objects.text());
  if (widened && objects.level == Level::core) text = fmt::format("-threads {}", rules.threads);
  if (map != objects) text += " -map-by " + map.text();
  return {std::move(bind), map, std::move(text)};
}

TopologyDetail detail_for(const grammar::Objects& objects) {
  if (!objects.device.empty()) return TopologyDetail::devices;
  const bool cache = objects.level >= Level::l1icache && objects.level <= Level::l5cache;
  return cache ? TopologyDetail::caches : TopologyDetail::cpus;
}

}  // namespace

BindingRules BindingRules::read(const Settings& settings, std::vector<std::string>& warnings) {
  BindingRules rules;
  if (settings.is_set("ROSTER_MAP_BY")) {
    rules.mapping = grammar::parse_mapping(source_of(settings, "ROSTER_MAP_BY"));
  }
  if (settings.is_set("ROSTER_MEMBIND")) {
    rules.memory = grammar::parse_membind(source_of(settings, "ROSTER_MEMBIND"));
  }
  rules.threads = rules.mapping.threads;
  if (settings.text("ROSTER_THREADS") != "none") {
    rules.threads = static_cast<int>(settings.number("ROSTER_THREADS"));
    if (rules.mapping.threads > 0 && rules.mapping.threads != rules.threads) {
      fail("{} and PE= give different core counts", settings.origin("ROSTER_THREADS"));
    }
  }

  grammar::BindTo bind;
  if (settings.is_set("ROSTER_BIND_TO")) {
    const grammar::Source source = source_of(settings, "ROSTER_BIND_TO");
    bind = grammar::parse_binding(source, source.text());
    if (rules.mapping.objects && bind.kind != BindKind::objects) {
      warnings.push_back(fmt::format("{} has no effect with {} {}",
                                     settings.origin("ROSTER_MAP_BY"), source.origin(),
                                     grammar::printable(source.text())));
    }
  } else if (rules.threads > 0) {
    bind = {BindKind::objects, {.level = Level::core}};
  } else if (rules.mapping.objects) {
    bind = {BindKind::objects, *rules.mapping.objects};
  }
  rules.by_host.front() = make_rule(std::move(bind), rules, "-bind-to ");
  return rules;
}

void BindingRules::add_host_rule(const grammar::BindTo& bind) {
  by_host.push_back(make_rule(bind, *this, "binding="));
}

TopologyDetail BindingRules::detail_needed() const {
  using enum TopologyDetail;
  const auto binds = [](const OwnRule& rule) { return !rule.slot.empty() || !rule.saved.empty(); };
  TopologyDetail detail = std::ranges::any_of(own, binds) ? cpus : none;
  for (const int index : rule_of_host) {
    const HostRule& rule = by_host[index];
    if (rule.bind.kind == BindKind::none) continue;
    detail = std::max({detail, detail_for(rule.bind.objects), detail_for(rule.map)});
  }
  if (memory.policy == MemoryPolicy::none) return detail;
  if (detail == none && memory.policy >= MemoryPolicy::bind && memory.nodes.empty()) {
    fail(
        "-membind {0} follows each rank's CPUs, so it needs -bind-to; or name the NUMA nodes, "
        "as in {0}:0",
        name_of(memory.policy));
  }
  return std::max(detail, cpus);
}

}  // namespace roster
