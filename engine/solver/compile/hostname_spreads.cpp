#include "solver/compile/hostname_spreads.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Within the quotas that the plan starts with.
bool can_launch_at(const Compiled& compiled, Index site, std::span<const Amount> need) {
  const OfferingList& offerings = compiled.offerings_at(site);
  const std::vector<Index>& quotas = compiled.sites[site].quotas;
  const auto is_left = [&](Index quota, Amount charge) { return charge <= compiled.quotas[quota]; };
  return std::ranges::any_of(offerings.frontier, [&](Index entry) {
    const auto charges = std::span(offerings.charges).subspan(entry * quotas.size(), quotas.size());
    return fits(need, compiled.available(offerings, entry)) && std::ranges::equal(quotas, charges, is_left);
  });
}

bool can_get_new_node(const Compiled& compiled, Index pod_class, const SiteSet& launchable) {
  const auto need = compiled.request(pod_class).first(compiled.first_attachment);
  for (const Index site : launchable& compiled.choice_of(pod_class).allowed) {
    if (compiled.sites[site].quotas.empty() || can_launch_at(compiled, site, need)) return true;
  }
  const auto static_nodes = std::span(compiled.existing).subspan(compiled.problem->nodes.size());
  return std::ranges::any_of(static_nodes, [&](const ExistingNode& node) {
    return compiled.classes[pod_class].sites.has(node.site);
  });
}

// By counter: the pods, running or pending, that it counts on single nodes.
std::vector<std::int64_t> pods_by_counter(const Compiled& compiled) {
  std::vector<std::int64_t> pods(compiled.counters.size());
  for (const ExistingNode& node : compiled.existing) {
    for (const Index counter : node.counts) ++pods[counter];
  }
  for (const PodClass& pod_class : compiled.classes) {
    for (const Index counter : compiled.profiles[pod_class.profile].node_counts)
      pods[counter] += pod_class.size;
  }
  return pods;
}

std::int64_t existing_nodes_at(const Compiled& compiled, const SiteSet& sites) {
  std::int64_t nodes = 0;
  for (const Index site : sites) nodes += std::ssize(compiled.sites[site].existing);
  return nodes;
}

// A node that is launched for other pods is an empty domain.
void mark_new_hostname_domains(Compiled& compiled) {
  SiteSet eligible = compiled.no_sites();
  for (const HostSpread& spread : compiled.host_spreads) eligible |= compiled.eligible_sets[spread.eligible];
  for (const Index site : eligible& compiled.launch_sites) {
    if (can_launch_at(compiled, site, {})) compiled.sites[site].affects_topology = true;
  }
}

}  // namespace

void add_host_spreads(Compiled& compiled, std::span<const SiteSet> launchable) {
  const auto is_host_spread = [](const Rule& rule) { return rule.eligible != kNone; };
  Interner<std::pair<Index, Index>> spreads;
  std::vector<std::int64_t> pods;
  for (Index at = 0; at < compiled.classes.size(); ++at) {
    PodClass& pod_class = compiled.classes[at];
    const std::vector<Rule>& rules = compiled.profile_of(at).node_rules;
    if (std::ranges::none_of(rules, is_host_spread) || pod_class.sites.empty() ||
        can_get_new_node(compiled, at, launchable[at]))
      continue;
    if (pods.empty()) pods = pods_by_counter(compiled);
    for (std::size_t position = 0; position < rules.size(); ++position) {
      const Rule& rule = rules[position];
      // With fewer pods than nodes, some node stays empty.
      if (!is_host_spread(rule) ||
          pods[rule.counter] < existing_nodes_at(compiled, compiled.eligible_sets[rule.eligible]))
        continue;
      pod_class.host_spreads.resize(rules.size(), kNone);
      pod_class.host_spreads[position] = spreads.intern({rule.counter, rule.eligible});
    }
  }
  if (spreads.size() == 0) return;
  compiled.host_spreads_of.resize(compiled.counters.size());
  for (const auto& [counter, eligible] : spreads.things()) {
    compiled.host_spreads_of[counter].push_back(static_cast<Index>(compiled.host_spreads.size()));
    compiled.host_spreads.push_back({counter, eligible});
  }
  mark_new_hostname_domains(compiled);
}

}  // namespace nodesmith::solver
