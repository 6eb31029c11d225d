#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "advice/screening.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::advice {
namespace {

// Daemons and the gaps of a good packing take about this share of a node, whatever the rules.
constexpr double kUsualIdleShare = 0.15;
// Only the likeliest rules are looked at for others that hold the same nodes.
constexpr std::size_t kMostToGroup = 100;
constexpr std::size_t kLargestGroup = 10;

double idle_cost_of(const ScreenedCluster& cluster, NodeIndex node) {
  const Size all = Size::of(cluster.problem().nodes[node].allocatable);
  if (all.cpus <= 0 || all.gibibytes <= 0) return 0;
  Size used;
  for (const PodIndex pod : cluster.pods_on(node)) used.add(Size::of(cluster.problem().shape_of(pod)));
  const double share = std::max({used.cpus / all.cpus, used.gibibytes / all.gibibytes,
                                 all.accelerators > 0 ? used.accelerators / all.accelerators : 0});
  return cluster.price_of(node) * std::max(0.0, 1 - kUsualIdleShare - share);
}

// Preferences count too, since a plan buys nodes to meet them.
std::map<Restriction, std::vector<NodeIndex>> nodes_by_rule(const ScreenedCluster& cluster) {
  std::map<Restriction, std::vector<NodeIndex>> all;
  for (NodeIndex node = 0; node < cluster.problem().nodes.size(); ++node) {
    if (!cluster.can_change(node)) continue;
    for (const PodIndex pod : cluster.pods_on(node)) {
      const auto add = [&](Restriction::Sort sort, const std::string& key) {
        std::vector<NodeIndex>& nodes = all[{sort, cluster.subject_of(pod), key}];
        if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
      };
      const PodShape& shape = cluster.problem().shape_of(pod);
      for (const AffinityTerm& term : shape.anti_affinity)
        add(Restriction::Sort::kAntiAffinity, term.topology_key);
      for (const auto& [weight, term] : shape.preferred_anti_affinity)
        add(Restriction::Sort::kAntiAffinity, term.topology_key);
      for (const SpreadConstraint& spread : shape.spreads)
        add(Restriction::Sort::kSpread, spread.topology_key);
    }
  }
  return all;
}

std::size_t domains_of(const ScreenedCluster& cluster, const std::vector<NodeIndex>& nodes,
                       const std::string& key) {
  std::set<std::string> domains;
  for (const NodeIndex node : nodes) domains.insert(cluster.problem().nodes[node].labels.get(key));
  return domains.size();
}

// The rule, and those that would still hold most of its nodes if it alone were lifted.
std::vector<Restriction> rules_holding_nodes_of(const LeverCandidate& single,
                                                const std::vector<LeverCandidate>& singles,
                                                const std::vector<std::vector<std::size_t>>& singles_on) {
  std::map<std::size_t, std::size_t> shared_nodes;
  for (const NodeIndex node : single.nodes) {
    for (const std::size_t other : singles_on[node]) ++shared_nodes[other];
  }
  std::vector<Restriction> group;
  for (const auto& [other, count] : shared_nodes) {
    const Restriction& rule = singles[other].restrictions.front();
    if (rule.topology_key == single.restrictions.front().topology_key && 4 * count >= 3 * single.nodes.size())
      group.push_back(rule);
  }
  std::ranges::sort(group);
  return group;
}

}  // namespace

std::vector<LeverCandidate> screen_topology(const ScreenedCluster& cluster) {
  std::vector<double> idle;
  idle.reserve(cluster.problem().nodes.size());
  for (NodeIndex node = 0; node < cluster.problem().nodes.size(); ++node)
    idle.push_back(idle_cost_of(cluster, node));

  // A rule forces a node for each of its domains, and one of those is needed anyway.
  std::vector<LeverCandidate> singles;
  for (auto& [rule, nodes] : nodes_by_rule(cluster)) {
    double cost = 0;
    for (const NodeIndex node : nodes) cost += idle[node];
    const auto forced = static_cast<double>(cost > 0 ? domains_of(cluster, nodes, rule.topology_key) : 0);
    singles.push_back(
        {{rule}, cost * std::max(forced - 1, 0.5) / static_cast<double>(nodes.size()), std::move(nodes)});
  }
  std::ranges::stable_sort(singles, std::greater(), &LeverCandidate::estimate);

  std::vector<std::vector<std::size_t>> singles_on(idle.size());
  for (std::size_t at = 0; at < singles.size(); ++at) {
    for (const NodeIndex node : singles[at].nodes) singles_on[node].push_back(at);
  }
  std::map<std::vector<Restriction>, LeverCandidate> groups;
  for (std::size_t at = 0; at < std::min(singles.size(), kMostToGroup); ++at) {
    LeverCandidate& single = singles[at];
    const std::vector<Restriction> group = rules_holding_nodes_of(single, singles, singles_on);
    if (group.size() > 1 && group.size() <= kLargestGroup)
      groups.try_emplace(group, LeverCandidate{group, single.estimate, single.nodes});
    single.estimate /= static_cast<double>(group.size());
  }
  for (auto& [group, candidate] : groups) singles.push_back(std::move(candidate));
  return singles;
}

}  // namespace nodesmith::advice
