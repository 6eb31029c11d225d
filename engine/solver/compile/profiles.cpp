#include "solver/compile/profiles.hpp"

#include <tuple>

#include "solver/compile/ratio.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

class Profiler {
 public:
  Profiler(Compiled& compiled, const Census& census, const Relations& relations,
           const NodeConstraintSets& constraints, const SiteMatcher& matcher)
      : compiled_(compiled),
        census_(census),
        relations_(relations),
        constraints_(constraints),
        matcher_(matcher),
        first_counter_(relations.group_count, kNone),
        ratio_counters_(relations.ratios.size(), kNone) {}

  std::vector<Index> run() && {
    std::vector<Index> profile_of = number_profiles();
    compiled_.pods.profiles.resize(entries_.size());
    std::vector<std::size_t> first_rule;
    for (const Index entry : entries_) {
      first_rule.push_back(rules_.size());
      for (const Relation& relation : relations_.rules_of[entry]) rules_.push_back(rule_for(entry, relation));
      add_shared_claims(entry, compiled_.pods.profiles[first_rule.size() - 1]);
    }
    parallel_for(entries_.size(), 1024,
                 [&](Index at) { complete(compiled_.pods.profiles[at], entries_[at], first_rule[at]); });
    compiled_.topology.eligible_sets = eligible_sets_.things();
    count_daemons();
    count_running_pods();
    add_ratio_limits();
    return profile_of;
  }

 private:
  struct CounterInfo {
    CounterIndex next = kNone;  // Of the same group.
    bool skips_terminating = false;
    bool counts_ports = false;
  };

  [[nodiscard]] const PodShape& shape_of(Index entry) const { return *census_.entries[entry].shape; }

  [[nodiscard]] Index demand_of(Index entry) const {
    return compiled_.devices ? compiled_.devices->demand_of(entry) : kNone;
  }

  std::vector<Index> number_profiles() {
    const auto identity = [&](Index entry) {
      return std::tuple<Index, Index, std::int32_t, const std::string&, const std::vector<Index>&,
                        const std::vector<Relation>&>(
          constraints_.of_entry(entry), demand_of(entry), shape_of(entry).priority,
          shape_of(entry).unschedulable_reason, relations_.groups_of[entry], relations_.rules_of[entry]);
    };
    std::vector<std::uint64_t> hashes(census_.pending_entries);
    parallel_for(hashes.size(), 4096, [&](Index entry) { hashes[entry] = hash_of(identity(entry)); });
    Numbering numbering;
    std::vector<Index> profile_of;
    for (Index entry = 0; entry < hashes.size(); ++entry) {
      profile_of.push_back(numbering.number(hashes[entry], [&](Index at) {
        return identity(entries_[at]) == identity(entry) &&
               relations_.attachments_of[entries_[at]] == relations_.attachments_of[entry];
      }));
      if (profile_of.back() == entries_.size()) entries_.push_back(entry);
    }
    return profile_of;
  }

  void for_each_counter(Index entry, const auto& visit) const {
    for (const Index group : relations_.groups_of[entry]) {
      for (CounterIndex counter = first_counter_[group]; counter != kNone; counter = info_[counter].next)
        visit(counter);
    }
  }

  CounterIndex counter_for(Index group, Index key, Index eligible = kNone, bool skips_terminating = false) {
    for (CounterIndex at = first_counter_[group]; at != kNone; at = info_[at].next) {
      const TopologyCounter& counter = compiled_.counter(at);
      if (counter.key == key && counter.eligible == eligible &&
          info_[at].skips_terminating == skips_terminating)
        return at;
    }
    std::vector<int>& counts = compiled_.topology.running_counts;
    compiled_.topology.counters.push_back({key, eligible, counts.size()});
    if (key != TopologyCounter::kPerNode)
      counts.resize(counts.size() +
                    (key == TopologyCounter::kWholeCluster ? 2 : compiled_.vocabulary.id_count(key)));
    info_.push_back({first_counter_[group], skips_terminating});
    return first_counter_[group] = CounterIndex(info_.size() - 1);
  }

  Index eligible_for_spread(Index entry, const Relation& relation) {
    const Index asked = inclusion_policies_.intern(
        {constraints_.of_entry(entry), relation.honor_node_affinity, relation.honor_taints});
    if (asked < eligible_by_policies_.size()) return eligible_by_policies_[asked];
    const PodShape& shape = shape_of(entry);
    SiteSet sites = matcher_.all();
    for (const SpreadConstraint& spread : shape.spreads) {
      if (spread.required) sites &= matcher_.with_key(spread.topology_key);
    }
    if (relation.honor_node_affinity) sites &= matcher_.accepted_by(shape);
    if (relation.honor_taints) sites &= matcher_.tolerated(shape.tolerations, /*hard=*/true);
    return eligible_by_policies_.emplace_back(eligible_sets_.intern(sites));
  }

  // A pod is the first of its group if no other is on a node that has the key of any of its terms.
  Index eligible_anywhere(Index entry, const Relation& relation) {
    if (keeps_together(relation.source)) return kNone;
    SiteSet sites = compiled_.no_sites();
    for (const Relation& other : relations_.rules_of[entry]) {
      if (other.test != Rule::Test::kNear || other.group != relation.group ||
          other.penalty != relation.penalty)
        continue;
      if (other.key == TopologyCounter::kPerNode) return kNone;
      sites |= matcher_.with_key(compiled_.vocabulary.name_of(other.key));
    }
    return eligible_sets_.intern(sites);
  }

  Rule rule_for(Index entry, const Relation& relation) {
    const Index eligible = relation.test == Rule::Test::kSkew ? eligible_for_spread(entry, relation) : kNone;
    const bool per_node = relation.key == TopologyCounter::kPerNode;
    // A claim or a gang is free to move once the pods on its node have ended.
    const bool skips_terminating =
        relation.source == RuleSource::kSpread || relation.source == RuleSource::kRatio ||
        relation.source == RuleSource::kKeepApart || relation.source == RuleSource::kGang ||
        (keeps_together(relation.source) && per_node);
    Rule rule{.test = relation.test,
              .source = relation.source,
              .self = relation.self,
              .counter = counter_for(relation.group, relation.key, eligible, skips_terminating),
              .limit = relation.limit,
              .min_domains = relation.min_domains,
              .limits = relation.ratio,
              .penalty = relation.penalty};
    if (rule.test == Rule::Test::kNear && rule.self) {
      rule.anywhere = counter_for(relation.group, TopologyCounter::kWholeCluster,
                                  eligible_anywhere(entry, relation), skips_terminating);
    }
    if (rule.source == RuleSource::kSpread && per_node && rule.is_hard())
      rule.eligible = eligible_for_spread(entry, relation);
    if (rule.source == RuleSource::kHostPort) info_[rule.counter].counts_ports = true;
    if (rule.source == RuleSource::kRatio) ratio_counters_[relation.ratio] = rule.counter;
    return rule;
  }

  void add_shared_claims(Index entry, Profile& profile) {
    for (const auto& [driver, group] : relations_.attachments_of[entry]) {
      const Index dim = compiled_.attachment_dim(driver);
      if (group != kNone && dim != kNone)
        profile.shared_claims.push_back({counter_for(group, TopologyCounter::kPerNode), dim});
    }
    for (const auto& [claim, group] : relations_.claims_of[entry]) {
      for (Index dim = compiled_.first_device; group != kNone && dim < compiled_.first_attachment; ++dim) {
        if (const Amount amount =
                compiled_.devices->dimensions()[dim - compiled_.first_device].of_claim[claim];
            amount > 0)
          profile.shared_claims.push_back({counter_for(group, TopologyCounter::kPerNode), dim, amount});
      }
    }
  }

  void complete(Profile& profile, Index entry, std::size_t first_rule) const {
    profile.shape = &shape_of(entry);
    profile.node_choice = constraints_.of_entry(entry);
    profile.demand = demand_of(entry);
    for (const Rule& rule : std::span(rules_).subspan(first_rule, relations_.rules_of[entry].size())) {
      (compiled_.counter(rule.counter).is_per_node() ? profile.node_rules : profile.domain_rules)
          .push_back(rule);
    }
    for_each_counter(entry, [&](CounterIndex counter) {
      (compiled_.counter(counter).is_per_node() ? profile.node_counts : profile.domain_counts)
          .push_back(counter);
    });
  }

  void count_on(ExistingNode& node, CounterIndex at) {
    const TopologyCounter& counter = compiled_.counter(at);
    if (counter.is_per_node()) {
      node.counts.push_back(at);
    } else if (compiled_.counts_at(node.site, counter)) {
      node.counts_in_domains = true;
      ++compiled_.topology.running_counts[counter.offset + compiled_.domain_of(node.site, counter)];
    }
  }

  void count_daemons() {
    for (Site& site : compiled_.nodes.sites) {
      for (const Index daemon : site.daemons) {
        for_each_counter(census_.first_daemon + daemon,
                         [&](CounterIndex counter) { site.daemon_counts.push_back(counter); });
      }
    }
    // The daemons of an existing node count through their pods, but for the ports of one that is still
    // starting.
    for (ExistingNode& node : compiled_.nodes.existing) {
      const bool is_new = node.node == kNone;
      for (const CounterIndex counter : compiled_.site(node.site).daemon_counts) {
        if (is_new || (info_[counter].counts_ports && !compiled_.problem->nodes[node.node].initialized))
          count_on(node, counter);
      }
    }
  }

  void count_running_pods() {
    for (const PodIndex at : census_.running_pods) {
      const Pod& pod = compiled_.problem->pods[at];
      for_each_counter(census_.entry_of_shape[pod.shape], [&](CounterIndex counter) {
        if (!pod.terminating || !info_[counter].skips_terminating)
          count_on(compiled_.nodes.existing[HostIndex(pod.node)], counter);
      });
    }
    for (const auto& [node, group] : relations_.allocated_claims) {
      for (CounterIndex counter = first_counter_[group]; counter != kNone; counter = info_[counter].next)
        count_on(compiled_.nodes.existing[HostIndex(node)], counter);
    }
  }

  void add_ratio_limits() {
    if (relations_.ratios.empty()) return;
    std::vector<int> pending(compiled_.topology.counters.size());
    for (Index entry = 0; entry < census_.pending_entries; ++entry) {
      for_each_counter(entry,
                       [&](CounterIndex counter) { pending[counter] += census_.entries[entry].pending; });
    }
    const Vocabulary& vocabulary = compiled_.vocabulary;
    for (Index at = 0; at < relations_.ratios.size(); ++at) {
      const TopologyCounter& counter = compiled_.counter(ratio_counters_[at]);
      int pods = pending[ratio_counters_[at]];
      SortedMap<int> running;
      for (Index id = 0; id < vocabulary.id_count(counter.key); ++id) {
        const int count = compiled_.topology.running_counts[counter.offset + id];
        pods += count;
        if (id != Vocabulary::kAbsent && count > 0) running[vocabulary.sample(counter.key, id)] = count;
      }
      std::vector<int>& limits =
          compiled_.topology.domain_limits.emplace_back(vocabulary.id_count(counter.key));
      for (const auto& [value, target] : ratio_targets(relations_.ratios[at].spread->shares, pods, running)) {
        if (const Index id = vocabulary.known_id(counter.key, value); id != kNone) limits[id] = target;
      }
    }
  }

  Compiled& compiled_;
  const Census& census_;
  const Relations& relations_;
  const NodeConstraintSets& constraints_;
  const SiteMatcher& matcher_;

  std::vector<Index> entries_;               // One for each profile.
  std::vector<Rule> rules_;                  // Of all profiles, one after the other.
  std::vector<CounterIndex> first_counter_;  // By group.
  IndexedVector<CounterIndex, CounterInfo> info_;
  std::vector<CounterIndex> ratio_counters_;
  Interner<SiteSet> eligible_sets_;
  Interner<std::tuple<Index, bool, bool>> inclusion_policies_;
  std::vector<Index> eligible_by_policies_;
};

}  // namespace

std::vector<Index> add_profiles(Compiled& compiled, const Census& census, const Relations& relations,
                                const NodeConstraintSets& constraints, const SiteMatcher& matcher) {
  return Profiler(compiled, census, relations, constraints, matcher).run();
}

}  // namespace nodesmith::solver
