#include "pm/map/request.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "bootstrap/allocation/allocation.hpp"
#include "grammar/limits.hpp"
#include "pm/map/phrases.hpp"
#include "pm/map/plan_file.hpp"
#include "pm/map/rank_maps.hpp"
#include "pm/map/slot_fill.hpp"

namespace roster {
namespace {

class RequestReader {
 public:
  RequestReader(const Settings& settings, const PlacementOptions& options,
                const char* const* environment)
      : settings_(settings), options_(options), environment_(environment) {}

  Request read() {
    request_.scheduler = find_scheduler(settings_, environment_);
    if (options_.plan_file.empty()) {
      rules_ = BindingRules::read(settings_, request_.warnings);
      read_host_lists();
      assign_hosts();
    } else {
      read_saved_plan();
    }
    keep_hosts_in_use();
    request_.hosts_left_out = static_cast<int>(table_.hosts.size() - request_.hosts.size());
    request_.detail = rules_.detail_needed();
    request_.rules = std::make_shared<const BindingRules>(std::move(rules_));
    request_.warnings.insert(request_.warnings.end(), table_.warnings.begin(),
                             table_.warnings.end());
    return std::move(request_);
  }

 private:
  std::optional<int> count_setting(std::string_view name) const {
    if (settings_.text(name) == "slots") return std::nullopt;
    return static_cast<int>(settings_.number(name));
  }

  int ranks_per_host() const {
    const int from_mapping = rules_.mapping.ranks_per_host;
    const int count = count_setting("ROSTER_PPN").value_or(from_mapping);
    if (from_mapping > 0 && count != from_mapping) {
      fail("{} and ppr: give different counts", settings_.origin("ROSTER_PPN"));
    }
    return count;
  }

  HostList read_list_of(const AppOptions& app) {
    if (!app.hosts.empty()) return table_.read_list("-hosts", app.hosts);
    if (!app.host_file.empty()) return table_.read_file(app.host_file);
    if (std::string hosts = settings_.text("ROSTER_HOSTS"); !hosts.empty()) {
      return table_.read_list(settings_.origin("ROSTER_HOSTS"), std::move(hosts));
    }
    const std::string path = settings_.text("ROSTER_HOSTFILE");
    if (!path.empty() && path != "NULL") return table_.read_file(path);  // NULL is POE's "none"
    if (request_.scheduler.empty()) return table_.this_host_alone();
    return table_.read_allocation(read_allocation(request_.scheduler, environment_));
  }

  // In Hydra's order: -skip-launch-node, -ppn, -order-nodes.
  void adjust(std::vector<SlotEntry>& entries) const {
    if (settings_.yes("ROSTER_SKIP_LAUNCH_NODE")) {
      std::erase_if(entries, [&](SlotEntry entry) {
        // Schedulers often add the domain to a name that the host itself gives without.
        const std::string& name = table_.hosts[entry.host].name;
        return is_this_host(name) || is_this_host(name.substr(0, name.find('.')));
      });
      if (entries.empty()) {
        fail("{} leaves no host to run on", settings_.origin("ROSTER_SKIP_LAUNCH_NODE"));
      }
    }
    if (const int count = ranks_per_host(); count > 0) {
      for (SlotEntry& entry : entries) entry.slots = count;
    }
    const std::string order = settings_.text("ROSTER_ORDER_NODES");
    if (order == "listed") return;
    const int sign = order == "ascending" ? 1 : -1;
    std::ranges::stable_sort(entries, {}, [&](SlotEntry entry) { return sign * entry.slots; });
  }

  void read_host_lists() {
    std::map<std::pair<std::string_view, std::string_view>, int> list_indices;
    const std::optional<int> default_ranks = count_setting("ROSTER_PROCS");
    for (const AppOptions& app : options_.apps) {
      const auto [index, added] =
          list_indices.try_emplace({app.hosts, app.host_file}, std::ssize(lists_));
      fill_.apps.push_back({index->second, app.ranks ? app.ranks : default_ranks});
      if (!added) continue;
      HostList& list = lists_.emplace_back(read_list_of(app));
      adjust(list.written);
      adjust(list.merged);
      fill_.lists.push_back(list.merged);
      request_.slots = add_slots(request_.slots, total_slots(list.merged));
      if (!list.given && ranks_per_host() == 0) continue;
      for (const auto [host, slots] : list.merged) {
        table_.hosts[host].slots = add_slots(table_.hosts[host].slots, slots);
      }
    }
  }

  void assign_hosts() {
    const std::string map = settings_.text("ROSTER_RANKMAP");
    const std::string rank_file = settings_.text("ROSTER_RANKFILE");
    const bool by_node = rules_.mapping.cyclic;
    if (!map.empty() + !rank_file.empty() + by_node > 1) {
      fail("-rankmap, -rankfile and -map-by node each choose the hosts; give one of them");
    }
    if (!rank_file.empty()) return follow_rank_file(rank_file);
    if (map.starts_with('@')) return follow_map(grammar::Source::file(map.substr(1)));
    if (!map.empty()) return follow_map({settings_.origin("ROSTER_RANKMAP"), map});
    if (by_node) return follow_map({"-map-by", "cyclic"});

    fill_.ranks_before = options_.ranks_before;
    for (const ListedHost& host : table_.hosts) {
      fill_.most_ranks.push_back(host.limited ? host.most_ranks : std::numeric_limits<int>::max());
    }
    Assignment assignment = fill_.fill();
    request_.host_of_rank = std::move(assignment.host_of_rank);
    request_.app_sizes = std::move(assignment.app_sizes);
    const int count = ranks_per_host();
    request_.app_rules.assign(fill_.apps.size(),
                              count > 0 ? fmt::format("-ppn {}", count) : "slots");
    refill_ = rules_.threads > 0 && count == 0 &&
              rules_.by_host.front().bind.kind == grammar::BindTo::Kind::objects;
  }

  // For what places the whole job: the one app without -n takes the ranks that are left.
  const HostList& fit_apps_to(int length, std::string_view what) {
    if (lists_.size() > 1) fail("{} places the whole job, so its segments must share hosts", what);
    int left = length;
    SlotFill::App* open = nullptr;
    for (SlotFill::App& app : fill_.apps) {
      if (!app.ranks && open != nullptr) fail("with {}, all segments but one need -n", what);
      if (!app.ranks) open = &app;
      left = std::max(0, left - app.ranks.value_or(0));
    }
    if (open != nullptr) {
      if (left == 0) fail("{} has no rank left for the segment without -n", what);
      open->ranks = left;
    }
    return lists_.front();
  }

  void follow_map(const grammar::Source& source) {
    using enum grammar::RankMap::Kind;
    const grammar::RankMap map = grammar::parse_rank_map(source);
    if (map.kind == list || map.kind == grid) fit_apps_to(map.length, "this -rankmap");
    request_.app_sizes = fill_.app_sizes();
    std::vector<int> totals(lists_.size());
    for (std::size_t app = 0; app < fill_.apps.size(); ++app) {
      totals[fill_.apps[app].list] += request_.app_sizes[app];
    }
    std::vector<std::vector<int>> dealt;
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      dealt.push_back(apply_rank_map(source, map, lists_[i], totals[i], table_));
    }
    std::vector<int> taken(lists_.size());
    for (std::size_t app = 0; app < fill_.apps.size(); ++app) {
      const int index = fill_.apps[app].list;
      std::copy_n(dealt[index].begin() + taken[index], request_.app_sizes[app],
                  std::back_inserter(request_.host_of_rank));
      taken[index] += request_.app_sizes[app];
    }
    request_.grid = map.grid;
    request_.app_rules.assign(fill_.apps.size(),
                              map.kind == list ? "-rankmap" : "-rankmap " + map.text());
  }

  void follow_rank_file(const std::string& path) {
    request_.host_of_rank = read_rank_file(path, lists_.front(), table_, rules_);
    const int listed = static_cast<int>(request_.host_of_rank.size());
    fit_apps_to(listed, "-rankfile");
    request_.app_sizes = fill_.app_sizes();
    const int ranks = std::reduce(request_.app_sizes.begin(), request_.app_sizes.end());
    if (ranks > listed) fail("{} has no line for rank {}", path, listed);
    request_.host_of_rank.resize(ranks);
    request_.app_rules.assign(fill_.apps.size(), "-rankfile");
  }

  void read_saved_plan() {
    read_plan_file(options_.plan_file, request_, table_, rules_);
    const auto& sizes = request_.app_sizes;
    if (options_.any_apps) return;
    if (sizes.size() != options_.apps.size()) {
      fail("{} is a plan for {}, but the command line has {}", options_.plan_file,
           counted(std::ssize(sizes), "program"), options_.apps.size());
    }
    for (std::size_t app = 0; app < sizes.size(); ++app) {
      const int asked = options_.apps[app].ranks.value_or(sizes[app]);
      if (asked != sizes[app]) {
        fail("-n {} does not match the {} in {}", asked, counted(sizes[app], "rank"),
             options_.plan_file);
      }
    }
  }

  // Numbers the hosts anew, by their first rank, and leaves out those without any.
  void keep_hosts_in_use() {
    for (const grammar::BindTo& bind : table_.bindings) rules_.add_host_rule(bind);
    std::vector<int> kept_as(table_.hosts.size(), -1);
    std::vector<int> room;
    const auto keep = [&](int& index) {
      if (kept_as[index] < 0) {
        const ListedHost& host = table_.hosts[index];
        kept_as[index] = static_cast<int>(request_.hosts.size());
        request_.hosts.push_back(host);
        rules_.rule_of_host.push_back(host.binding + 1);
        room.push_back(host.limited ? host.most_ranks : std::numeric_limits<int>::max());
      }
      index = kept_as[index];
    };
    for (int& host : request_.host_of_rank) keep(host);
    if (refill_) {
      for (auto& entries : fill_.lists) {
        const std::size_t reach = options_.ranks_before + request_.host_of_rank.size();
        entries.resize(std::min(entries.size(), reach));
        for (SlotEntry& entry : entries) keep(entry.host);
      }
      fill_.most_ranks = room;
      request_.refill = std::make_shared<const SlotFill>(std::move(fill_));
    }
    for (const int host : request_.host_of_rank) {
      if (room[host]-- == 0) {
        fail("the map puts more ranks on {} than its max-slots allow", request_.hosts[host].name);
      }
    }
  }

  const Settings& settings_;
  const PlacementOptions& options_;
  const char* const* environment_;
  Request request_;
  BindingRules rules_;
  HostTable table_;
  std::vector<HostList> lists_;
  SlotFill fill_;
  bool refill_ = false;
};

}  // namespace

Request read_request(const Settings& settings, const PlacementOptions& options,
                     const char* const* environment) {
  return RequestReader(settings, options, environment).read();
}

}  // namespace roster
