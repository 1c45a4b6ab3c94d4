#include "pm/map/binder.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "grammar/source.hpp"
#include "pm/map/object_cycle.hpp"
#include "pm/map/phrases.hpp"

namespace roster {
namespace {

using RuleKind = grammar::BindTo::Kind;

// Binds the ranks of the machines that share a topology, and how far it is trusted.
class Binder {
 public:
  Binder(Plan& plan, const BindingRules& rules, const Machine& machine)
      : plan_(plan),
        rules_(rules),
        topology_(machine.topology.get()),
        assumed_(!machine.assumed.empty()) {
    if (topology_ == nullptr) return;
    for (const int cpu : topology_->cpus) position_.emplace(cpu, std::ssize(position_));
    for (const auto& [cpu, position] : position_) allowed_.push_back(cpu);
  }

  // `position` counts the rank's place on its machine, out of `positions`.
  int binding_for(int rank, int position, int positions) {
    rank_ = rank;
    if (!rules_.own_of_rank.empty() && rules_.own_of_rank[rank] >= 0) {
      return own_binding(rules_.own_of_rank[rank]);
    }
    const int index = rules_.rule_of_host[plan_.ranks[rank].host];
    const HostRule& rule = rules_.by_host[index];
    if (rule.bind.kind == RuleKind::objects || rule.bind.kind == RuleKind::rr) {
      std::vector<int>& cycle = cycles_[{index, positions}];
      if (cycle.empty()) cycle = make_cycle(rule, positions);
      return cycle[position % cycle.size()];
    }
    const auto& entries = rule.bind.entries;
    const auto entry = std::ranges::upper_bound(
        entries, rule.bind.kind == RuleKind::rank ? rank : position, {}, &grammar::CpuEntry::end);
    const auto [known, added] = by_entry_.try_emplace({index, entry - entries.begin()});
    if (added) {
      known->second = entry != entries.end() ? add_numbered(grammar::numbers_in(entry->cpus), rule)
                      : entries.empty()      ? add(begin_binding({}, ""))
                                        : add(begin_binding({}, "past the end of " + rule.text));
    }
    return known->second;
  }

  bool left_gaps() const { return left_gaps_; }

 private:
  const std::string& host() const { return plan_.host_of(rank_).name; }

  const Topology& topology() const {
    if (topology_ == nullptr) fail("the topology of {} is not known", host());
    return *topology_;
  }

  PlannedBinding begin_binding(std::vector<int> cpus, std::string rule) const {
    return {{std::move(cpus), rules_.memory.policy, rules_.memory.nodes},
            std::move(rule),
            rules_.threads,
            std::max(rules_.threads, 1)};
  }

  int add_numbered(std::vector<int> cpus, const HostRule& rule) {
    PlannedBinding binding = begin_binding(std::move(cpus), rule.text);
    binding.numbered = true;
    binding.checked = !assumed_;
    return add(std::move(binding));
  }

  std::vector<int> make_cycle(const HostRule& rule, int positions) {
    ObjectCycle cycle;
    if (rule.bind.kind == RuleKind::rr) {
      for (int i = 0; i < std::min<int>(positions, std::ssize(topology().cpus)); ++i) {
        cycle.cpus.push_back({allowed_[i]});
      }
    } else {
      try {
        cycle = deal_objects(topology(), rule.bind.objects, rule.map, positions, host());
      } catch (const Error& error) {
        fail("{}: {}", rule.text, error.what());
      }
    }
    left_gaps_ |= cycle.has_gaps;
    std::vector<int> bindings;
    for (std::vector<int>& cpus : cycle.cpus) {
      PlannedBinding binding = begin_binding(std::move(cpus), rule.text);
      if (rule.bind.objects.level <= Level::core) binding.cores_wanted = rule.bind.objects.count;
      bindings.push_back(add(std::move(binding)));
    }
    return bindings;
  }

  int own_binding(int index) {
    const auto [known, added] = by_own_rule_.try_emplace(index);
    if (!added) return known->second;
    const OwnRule& rule = rules_.own[index];
    PlannedBinding binding = rule.saved;
    binding.checked = !assumed_ || binding.cpus.empty();
    if (!rule.slot.empty()) {
      std::set<int> cpus;
      for (const grammar::SlotGroup& group : rule.slot) add_slot_cpus(rule, group, cpus);
      binding = begin_binding({cpus.begin(), cpus.end()}, "slot=" + rule.slot_text);
    }
    binding.numbered = true;
    return known->second = add(std::move(binding));
  }

  void add_slot_cpus(const OwnRule& rule, const grammar::SlotGroup& group, std::set<int>& cpus) {
    constexpr Level levels[] = {Level::socket, Level::core, Level::hwthread};
    std::vector<Part> chosen = {{.count = static_cast<int>(topology().cpus.size())}};
    const Level* level = group.size() == 1 ? levels + 1 : levels;
    for (const auto& field : group) {
      std::vector<Part> inner;
      for (const Part& outer : chosen) {
        const auto parts = topology().parts_in(*level, outer);
        if (field.empty()) inner.insert(inner.end(), parts.begin(), parts.end());
        for (const int number : grammar::numbers_in(field)) {
          if (number >= std::ssize(parts)) {
            fail("rank {}: slot={} names {} {}, but the job may use only {} there on {}", rank_,
                 grammar::printable(rule.slot_text), name_of(*level), number,
                 counted(std::ssize(parts), name_of(*level)), host());
          }
          inner.push_back(parts[number]);
        }
      }
      if (inner.empty()) fail("{} has no {}", host(), name_of(*level));
      chosen = std::move(inner);
      ++level;
    }
    for (const Part& part : chosen) {
      for (const int cpu : topology().cpus_of(part)) cpus.insert(cpu);
    }
  }

  void check_allowed(const Binding& binding) const {
    for (const int cpu : binding.cpus) {
      if (position_.contains(cpu)) continue;
      const bool barred = std::ranges::binary_search(topology().barred_cpus, cpu);
      fail("rank {} needs CPU {}, which {} {}; the CPUs allowed there are {}", rank_, cpu, host(),
           barred ? "does not allow this job" : "does not have", as_ranges(allowed_));
    }
    for (const int node : binding.memory_nodes) {
      if (assumed_ || std::ranges::binary_search(topology().memory_nodes, node)) continue;
      fail("rank {} needs memory on NUMA node {}, but the nodes allowed on {} are {}", rank_, node,
           host(), as_ranges(topology().memory_nodes));
    }
  }

  // Its CPUs, grouped by the id of the part that holds them.
  std::map<int, std::vector<int>> cpus_by(Level level, const Binding& binding) const {
    std::map<int, std::vector<int>> groups;
    for (const int cpu : binding.cpus) {
      const Part* part = topology().part_at(level, position_.at(cpu));
      if (part != nullptr) groups[part->id].push_back(cpu);
    }
    return groups;
  }

  void locate(PlannedBinding& binding) const {
    for (const auto& [level, ids] : {std::pair(Level::socket, &binding.sockets),
                                     {Level::core, &binding.cores},
                                     {Level::numa, &binding.numa_nodes}}) {
      for (const auto& group : cpus_by(level, binding)) ids->push_back(group.first);
    }
    if (binding.memory < MemoryPolicy::bind || !binding.memory_nodes.empty()) return;
    binding.memory_nodes = binding.numa_nodes;
    if (binding.cpus.empty()) {
      binding.memory = MemoryPolicy::none;
    } else if (binding.memory_nodes.empty()) {
      fail("rank {}: no NUMA node that the job may use on {} is local to CPUs {}", rank_, host(),
           as_ranges(binding.cpus));
    }
  }

  // A place for each core if there are enough of those, and else for each CPU.
  std::string omp_places(const PlannedBinding& binding) const {
    std::string places;
    if (std::ssize(binding.cores) >= binding.threads) {
      for (const auto& core : cpus_by(Level::core, binding)) {
        places += fmt::format(",{{{}}}", joined(core.second));
      }
    } else {
      for (const int cpu : binding.cpus) places += fmt::format(",{{{}}}", cpu);
    }
    return places.erase(0, 1);
  }

  int add(PlannedBinding binding) {
    if (binding.empty() && binding.rule.empty() && binding.threads == 0) return 0;
    const auto [known, added] = known_.try_emplace(binding.key(), std::ssize(plan_.bindings));
    if (!added) return known->second;
    if (binding.checked) {
      check_allowed(binding);
      locate(binding);
    }
    if (binding.threads > 0) binding.omp_places = omp_places(binding);
    plan_.bindings.push_back(std::move(binding));
    return known->second;
  }

  Plan& plan_;
  const BindingRules& rules_;
  const Topology* topology_;
  bool assumed_;
  bool left_gaps_ = false;
  int rank_ = 0;                 // the one in hand, for messages
  std::map<int, int> position_;  // in Topology::cpus, by OS id
  std::vector<int> allowed_;

  // All give indices into plan.bindings.
  std::map<std::pair<int, int>, std::vector<int>> cycles_;
  std::map<std::pair<int, std::ptrdiff_t>, int> by_entry_;
  std::unordered_map<int, int> by_own_rule_;
  std::map<PlannedBinding::Key, int> known_;
};

}  // namespace

void bind_ranks(Plan& plan, const BindingRules& rules, std::span<const int> ranks_before) {
  plan.bindings.resize(1);
  std::map<std::pair<const Topology*, bool>, Binder> binders;
  for (std::size_t index = 0; index < plan.machines.size(); ++index) {
    const Machine& machine = plan.machines[index];
    const std::pair kind(machine.topology.get(), machine.assumed.empty());
    Binder& binder = binders.try_emplace(kind, plan, rules, machine).first->second;
    int position = ranks_before[index];
    const int positions = position + static_cast<int>(machine.ranks.size());
    for (const int rank : machine.ranks) {
      plan.ranks[rank].binding = binder.binding_for(rank, position++, positions);
    }
  }
  if (std::ranges::any_of(binders, [](const auto& kind) { return kind.second.left_gaps(); })) {
    plan.notes.emplace_back("the end of a socket stays idle where a rank would straddle sockets");
  }
}

}  // namespace roster
