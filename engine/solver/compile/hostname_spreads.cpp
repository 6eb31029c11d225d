#include "solver/compile/hostname_spreads.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Within the quotas that the plan starts with.
bool can_launch_at(const Compiled& compiled, SiteIndex site, AmountSpan need) {
  return std::ranges::any_of(compiled.offerings_at(site).frontier, [&](Index entry) {
    return fits(need, compiled.available({site, entry})) &&
           compiled.exceeded_quota({site, entry}, compiled.nodes.quotas) == kNone;
  });
}

bool can_get_new_node(const Compiled& compiled, ClassIndex pod_class, const SiteSet& launchable) {
  const auto need = compiled.request(pod_class).first(compiled.first_attachment);
  const auto has_offer = [&](SiteIndex site) {
    return compiled.site(site).quotas.empty() || can_launch_at(compiled, site, need);
  };
  if (std::ranges::any_of(launchable & compiled.choice_of(pod_class).allowed, has_offer)) return true;
  const auto static_nodes = std::span(compiled.nodes.existing).subspan(compiled.problem->nodes.size());
  return std::ranges::any_of(
      static_nodes, [&](const ExistingNode& node) { return compiled.sites_of(pod_class).has(node.site); });
}

// The pods, running or pending, that each counter counts on single nodes.
IndexedVector<CounterIndex, std::int64_t> pods_by_counter(const Compiled& compiled) {
  IndexedVector<CounterIndex, std::int64_t> pods(compiled.topology.counters.size());
  for (const ExistingNode& node : compiled.nodes.existing) {
    for (const CounterIndex counter : node.counts) ++pods[counter];
  }
  for (const PodClass& pod_class : compiled.pods.classes) {
    for (const CounterIndex counter : compiled.pods.profiles[pod_class.profile].node_counts)
      pods[counter] += pod_class.size;
  }
  return pods;
}

std::int64_t existing_nodes_at(const Compiled& compiled, const SiteSet& sites) {
  std::int64_t nodes = 0;
  for (const SiteIndex site : sites) nodes += std::ssize(compiled.site(site).existing);
  return nodes;
}

// A node that is launched for other pods is an empty domain.
void mark_new_hostname_domains(Compiled& compiled) {
  SiteSet eligible = compiled.no_sites();
  for (const HostSpread& spread : compiled.topology.host_spreads)
    eligible |= compiled.topology.eligible_sets[spread.eligible];
  for (const SiteIndex site : eligible& compiled.nodes.launch_sites) {
    if (can_launch_at(compiled, site, {})) compiled.nodes.sites[site].affects_topology = true;
  }
}

}  // namespace

void add_host_spreads(Compiled& compiled, std::span<const SiteSet> launchable) {
  const auto is_host_spread = [](const Rule& rule) { return rule.eligible != kNone; };
  Interner<std::pair<CounterIndex, Index>> spreads;
  IndexedVector<CounterIndex, std::int64_t> pods;
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    PodClass& pod_class = compiled.pods.classes[at];
    const std::vector<Rule>& rules = compiled.profile_of(at).node_rules;
    if (std::ranges::none_of(rules, is_host_spread) || pod_class.sites.empty() ||
        can_get_new_node(compiled, at, launchable[at]))
      continue;
    if (pods.empty()) pods = pods_by_counter(compiled);
    for (std::size_t position = 0; position < rules.size(); ++position) {
      const Rule& rule = rules[position];
      // With fewer pods than nodes, some node stays empty.
      if (!is_host_spread(rule) ||
          pods[rule.counter] < existing_nodes_at(compiled, compiled.topology.eligible_sets[rule.eligible]))
        continue;
      pod_class.host_spreads.resize(rules.size(), kNone);
      pod_class.host_spreads[position] = spreads.intern({rule.counter, rule.eligible});
    }
  }
  if (spreads.size() == 0) return;
  compiled.topology.host_spreads_of.resize(compiled.topology.counters.size());
  for (const auto& [counter, eligible] : spreads.things()) {
    compiled.topology.host_spreads_of[counter].push_back(
        static_cast<Index>(compiled.topology.host_spreads.size()));
    compiled.topology.host_spreads.push_back({counter, eligible});
  }
  mark_new_hostname_domains(compiled);
}

}  // namespace nodesmith::solver
