#include "property/neighbours.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <stdexcept>
#include <utility>

namespace nodesmith::testing::oracle {
namespace {

constexpr int kHostnameKey = 0;
constexpr std::size_t kMostPods = 8;
constexpr std::size_t kMostValues = 32;

bool has(std::uint32_t set, Index member) { return ((set >> member) & 1U) != 0; }

// Hands the pods out one at a time, each to the value that is furthest below its exact share.
SortedMap<int> hand_out(int pods, const SortedMap<int>& shares) {
  int total = 0;
  for (const auto& [value, share] : shares) total += share;
  SortedMap<int> given;
  for (int left = total > 0 ? pods : 0; left > 0; --left) {
    const auto neediest = std::ranges::max_element(shares, {}, [&](const auto& entry) {
      return std::pair((pods * entry.second) - (given.get(entry.first) * total), entry.second);
    });
    ++given[neediest->first];
  }
  return given;
}

SortedMap<int> ratio_targets(int pods, const SortedMap<int>& shares, const SortedMap<int>& running) {
  SortedMap<int> targets = hand_out(pods, shares);
  SortedMap<int> others;
  for (const auto& [value, share] : shares) {
    if (running.get(value) > targets.get(value)) {
      pods -= running.get(value);
    } else {
      others[value] = share;
    }
  }
  return others.size() == shares.size() ? targets : ratio_targets(pods, others, running);
}

// What a pod asks of a node's labels besides its node selection and its spreads.
bool has_labels_for(const Site& site, const PodShape& shape) {
  const auto reaches = [&](const Volume& volume) {
    return any_matches(volume.reachable_from, site.labels, site.name);
  };
  const auto has_key = [&](const AffinityTerm& term) { return site.labels.contains(term.topology_key); };
  return std::ranges::all_of(shape.volumes, reaches) && std::ranges::all_of(shape.affinity, has_key) &&
         (!shape.ratio || shape.ratio->shares.contains(site.labels.get(shape.ratio->key)));
}

}  // namespace

Neighbours::Neighbours(const Problem& problem, const std::vector<Site>& sites)
    : sites_(sites), keys_{std::string(label::kHostname)}, values_(1) {
  for (const PodShape& shape : problem.shapes) shapes_.push_back(&shape);
  for (const Daemon& daemon : problem.daemons) shapes_.push_back(&daemon.shape);
  if (shapes_.size() > 32) throw std::length_error("too many shapes for an exhaustive search");
  rules_.resize(shapes_.size());
  for (Index at = 0; at < shapes_.size(); ++at) {
    for (const AffinityTerm& term : shapes_[at]->anti_affinity)
      rules_[at].anti_affinity.push_back(compile(term.topology_key, term.selector));
    if (std::ranges::none_of(problem.pods,
                             [&](const Pod& pod) { return pod.shape == at && pod.is_pending(); }))
      continue;
    for (const AffinityTerm& term : shapes_[at]->affinity)
      rules_[at].affinity.push_back(compile(term.topology_key, term.selector));
    for (const SpreadConstraint& spread : shapes_[at]->spreads)
      rules_[at].spreads.push_back(compile(problem, *shapes_[at], spread));
    compile_volume_claims(*shapes_[at], rules_[at]);
    compile_ratio(problem, ShapeIndex(at), rules_[at]);
  }
  for (const Site& site : sites) {
    residents_.emplace_back();
    for (const Resident& resident : site.residents) {
      const auto shape = static_cast<Index>(std::ranges::find(shapes_, resident.shape) - shapes_.begin());
      residents_.back().push_back({.shape = shape, .terminating = resident.terminating});
    }
  }
}

int Neighbours::key_id(const std::string& key) {
  const auto id = static_cast<int>(std::ranges::find(keys_, key) - keys_.begin());
  if (id < std::ssize(keys_)) return id;
  keys_.push_back(key);
  values_.emplace_back();
  for (const Site& site : sites_) {
    const std::string* value = site.labels.find(key);
    values_.back().push_back(value != nullptr ? value_ids_.emplace(*value, value_ids_.size()).first->second
                                              : kAbsent);
  }
  if (value_ids_.size() > kMostValues) throw std::length_error("too many domains for an exhaustive search");
  return id;
}

Neighbours::Term Neighbours::compile(const std::string& key, const PodSelector& selector) {
  Term term{.key = key_id(key)};
  for (Index at = 0; at < shapes_.size(); ++at) {
    if (selector.selects(shapes_[at]->namespace_name, shapes_[at]->labels)) term.selected |= 1U << at;
  }
  return term;
}

Neighbours::Spread Neighbours::compile(const Problem& problem, const PodShape& shape,
                                       const SpreadConstraint& constraint) {
  Spread spread{compile(constraint.topology_key, constraint.selector), constraint.max_skew,
                constraint.min_domains};
  for (Index at = 0; at < sites_.size(); ++at) {
    const Site& site = sites_[at];
    const bool has_keys = std::ranges::all_of(
        shape.spreads, [&](const auto& one) { return site.labels.contains(one.topology_key); });
    spread.counts_site.push_back(
        has_keys && (!constraint.honor_node_affinity || shape.accepts(site.labels, site.name)) &&
        (!constraint.honor_taints || barring_taint(shape.tolerations, site.taints) == nullptr));
    if (!site.is_new() || !has_keys) continue;
    if (spread.term.key == kHostnameKey) {
      spread.can_add_host =
          spread.can_add_host || (can_run(site, std::vector{&shape}) && has_labels_for(site, shape) &&
                                  is_affordable(problem, site.launch));
      continue;
    }
    const int value = values_[spread.term.key][at];
    if (std::ranges::count(spread.launchable, value) == 0 && can_run(site, std::vector{&shape}))
      spread.launchable.push_back(value);
  }
  return spread;
}

void Neighbours::compile_volume_claims(const PodShape& shape, Rules& rules) {
  for (const Volume& volume : shape.volumes) {
    for (Index at = 0; at < shapes_.size() && !volume.claim.empty(); ++at) {
      if (shapes_[at]->namespace_name != shape.namespace_name ||
          std::ranges::count(shapes_[at]->volumes, volume.claim, &Volume::claim) == 0)
        continue;
      if (volume.single_pod) rules.excludes |= 1U << at;
      if (volume.single_node) rules.shares_node |= 1U << at;
      if (volume.settles_in_one_zone) rules.shares_zone |= 1U << at;
    }
  }
  if (rules.shares_zone != 0) zone_key_ = key_id(std::string(label::kZone));
}

// Each workload has one shape here.
void Neighbours::compile_ratio(const Problem& problem, ShapeIndex shape, Rules& rules) {
  const std::optional<RatioSpread>& ratio = problem.shapes[shape].ratio;
  if (!ratio) return;
  int pods = 0;
  SortedMap<int> running;
  for (const Pod& pod : problem.pods) {
    if (pod.shape != shape || pod.terminating) continue;
    ++pods;
    if (!pod.is_pending()) ++running[problem.nodes[pod.node].labels.get(ratio->key)];
  }
  rules.ratio_key = key_id(ratio->key);
  for (const auto& [value, target] : ratio_targets(pods, ratio->shares, running)) {
    if (value_ids_.contains(value)) rules.ratio_left[value_ids_[value]] = target - running.get(value);
  }
}

std::vector<Amount> Neighbours::signature(Index site) const {
  std::vector<Amount> traits;
  for (std::size_t key = 1; key < keys_.size(); ++key) traits.push_back(values_[key][site]);
  ShapeSet noticed = 0;
  for (Index at = 0; at < rules_.size(); ++at) {
    for (const Spread& spread : rules_[at].spreads) {
      traits.push_back(spread.counts_site[site] ? 1 : 0);
      noticed |= spread.term.selected;
    }
    for (const Term& term : rules_[at].affinity) noticed |= term.selected;
    for (const Term& term : rules_[at].anti_affinity) noticed |= term.selected | (1U << at);
  }
  for (const Occupant& daemon : residents_[site]) {
    if (has(noticed, daemon.shape)) traits.push_back(daemon.shape);
  }
  return traits;
}

int Neighbours::domain(std::span<const Index> nodes, Index node, int key) const {
  return key == kHostnameKey ? static_cast<int>(node) : values_[key][nodes[node]];
}

std::vector<Neighbours::Occupant> Neighbours::residents_of(std::span<const Index> nodes) const {
  std::vector<Occupant> all;
  all.reserve(32);
  for (Index node = 0; node < nodes.size(); ++node) {
    for (const Occupant& resident : residents_[nodes[node]])
      all.push_back({resident.shape, node, resident.terminating});
  }
  return all;
}

bool Neighbours::repels(std::span<const Index> nodes, const Occupant& one, const Occupant& other) const {
  const Rules& rules = rules_[one.shape];
  if (has(rules.excludes, other.shape)) return true;
  if (has(rules.shares_zone, other.shape) &&
      domain(nodes, one.node, zone_key_) != domain(nodes, other.node, zone_key_))
    return true;
  return std::ranges::any_of(rules.anti_affinity, [&](const Term& term) {
    const int here = domain(nodes, one.node, term.key);
    return has(term.selected, other.shape) && here != kAbsent && here == domain(nodes, other.node, term.key);
  });
}

bool Neighbours::can_coexist(std::span<const Index> nodes, std::span<const PodOnNode> seats) const {
  std::vector<Occupant> present = residents_of(nodes);
  for (const PodOnNode& seat : seats) {
    const Occupant pod{seat.shape, seat.node};
    for (const Occupant& other : present) {
      if (repels(nodes, pod, other) || repels(nodes, other, pod)) return false;
    }
    const Rules& rules = rules_[seat.shape];
    const auto holds_claim = [&](const Occupant& other) {
      return has(rules.shares_node, other.shape) && !other.terminating;
    };
    const auto holds_it_here = [&](const Occupant& other) {
      return holds_claim(other) && other.node == pod.node;
    };
    if (std::ranges::any_of(present, holds_claim) && std::ranges::none_of(present, holds_it_here))
      return false;
    present.push_back(pod);
    if (rules.ratio_key == kAbsent) continue;
    const auto available = rules.ratio_left.find(domain(nodes, seat.node, rules.ratio_key));
    const auto is_in_domain = [&](const PodOnNode& other) {
      return other.shape == seat.shape && domain(nodes, other.node, rules.ratio_key) == available->first;
    };
    if (available == rules.ratio_left.end() || std::ranges::count_if(seats, is_in_domain) > available->second)
      return false;
  }
  return true;
}

bool Neighbours::meets(const Spread& spread, std::span<const Index> nodes, std::span<const Occupant> present,
                       const PodOnNode& seat) const {
  const int key = spread.term.key;
  if (domain(nodes, seat.node, key) == kAbsent) return false;
  std::array<int, kMostValues> pods_in{};
  for (const Occupant& pod : present) {
    if (!pod.terminating && has(spread.term.selected, pod.shape) && spread.counts_site[nodes[pod.node]])
      ++pods_in.at(domain(nodes, pod.node, key));
  }
  std::bitset<kMostValues> domains;
  int fewest = kMostValues;
  const auto add_domain = [&](int value) {
    domains.set(value);
    fewest = std::min(fewest, pods_in.at(value));
  };
  for (const int value : spread.launchable) add_domain(value);
  for (Index node = 0; node < nodes.size(); ++node) {
    if (spread.counts_site[nodes[node]]) add_domain(domain(nodes, node, key));
  }
  if (spread.can_add_host || std::cmp_less(domains.count(), spread.min_domains)) fewest = 0;
  const int itself = has(spread.term.selected, seat.shape) ? 1 : 0;
  return pods_in.at(domain(nodes, seat.node, key)) + itself - fewest <= spread.max_skew;
}

bool Neighbours::meets_affinity(std::span<const Index> nodes, std::span<const Occupant> present,
                                const PodOnNode& seat) const {
  const std::vector<Term>& terms = rules_[seat.shape].affinity;
  ShapeSet targets = ~ShapeSet{0};
  for (const Term& term : terms) targets &= term.selected;
  bool any_target = false;
  bool all_met = true;
  for (const Term& term : terms) {
    const int here = domain(nodes, seat.node, term.key);
    if (here == kAbsent) return false;
    bool met = false;
    for (const Occupant& pod : present) {
      const int there = has(targets, pod.shape) ? domain(nodes, pod.node, term.key) : kAbsent;
      any_target = any_target || there != kAbsent;
      met = met || there == here;
    }
    all_met = all_met && met;
  }
  return all_met || (!any_target && has(targets, seat.shape));
}

std::optional<std::vector<Index>> Neighbours::find_order(std::span<const Index> nodes,
                                                         std::span<const PodOnNode> seats) const {
  std::vector<Occupant> present = residents_of(nodes);
  std::vector<Index> order;
  std::bitset<1U << kMostPods> tried;  // What comes next depends only on the set of pods placed so far.
  const auto extend = [&](const auto& again, std::uint32_t placed) -> bool {
    if (order.size() == seats.size()) return true;
    for (Index at = 0; at < seats.size(); ++at) {
      const std::uint32_t next = placed | (1U << at);
      const auto is_met = [&](const Spread& spread) { return meets(spread, nodes, present, seats[at]); };
      if (next == placed || tried.test(next) ||
          !std::ranges::all_of(rules_[seats[at].shape].spreads, is_met) ||
          !meets_affinity(nodes, present, seats[at]))
        continue;
      tried.set(next);
      order.push_back(at);
      present.push_back({seats[at].shape, seats[at].node});
      if (again(again, next)) return true;
      order.pop_back();
      present.pop_back();
    }
    return false;
  };
  return extend(extend, 0) ? std::optional(order) : std::nullopt;
}

}  // namespace nodesmith::testing::oracle
