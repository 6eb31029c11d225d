#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "verifier/audit.hpp"
#include "verifier/domains.hpp"
#include "verifier/order_search.hpp"
#include "verifier/pod_counts.hpp"

namespace nodesmith::verifier {
namespace {

struct SpreadRule {
  const SpreadConstraint* constraint = nullptr;
  const DomainCounts* counts = nullptr;
  bool minimum_is_zero = false;
};

struct Rules {
  std::vector<SpreadRule> spreads;
  std::vector<const DomainCounts*> affinity;
  std::vector<DomainCounts*> anti_affinity;
};

// Puts pods on their nodes one at a time, and checks each as kube-scheduler's filters would.
class TopologyReplay {
 public:
  // Starts with all nodes, the running pods, and the daemon pods of new nodes.
  explicit TopologyReplay(const Audit& audit) : audit_(audit), domains_(audit) {
    for_each_early_pod([&](const PodShape& shape, Index, bool) { learn_anti_affinity(shape); });
    std::vector<bool> learnt(audit.problem.shapes.size());
    for (const AuditedHost& host : audit.hosts) {
      for (const PodIndex pod : host.placed) {
        if (!learnt[audit.problem.pods[pod].shape]) learn_all_rules(audit.problem.shape_of(pod));
        learnt[audit.problem.pods[pod].shape] = true;
      }
    }
    for_each_early_pod(
        [&](const PodShape& shape, Index host, bool terminating) { land(shape, host, terminating); });
  }

  // A rule that would refuse the pod now, among those whose result can depend on the order.
  [[nodiscard]] std::optional<std::string> unmet_spread_or_affinity(const PodShape& shape,
                                                                    const AuditedHost& host) {
    for (const SpreadRule& rule : rules_[&shape].spreads) {
      if (auto violation = unmet_spread(rule, shape, host)) return violation;
    }
    return unmet_affinity(shape, host);
  }

  [[nodiscard]] std::optional<std::string> unmet_anti_affinity(const PodShape& shape,
                                                               const AuditedHost& host) {
    for (const DomainCounts* counts : rules_[&shape].anti_affinity) {
      const std::string* value = host.labels.find(counts->query->key);
      if (value != nullptr && counts->selected_in(*value) > 0)
        return concat("its anti-affinity selects a pod in ", counts->query->key, "=", *value);
    }
    for (const DomainCounts* counts : all_counts_.that_select(shape)) {
      const std::string* value = host.labels.find(counts->query->key);
      if (value != nullptr && counts->repelled_from.contains(*value))
        return concat("a pod in ", counts->query->key, "=", *value, " has anti-affinity to it");
    }
    return std::nullopt;
  }

  void land(const PodShape& shape, Index host_index, bool terminating = false) {
    const AuditedHost& host = audit_.hosts[host_index];
    all_counts_.count(shape, host, host_index, terminating);
    for (DomainCounts* counts : rules_[&shape].anti_affinity) {
      if (const std::string* value = host.labels.find(counts->query->key))
        counts->repelled_from.insert(*value);
    }
  }

  // Before any pod has landed.
  [[nodiscard]] OrderProblem order_problem(std::span<const PodIndex> pods) {
    OrderProblem problem;
    // The total of a counter has no domain.
    std::map<std::pair<const DomainCounts*, std::optional<std::string_view>>, Index> numbers;
    std::map<const DomainCounts*, Index> domain_lists;
    const auto tally = [&](const DomainCounts* counts, const std::string* value) {
      const auto [at, is_new] = numbers.try_emplace(
          {counts, value != nullptr ? std::optional<std::string_view>(*value) : std::nullopt},
          numbers.size());
      if (is_new)
        problem.tallies.push_back(value != nullptr ? counts->selected_in(*value)
                                                   : static_cast<int>(counts->selected.size()));
      return at->second;
    };
    const auto domains_of = [&](const DomainCounts* counts) {
      const auto [at, is_new] = domain_lists.try_emplace(counts, domain_lists.size());
      if (!is_new) return at->second;
      problem.domains.emplace_back();
      for (const std::string& value : counts->query->nodes->values)
        problem.domains.back().push_back(tally(counts, &value));
      return at->second;
    };
    for (const PodIndex pod : pods) {
      const PodShape& shape = audit_.problem.shape_of(pod);
      const Labels& labels = audit_.hosts[audit_.host_of[pod]].labels;
      OrderedPod ordered{.may_start_group = true};
      for (const auto& [spread, counts, minimum_is_zero] : rules_[&shape].spreads) {
        const std::string* value = labels.find(spread->topology_key);
        if (value == nullptr || spread->selector.labels.empty()) continue;
        ordered.spreads.push_back(
            {tally(counts, value),
             minimum_is_zero || counts->query->nodes->values.empty() ? kNone : domains_of(counts),
             spread->max_skew - (counts->query->selects(shape) ? 1 : 0)});
      }
      for (const DomainCounts* counts : rules_[&shape].affinity) {
        if (const std::string* value = labels.find(counts->query->key))
          ordered.affinities.push_back({tally(counts, value), tally(counts, nullptr)});
        ordered.may_start_group = ordered.may_start_group && counts->query->selects(shape);
      }
      problem.pods.push_back(std::move(ordered));
    }
    // Only what some pod tests is counted.
    for (std::size_t at = 0; at < pods.size(); ++at) {
      const Index host = audit_.host_of[pods[at]];
      for (const DomainCounts* counts : all_counts_.that_select(audit_.problem.shape_of(pods[at]))) {
        const std::string* value = audit_.hosts[host].labels.find(counts->query->key);
        if (value == nullptr || (counts->query->nodes != nullptr && !counts->query->nodes->includes[host]))
          continue;
        for (const auto domain :
             {std::optional<std::string_view>(*value), std::optional<std::string_view>()}) {
          if (const auto known = numbers.find({counts, domain}); known != numbers.end())
            problem.pods[at].adds_to.push_back(known->second);
        }
      }
    }
    return problem;
  }

 private:
  void for_each_early_pod(const auto& visit) const {
    for (Index at = 0; at < audit_.hosts.size(); ++at) {
      const AuditedHost& host = audit_.hosts[at];
      for (const PodIndex pod : host.bound)
        visit(audit_.problem.shape_of(pod), at, audit_.problem.pods[pod].terminating);
      if (host.planned == nullptr) continue;
      for (const Daemon* daemon : host.daemons) visit(daemon->shape, at, false);
    }
  }

  void learn_anti_affinity(const PodShape& shape) {
    std::vector<DomainCounts*>& known = rules_[&shape].anti_affinity;
    if (!known.empty()) return;
    for (const AffinityTerm& term : shape.anti_affinity)
      known.push_back(&all_counts_.ask({.key = term.topology_key, .selectors = {term.selector}}));
  }

  void learn_all_rules(const PodShape& shape) {
    learn_anti_affinity(shape);
    Rules& rules = rules_[&shape];
    // Only a pod that matches every affinity term counts for any of them.
    std::set<PodSelector> all_terms;
    for (const AffinityTerm& term : shape.affinity) all_terms.insert(term.selector);
    for (const AffinityTerm& term : shape.affinity)
      rules.affinity.push_back(&all_counts_.ask({.key = term.topology_key, .selectors = all_terms}));
    for (const SpreadConstraint& spread : shape.spreads) {
      if (!spread.required) continue;
      const EligibleNodes& nodes = domains_.nodes_for(shape, spread);
      const bool minimum_is_zero =
          std::cmp_less(nodes.values.size(), spread.min_domains) ||
          (spread.topology_key == label::kHostname ? domains_.could_launch_for(shape)
                                                   : domains_.could_open_another(shape, spread));
      const DomainCounts& counts =
          all_counts_.ask({.key = spread.topology_key, .selectors = {spread.selector}, .nodes = &nodes});
      rules.spreads.push_back({&spread, &counts, minimum_is_zero});
    }
  }

  static std::optional<std::string> unmet_spread(const SpreadRule& rule, const PodShape& shape,
                                                 const AuditedHost& host) {
    const SpreadConstraint& spread = *rule.constraint;
    const std::string* value = host.labels.find(spread.topology_key);
    if (value == nullptr) return concat("the node lacks its spread key ", spread.topology_key);
    // kube-scheduler counts no pod for an empty selector.
    if (spread.selector.labels.empty()) return std::nullopt;
    const int count = rule.counts->selected_in(*value) + (rule.counts->query->selects(shape) ? 1 : 0);
    int minimum = 0;
    if (!rule.minimum_is_zero && count > spread.max_skew) {
      minimum = std::numeric_limits<int>::max();
      for (const std::string& domain : rule.counts->query->nodes->values)
        minimum = std::min(minimum, rule.counts->selected_in(domain));
    }
    const int skew = count - minimum;
    if (skew <= spread.max_skew) return std::nullopt;
    return concat("its spread has a skew of ", skew, " in ", spread.topology_key, "=", *value, ", above ",
                  spread.max_skew);
  }

  std::optional<std::string> unmet_affinity(const PodShape& shape, const AuditedHost& host) {
    const std::vector<const DomainCounts*>& terms = rules_[&shape].affinity;
    const bool starts_the_group = std::ranges::all_of(terms, [&](const DomainCounts* counts) {
      return counts->selected.empty() && counts->query->selects(shape);
    });
    for (const DomainCounts* counts : terms) {
      const std::string& key = counts->query->key;
      const std::string* value = host.labels.find(key);
      if (value == nullptr) return concat("the node lacks its affinity key ", key);
      if (!starts_the_group && counts->selected_in(*value) == 0)
        return concat("its affinity selects no pod in ", key, "=", *value);
    }
    return std::nullopt;
  }

  const Audit& audit_;
  SpreadDomains domains_;
  PodCounts all_counts_;
  std::unordered_map<const PodShape*, Rules> rules_;
};

std::vector<PodIndex> placed_pods(const Audit& audit) {
  std::vector<PodIndex> placed;
  for (const AuditedHost& host : audit.hosts)
    placed.insert(placed.end(), host.placed.begin(), host.placed.end());
  return placed;
}

}  // namespace

PodOrder find_order(const Audit& audit) {
  const std::vector<PodIndex> placed = placed_pods(audit);
  const FoundOrder found = search_order(TopologyReplay(audit).order_problem(placed));
  PodOrder order{.is_undecided = found.is_undecided};
  for (const Index at : found.pods) order.pods.push_back(placed[at]);
  return order;
}

void check_topology(Audit& audit) {
  const std::vector<PodIndex> placed = placed_pods(audit);
  const bool has_order = !audit.plan.placement_order.empty();
  const auto [order, is_undecided] = has_order ? PodOrder{audit.plan.placement_order} : find_order(audit);
  const std::string_view caveat = has_order      ? ""
                                  : is_undecided ? ", in the best order that was found; give the plan its own"
                                                 : ", and no order of placing avoids all such faults";
  if (std::multiset(order.begin(), order.end()) != std::multiset(placed.begin(), placed.end())) {
    audit.report("the placement order is not the placed pods, each once");
    return;
  }
  TopologyReplay replay(audit);
  for (const PodIndex pod : order) {
    const PodShape& shape = audit.problem.shape_of(pod);
    const AuditedHost& host = audit.hosts[audit.host_of[pod]];
    if (const auto violation = replay.unmet_spread_or_affinity(shape, host)) {
      audit.report(audit.problem.full_name(pod), " on ", host.name, ": ", *violation, caveat);
    }
    if (const auto violation = replay.unmet_anti_affinity(shape, host))
      audit.report(audit.problem.full_name(pod), " on ", host.name, ": ", *violation);
    replay.land(shape, audit.host_of[pod]);
  }
}

}  // namespace nodesmith::verifier
