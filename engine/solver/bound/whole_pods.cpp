#include "solver/bound/whole_pods.hpp"

#include <algorithm>
#include <cmath>

#include "solver/lp/pattern_program.hpp"

namespace nodesmith::solver {
namespace {

// Where a node of nearly the best value for money holds more pods than this, whole pods fill it about as well
// as split ones.
constexpr double kMostPodsInANode = 32;

bool is_worth_trying(const Compiled& compiled, const LpRelaxation& problem, const LpSolution& lp) {
  SiteSet sites = compiled.no_sites();
  double pods = 0;
  double value = 0;
  for (std::size_t at = 0; at < problem.demands.size(); ++at) {
    sites |= problem.demands[at].sites;
    pods += problem.demands[at].pods;
    value += lp.values[at] * problem.demands[at].pods;
  }
  if (pods <= 4 * kMostPodsInANode) return true;
  for (const SiteIndex site : sites& compiled.nodes.launch_sites) {
    const OfferingList& offerings = compiled.offerings_at(site);
    for (const Index entry : offerings.frontier) {
      const double price = offerings.entries[entry].price;
      if (price * pods > kMostPodsInANode * value &&
          worth(compiled.available(offerings, entry), lp.prices[site]) > 0.98 * price)
        return false;
    }
  }
  return true;
}

}  // namespace

double bound_with_whole_pods(const Compiled& compiled, const LpRelaxation& problem, const LpSolution& lp,
                             std::int64_t work, const Deadline& deadline) {
  if (deadline.is_over() || !is_worth_trying(compiled, problem, lp)) return 0;
  // The inverse of the basis is dense.
  const auto most_kinds = static_cast<std::size_t>(std::cbrt(static_cast<double>(work)));
  std::vector<PatternProgram::PodKind> kinds;
  std::vector<const Demand*> samples;
  Numbering numbering;
  SiteSet sites = compiled.no_sites();
  for (const Demand& demand : problem.demands) {
    // Leaving pods out only lowers the bound. Those that fit on an existing node may cost nothing.
    if (!compiled.nodes.launch_sites.includes(demand.sites)) continue;
    const auto request = demand.request;
    const int most = most_on_a_node(compiled, demand.pod_class);
    const Index kind = numbering.number(hash_of(request, demand.sites), [&](Index at) {
      return most == kUnlimited && kinds[at].most_on_a_node == most && samples[at]->sites == demand.sites &&
             std::ranges::equal(kinds[at].need, request);
    });
    if (kind > most_kinds) return 0;
    if (kind == kinds.size()) {
      kinds.push_back({{request.begin(), request.end()}, 0, most});
      samples.push_back(&demand);
    }
    kinds[kind].pods += demand.pods;
    sites |= demand.sites;
  }
  if (kinds.empty()) return 0;

  std::vector<PatternProgram::Container> containers;
  Interner<std::pair<Index, std::vector<Index>>> seen;
  for (const SiteIndex site : sites) {
    std::vector<Index> admitted;
    for (Index kind = 0; kind < kinds.size(); ++kind) {
      if (samples[kind]->sites.has(site)) admitted.push_back(kind);
    }
    if (const Index known = seen.size(); seen.intern({compiled.site(site).offering_list, admitted}) < known)
      continue;
    const OfferingList& offerings = compiled.offerings_at(site);
    std::vector<double> totals(compiled.dims());
    for (const Index kind : admitted) add_times(totals, kinds[kind].need, kinds[kind].pods);
    for (const Index entry : offerings.frontier) {
      const auto available = compiled.available(offerings, entry);
      containers.push_back({offerings.entries[entry].price, {available.begin(), available.end()}, admitted});
      // Nothing more expensive is of use than a node that holds everything.
      if (std::ranges::equal(totals, available,
                             [](double total, Amount has) { return total <= static_cast<double>(has); }))
        break;
    }
  }
  PatternProgram program(std::move(kinds), std::move(containers));
  // Loose tolerances first: they are mostly enough, and leave a bound whenever the time ends.
  const double close_enough = deadline.has_time_limit() ? 1e-4 : 0.025;
  double bound = 0;
  PatternProgram::WorkLimits effort{.work = work / 2, .knapsack_steps = 1000, .tolerance = 0.01};
  for (int round = 0; round < (deadline.has_time_limit() ? 6 : 2) && !deadline.is_over(); ++round) {
    program.solve(effort, deadline);
    bound = std::max(bound, program.prove({0, 100 * effort.knapsack_steps, effort.tolerance}, deadline));
    if (bound >= (1 - close_enough) * program.objective()) break;
    effort.knapsack_steps *= 4;
    effort.tolerance /= deadline.has_time_limit() ? 4 : 1;
  }
  return bound;
}

}  // namespace nodesmith::solver
