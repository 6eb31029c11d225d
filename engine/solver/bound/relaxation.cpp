#include "solver/bound/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "solver/feasibility/host_load.hpp"

namespace nodesmith::solver {
namespace {

SiteSet possible_sites(const Compiled& compiled, ClassIndex pod_class) {
  SiteSet sites = compiled.sites_of(pod_class);
  if (!compiled.nodes.sites_are_a_sample) return sites;
  // A labelling that is not listed may suit pods that the listed ones keep apart.
  for (const SiteSet& of_pool : compiled.nodes.sites_of_pool) {
    if (sites.intersects(of_pool)) sites |= of_pool & compiled.nodes.launch_sites;
  }
  return sites;
}

// A hard spread that counts this class alone, and whose domains are known. One on capacity type or the like
// says more about the cost than one on zones.
Index telling_spread(const Compiled& compiled, ClassIndex pod_class, const std::vector<int>& classes_in) {
  if (compiled.topology.changed_by_launches || compiled.nodes.sites_are_a_sample) return kNone;
  const std::vector<Rule>& rules = compiled.profile_of(pod_class).domain_rules;
  Index found = kNone;
  for (Index at = 0; at < rules.size(); ++at) {
    const Rule& rule = rules[at];
    if (rule.test != Rule::Test::kSkew || !rule.is_hard() || !rule.self || classes_in[rule.counter] != 1)
      continue;
    if (found == kNone || compiled.vocabulary.name_of(compiled.counter(rule.counter).key) != label::kZone)
      found = at;
  }
  return found;
}

// A domain that gets a pod ends at most the skew above the emptiest. So the emptiest must reach a level at
// which all the pods fit, and every domain reaches that level.
void add_spread_demands(const Compiled& compiled, Demand& whole, Index rule_at,
                        std::vector<Demand>& demands) {
  const Rule& rule = compiled.profile_of(whole.pod_class).domain_rules[rule_at];
  const TopologyCounter& counter = compiled.counter(rule.counter);
  const std::vector<Index>& domains = compiled.sure_domains(whole.pod_class, rule_at);
  const auto running = [&](Index domain) {
    return compiled.topology.running_counts[counter.offset + domain];
  };
  const auto pods_at = [&](std::int64_t level) {
    std::int64_t available = 0;
    for (const Index domain : domains)
      available += std::max<std::int64_t>(0, level + rule.limit - running(domain));
    // The emptiest domain itself stays at the level.
    return std::ranges::any_of(domains, [&](Index domain) { return running(domain) <= level; })
               ? available - rule.limit
               : 0;
  };
  if (domains.empty()) return;
  const auto levels = std::views::iota(0, running(domains.front()) + whole.pods + 1);
  const int level = *std::ranges::partition_point(levels, [&](int low) { return pods_at(low) < whole.pods; });
  for (const Index domain : domains) {
    const auto is_there = [&](SiteIndex site) { return compiled.domain_of(site, counter) == domain; };
    Demand part = whole;
    part.sites = whole.sites.where(is_there);
    part.pods = std::min(whole.pods, level - running(domain));
    if (part.pods <= 0 || part.sites.empty()) continue;
    whole.pods -= part.pods;
    demands.push_back(std::move(part));
  }
}

// Pods beyond what the existing nodes could hold, if they held nothing else, need new nodes.
void split_off_overflow(const Compiled& compiled, Demand& demand, std::vector<Demand>& overflows) {
  if (compiled.nodes.launch_sites.includes(demand.sites)) return;
  const HostLoad empty(compiled);
  const int most = std::min(demand.pods, most_on_a_node(compiled, demand.pod_class));
  int overflow = demand.pods;
  for (const SiteIndex site : demand.sites) {
    for (const HostIndex node : compiled.site(site).existing) {
      // A claim that pods share may be attached there already.
      const bool shares = !compiled.profile_of(demand.pod_class).shared_claims.empty();
      overflow -= shares ? most
                         : empty.how_many_fit(compiled, demand.pod_class,
                                              compiled.nodes.existing[node].available, most);
      if (overflow <= 0) return;
    }
  }
  if (!demand.sites.intersects(compiled.nodes.launch_sites)) return;
  demand.pods -= overflow;
  overflows.push_back(
      {demand.pod_class, demand.sites & compiled.nodes.launch_sites, overflow, demand.request, demand.bulk});
}

// Of the pods that limit a per-node counter in which they count, a node holds no more than their highest
// limit.
void add_needs(const Compiled& compiled, LpRelaxation& problem) {
  struct CappedPods {
    SiteSet sites;
    double pods = 0;
    int limit = 0;
  };
  Interner<CounterIndex> counters;
  std::vector<CappedPods> all_capped;
  for (const Demand& demand : problem.demands) {
    if (!compiled.pods.classes[demand.pod_class].host_spreads.empty()) continue;
    const std::vector<Rule>& rules = compiled.profile_of(demand.pod_class).node_rules;
    for (auto rule = rules.begin(); rule != rules.end(); ++rule) {
      const auto is_own_cap = [&](const Rule& other) {
        return other.counter == rule->counter && other.test == Rule::Test::kAtMost && other.is_hard() &&
               other.self;
      };
      if (std::ranges::find_if(rules, is_own_cap) != rule) continue;
      CappedPods& capped = slot_at(all_capped, counters.intern(rule->counter));
      if (capped.pods == 0) capped.sites = demand.sites;
      capped.sites |= demand.sites;
      capped.pods += demand.pods;
      capped.limit = std::max(capped.limit, rule->limit);
    }
  }
  for (const CappedPods& capped : all_capped) {
    double nodes = std::ceil(capped.pods / capped.limit);
    for (const SiteIndex site : capped.sites)
      nodes -= static_cast<double>(compiled.site(site).existing.size());
    if (nodes > 0) problem.needs.push_back({capped.sites & compiled.nodes.launch_sites, nodes});
  }
}

// One of the pods that share a resource claim is charged with its devices, unless a node has them already.
void charge_shared_claims(const Compiled& compiled, LpRelaxation& problem) {
  std::vector<Demand>& demands = problem.demands;
  if (!compiled.devices) return;
  std::vector<bool> is_charged(compiled.topology.counters.size());
  for (const ExistingNode& node : compiled.nodes.existing) {
    for (const CounterIndex counter : node.counts) is_charged[counter] = true;
  }
  std::vector<Demand> charged;
  for (Demand& demand : demands) {
    const std::vector<SharedClaim>& claims = compiled.profile_of(demand.pod_class).shared_claims;
    const auto is_due = [&](const SharedClaim& claim) {
      return compiled.is_device_dim(claim.resource) && !is_charged[claim.counter];
    };
    if (std::ranges::none_of(claims, is_due)) continue;
    std::vector<Amount>& request =
        problem.own_requests.emplace_back(demand.request.begin(), demand.request.end());
    for (const SharedClaim& claim : claims) request[claim.resource] += is_due(claim) ? claim.amount : 0;
    for (const SharedClaim& claim : claims) is_charged[claim.counter] = true;
    charged.push_back({demand.pod_class, demand.sites, 1, request, demand.bulk});
    --demand.pods;
  }
  std::erase_if(demands, [](const Demand& demand) { return demand.pods == 0; });
  demands.insert(demands.end(), charged.begin(), charged.end());
}

}  // namespace

LpRelaxation relaxation_of(const Compiled& compiled, std::span<const int> placed) {
  std::vector<int> classes_in(compiled.topology.counters.size());
  for (ClassIndex at = 0; at < placed.size(); ++at) {
    for (const CounterIndex counter : compiled.profile_of(at).domain_counts)
      classes_in[counter] += placed[at] > 0 ? 1 : 0;
  }
  LpRelaxation problem;
  problem.demands.reserve(placed.size());
  for (ClassIndex at = 0; at < placed.size(); ++at) {
    if (placed[at] == 0) continue;
    Demand whole{at, possible_sites(compiled, at), placed[at], compiled.request(at),
                 compiled.pods.classes[at].bulk};
    if (const Index rule = telling_spread(compiled, at, classes_in); rule != kNone)
      add_spread_demands(compiled, whole, rule, problem.demands);
    if (whole.pods > 0) problem.demands.push_back(std::move(whole));
  }
  charge_shared_claims(compiled, problem);
  add_needs(compiled, problem);
  std::vector<Demand> overflows;
  for (Demand& demand : problem.demands) split_off_overflow(compiled, demand, overflows);
  std::erase_if(problem.demands, [](const Demand& demand) { return demand.pods == 0; });
  problem.demands.insert(problem.demands.end(), overflows.begin(), overflows.end());
  return problem;
}

}  // namespace nodesmith::solver
