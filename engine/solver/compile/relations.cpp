#include "solver/compile/relations.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "model/gangs.hpp"
#include "model/selector_index.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

using Test = Rule::Test;
using Source = RuleSource;

// Groups that no selector defines.
enum class GroupKind : std::uint8_t { kHolders, kPort, kVolumeClaim, kResourceClaim, kGang, kWorkload };
using GroupName =
    std::tuple<GroupKind, std::string_view, std::string_view, std::int64_t, std::int64_t, std::int64_t>;

class Relater {
 public:
  Relater(Compiled& compiled, const Census& census, const PenaltyScale& scale)
      : problem_(*compiled.problem),
        census_(census),
        scale_(scale),
        options_(compiled.options),
        vocabulary_(compiled.vocabulary),
        devices_(compiled.devices.get()) {
    out_.groups_of.resize(census.entries.size());
    out_.rules_of.resize(census.entries.size());
    out_.attachments_of.resize(census.pending_entries);
    out_.claims_of.resize(census.pending_entries);
  }

  Relations run() && {
    for (Index entry = 0; entry < census_.entries.size(); ++entry) read_selector_rules(entry);
    parallel_for(census_.entries.size(), 512, [&](Index entry) {
      selectors_.find(shape_of(entry).namespace_name, shape_of(entry).labels, out_.groups_of[entry]);
    });
    for (Index entry = 0; entry < census_.entries.size(); ++entry) join_named_groups(entry);
    count_members();
    if (devices_ != nullptr) find_allocated_claims();
    find_gangs_over_zones();
    for (Index entry = 0; entry < census_.pending_entries; ++entry) {
      add_repulsions(entry);
      add_port_rules(entry);
      add_volume_rules(entry);
      add_claim_rules(entry);
      add_gang_rule(entry);
      add_ratio_rule(entry);
      add_keep_apart_rules(entry);
      drop_idle_rules(entry);
    }
    out_.rules_of.resize(census_.pending_entries);
    drop_idle_groups();
    return std::move(out_);
  }

 private:
  // An anti-affinity term, seen from the pods that it selects.
  struct Repulsion {
    Index holders = kNone;
    Index key = kNone;
    std::int64_t penalty = 0;
    std::int64_t selected_holders = 0;
  };

  [[nodiscard]] const PodShape& shape_of(Index entry) const { return *census_.entries[entry].shape; }
  [[nodiscard]] bool is_member(Index entry, Index group) const {
    return std::ranges::binary_search(out_.groups_of[entry], group);
  }
  // Each node adds a daemon's pod, so there is no telling how many there are.
  [[nodiscard]] std::int64_t pods_of(Index entry) const {
    return entry >= census_.first_daemon ? kUnlimited
                                         : census_.entries[entry].pending + census_.entries[entry].running;
  }
  Index key_of(std::string_view name) {
    return name == label::kHostname ? TopologyCounter::kPerNode : vocabulary_.note_topology_key(name);
  }
  Index group_of(const PodSelector& selector) {
    const Index group = selector_numbers_.number(
        hash_of(selector), [&](Index at) { return *distinct_selectors_[at] == selector; });
    if (group == selectors_.size()) selectors_.add(*distinct_selectors_.emplace_back(&selector));
    return group;
  }

  // The pods that every term selects.
  Index conjunction_of(const std::vector<AffinityTerm>& terms) {
    if (terms.size() == 1) return group_of(terms.front().selector);
    PodSelector& all = conjunctions_.emplace_back(terms.front().selector);
    for (const AffinityTerm& term : terms) {
      all.labels.add(term.selector.labels);
      std::erase_if(all.namespaces, [&](const std::string& name) {
        return !std::ranges::binary_search(term.selector.namespaces, name);
      });
    }
    return group_of(all);
  }

  // In a large cluster with a few pending pods, nearly no term of a running pod does.
  bool selects_a_pending_pod(const PodSelector& selector) {
    if (!pending_) {
      pending_.emplace();
      for (Index entry = 0; entry < census_.pending_entries; ++entry) pending_->add(shape_of(entry));
    }
    return pending_->any_of(selector, [](Index) { return true; });
  }

  Index group_named(const GroupName& name) { return selectors_.size() + names_.intern(name); }
  // The pending entries come first, so a group that is new to any other is of no concern to them.
  Index group_named(const GroupName& name, Index entry) {
    return entry < census_.pending_entries || names_.find(name) != kNone ? group_named(name) : kNone;
  }
  Index port_group(const HostPort& port) {
    return group_named({GroupKind::kPort, port.protocol, port.ip, port.port, 0, 0});
  }
  Index named_group(GroupKind kind, Index entry, std::string_view name) {
    return name.empty() ? kNone : group_named({kind, shape_of(entry).namespace_name, name, 0, 0, 0}, entry);
  }
  Index workload_group(Index entry) {
    const Index workload = shape_of(entry).workload;
    return group_named({GroupKind::kWorkload, "", "", workload, workload == kNone ? entry : 0, 0}, entry);
  }

  void read_selector_rules(Index entry) {
    const PodShape& shape = shape_of(entry);
    std::vector<Relation>& rules = out_.rules_of[entry];
    const auto add = [&](Test test, Source source, Index group, std::string_view key, std::int64_t penalty) {
      rules.push_back(
          {.test = test, .source = source, .group = group, .key = key_of(key), .penalty = penalty});
    };
    for (const AffinityTerm& term : shape.anti_affinity) {
      if (entry < census_.pending_entries || selects_a_pending_pod(term.selector))
        add(Test::kAtMost, Source::kAntiAffinity, group_of(term.selector), term.topology_key, 0);
    }
    if (entry >= census_.pending_entries) return;
    has_ratios_ = has_ratios_ || shape.ratio;
    // As in kube-scheduler, a neighbour counts only if it matches every required term.
    const Index neighbours = shape.affinity.empty() ? kNone : conjunction_of(shape.affinity);
    for (const AffinityTerm& term : shape.affinity)
      add(Test::kNear, Source::kAffinity, neighbours, term.topology_key, 0);
    for (const SpreadConstraint& spread : shape.spreads) read_spread(spread, rules);
    if (options_.preference_policy == PreferencePolicy::kIgnore) return;
    for (const auto& [weight, term] : shape.preferred_affinity) {
      add(Test::kNear, Source::kAffinity, group_of(term.selector), term.topology_key, scale_.of(weight));
    }
    for (const auto& [weight, term] : shape.preferred_anti_affinity) {
      add(Test::kAtMost, Source::kAntiAffinity, group_of(term.selector), term.topology_key,
          scale_.of(weight));
    }
  }

  void read_spread(const SpreadConstraint& spread, std::vector<Relation>& rules) {
    // kube-scheduler counts no pod for an empty selector. Its author meant all, which is kept as a
    // preference.
    const bool hard = spread.required && !spread.selector.labels.empty();
    const Index key = key_of(spread.topology_key);
    if (!hard && options_.preference_policy == PreferencePolicy::kIgnore) return;
    const bool per_node = key == TopologyCounter::kPerNode;
    rules.push_back({.test = per_node ? Test::kAtMost : Test::kSkew,
                     .source = Source::kSpread,
                     .honor_node_affinity = (hard || !per_node) && spread.honor_node_affinity,
                     .honor_taints = (hard || !per_node) && spread.honor_taints,
                     .group = group_of(spread.selector),
                     .key = key,
                     .limit = spread.max_skew,
                     .min_domains = spread.min_domains,
                     .penalty = hard ? 0 : scale_.of(PenaltyScale::kSoftSpread)});
  }

  void join_named_groups(Index entry) {
    const PodShape& shape = shape_of(entry);
    std::vector<Index>& groups = out_.groups_of[entry];
    const auto selected_by = static_cast<std::ptrdiff_t>(groups.size());
    const auto join = [&](Index group) {
      const bool is_new =
          group != kNone && std::find(groups.begin() + selected_by, groups.end(), group) == groups.end();
      if (is_new) groups.push_back(group);
      return is_new;
    };
    repulsions_.resize(selectors_.size());
    for (const Relation& rule : out_.rules_of[entry]) {
      if (rule.source != Source::kAntiAffinity) continue;
      const Index holders = group_named({GroupKind::kHolders, "", "", rule.group, rule.key, rule.penalty});
      std::vector<Repulsion>& known = repulsions_[rule.group];
      auto repulsion = std::ranges::find(known, holders, &Repulsion::holders);
      if (repulsion == known.end()) repulsion = known.insert(known.end(), {holders, rule.key, rule.penalty});
      if (join(holders) && std::ranges::count(groups, rule.group) > 0)
        repulsion->selected_holders += pods_of(entry);
    }
    for (const HostPort& port : shape.host_ports) {
      const Index known = names_.size();
      const Index group = port_group(port);
      if (names_.size() > known)
        slot_at(ports_by_number_, port_numbers_.intern(port.port)).emplace_back(&port, group);
      join(group);
    }
    if (entry < census_.first_daemon) {
      for (const Volume& volume : shape.volumes)
        join(named_group(GroupKind::kVolumeClaim, entry, volume.claim));
      for (const ResourceClaim& claim : shape.claims)
        join(named_group(GroupKind::kResourceClaim, entry, claim.name));
      join(named_group(GroupKind::kGang, entry, shape.gang));
      if (has_ratios_ || options_.keep_apart) join(workload_group(entry));
    }
    std::ranges::sort(groups);
    groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  }

  void count_members() {
    out_.group_count = selectors_.size() + names_.size();
    members_.resize(out_.group_count);
    for (Index entry = 0; entry < census_.entries.size(); ++entry) {
      for (const Index group : out_.groups_of[entry]) members_[group] += pods_of(entry);
    }
  }

  void add_repulsions(Index entry) {
    for (const Index group : out_.groups_of[entry]) {
      if (group >= selectors_.size()) break;
      for (const Repulsion& repulsion : repulsions_[group]) {
        // Where the holders are exactly the selected pods, each one's own term says it all.
        const std::int64_t both = repulsion.selected_holders;
        if (both == members_[group] && both == members_[repulsion.holders]) continue;
        out_.rules_of[entry].push_back({.source = Source::kRepelled,
                                        .group = repulsion.holders,
                                        .key = repulsion.key,
                                        .penalty = repulsion.penalty});
      }
    }
  }

  void add_port_rules(Index entry) {
    for (const HostPort& port : shape_of(entry).host_ports) {
      for (const auto& [other, group] : ports_by_number_[port_numbers_.find(port.port)]) {
        if (port.conflicts_with(*other))
          out_.rules_of[entry].push_back({.source = Source::kHostPort, .group = group});
      }
    }
  }

  void add_volume_rules(Index entry) {
    const PodShape& shape = shape_of(entry);
    std::vector<Index> seen;
    for (const Volume& volume : shape.volumes) {
      Index group = named_group(GroupKind::kVolumeClaim, entry, volume.claim);
      if (group != kNone && std::ranges::count(seen, group) > 0) continue;
      seen.push_back(group);
      if (group != kNone && members_[group] == 1) group = kNone;
      if (!volume.driver.empty()) out_.attachments_of[entry].push_back({volume.driver, group});
      if (group == kNone) continue;
      std::vector<Relation>& rules = out_.rules_of[entry];
      if (volume.single_pod) {
        rules.push_back(
            {.source = Source::kSinglePodVolume, .group = group, .key = TopologyCounter::kWholeCluster});
        continue;
      }
      if (volume.single_node)
        rules.push_back({.test = Test::kNear, .source = Source::kSharedVolume, .group = group});
      if (volume.settles_in_one_zone) {
        rules.push_back({.test = Test::kNear,
                         .source = Source::kSharedVolume,
                         .group = group,
                         .key = key_of(label::kZone)});
      }
    }
  }

  void find_allocated_claims() {
    for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) {
      for (const DeviceAllocation& allocation : problem_.nodes[node].allocations) {
        const Index name = names_.find(
            GroupName{GroupKind::kResourceClaim, allocation.namespace_name, allocation.claim, 0, 0, 0});
        if (name == kNone || problem_.nodes[node].deleting ||
            !devices_->claims_on(node).contains({allocation.namespace_name, allocation.claim}))
          continue;
        out_.allocated_claims.emplace_back(node, selectors_.size() + name);
        ++members_[selectors_.size() + name];
      }
    }
  }

  void add_claim_rules(Index entry) {
    if (devices_ == nullptr) return;
    const std::vector<ResourceClaim>& claims = shape_of(entry).claims;
    for (std::size_t at = 0; at < claims.size(); ++at) {
      Index group = named_group(GroupKind::kResourceClaim, entry, claims[at].name);
      if (group != kNone && members_[group] == 1) group = kNone;
      out_.claims_of[entry].push_back({devices_->claims_of(entry)[at], group});
      if (group != kNone && !claims[at].devices.requests.empty())
        out_.rules_of[entry].push_back(
            {.test = Test::kNear, .source = Source::kSharedDevices, .group = group});
    }
  }

  void find_gangs_over_zones() {
    std::map<Index, std::vector<const PodShape*>> gangs;
    for (Index entry = 0; entry < census_.first_daemon; ++entry) {
      if (const Index group = named_group(GroupKind::kGang, entry, shape_of(entry).gang); group != kNone)
        gangs[group].push_back(&shape_of(entry));
    }
    for (const auto& [group, shapes] : gangs) {
      if (may_span_zones(shapes)) gangs_over_zones_.insert(group);
    }
  }

  void add_gang_rule(Index entry) {
    const Index group = named_group(GroupKind::kGang, entry, shape_of(entry).gang);
    if (group == kNone || gangs_over_zones_.contains(group)) return;
    out_.rules_of[entry].push_back(
        {.test = Test::kNear, .source = Source::kGang, .group = group, .key = key_of(label::kZone)});
  }

  void add_ratio_rule(Index entry) {
    const PodShape& shape = shape_of(entry);
    if (!shape.ratio) return;
    const Index group = workload_group(entry);
    const Index ratio = ratio_numbers_.number(hash_of(group), [&](Index at) {
      return out_.ratios[at].group == group && *out_.ratios[at].spread == *shape.ratio;
    });
    slot_at(out_.ratios, ratio) = {&*shape.ratio, group};
    const Index key = vocabulary_.note_topology_key(shape.ratio->key);
    out_.rules_of[entry].push_back({.source = Source::kRatio, .group = group, .key = key, .ratio = ratio});
  }

  void add_keep_apart_rules(Index entry) {
    const PodShape& shape = shape_of(entry);
    if (!options_.keep_apart || shape.workload == kNone || shape.runs_to_completion || !shape.gang.empty())
      return;
    const int replicas = census_.replicas[shape.workload];
    const std::vector<Concentration>& all_accepted = problem_.accepted_concentrations;
    const Concentration accepted =
        shape.workload < all_accepted.size() ? all_accepted[shape.workload] : Concentration{};
    const auto add = [&](std::string_view key, int at_least) {
      const int limit = std::max((replicas + 1) / 2, at_least);
      if (limit >= replicas) return;
      out_.rules_of[entry].push_back({.source = Source::kKeepApart,
                                      .group = workload_group(entry),
                                      .key = key_of(key),
                                      .limit = limit,
                                      .penalty = scale_.of(PenaltyScale::kKeepApart)});
    };
    add(label::kHostname, accepted.per_node);
    add(label::kZone, accepted.per_zone);
  }

  // Also settles each rule's `self`, and the limit of those that allow no other member.
  void drop_idle_rules(Index entry) {
    std::vector<Relation>& rules = out_.rules_of[entry];
    for (Relation& rule : rules) {
      rule.self = is_member(entry, rule.group);
      const bool has_own_limit = rule.source == Source::kSpread || rule.source == Source::kKeepApart;
      if (!has_own_limit) rule.limit = rule.self ? 1 : 0;
    }
    std::erase_if(rules, [&](const Relation& rule) {
      if (rule.test == Test::kNear) return rule.self && members_[rule.group] == 1;
      return rule.ratio == kNone && members_[rule.group] <= rule.limit;
    });
  }

  void drop_idle_groups() {
    std::vector<bool> counted(out_.group_count);
    for (Index entry = 0; entry < census_.pending_entries; ++entry) {
      for (const Relation& rule : out_.rules_of[entry]) counted[rule.group] = true;
      for (const Relations::Attachment& attachment : out_.attachments_of[entry]) {
        if (attachment.group != kNone) counted[attachment.group] = true;
      }
      for (const Relations::ClaimUse& use : out_.claims_of[entry]) {
        if (use.group != kNone) counted[use.group] = true;
      }
    }
    for (std::vector<Index>& groups : out_.groups_of)
      std::erase_if(groups, [&](Index group) { return !counted[group]; });
  }

  const Problem& problem_;
  const Census& census_;
  const PenaltyScale& scale_;
  const SolveOptions& options_;
  Vocabulary& vocabulary_;
  const CompiledDevices* devices_;
  Relations out_;

  SelectorIndex selectors_;  // Its numbers are the first groups; named groups follow.
  Numbering selector_numbers_;
  std::vector<const PodSelector*> distinct_selectors_;
  std::deque<PodSelector> conjunctions_;
  std::optional<LabelIndex> pending_;
  Interner<GroupName> names_;
  std::vector<std::int64_t> members_;
  std::vector<std::vector<Repulsion>> repulsions_;  // By selector.
  Interner<int> port_numbers_;
  std::vector<std::vector<std::pair<const HostPort*, Index>>> ports_by_number_;
  Numbering ratio_numbers_;
  std::set<Index> gangs_over_zones_;
  bool has_ratios_ = false;
};

}  // namespace

Relations relate(Compiled& compiled, const Census& census, const PenaltyScale& scale) {
  return Relater(compiled, census, scale).run();
}

}  // namespace nodesmith::solver
