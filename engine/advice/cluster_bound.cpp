#include "advice/cluster_bound.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "advice/after.hpp"
#include "base/text.hpp"
#include "disruption/blockers.hpp"
#include "model/applying.hpp"
#include "solver/deadline.hpp"
#include "solver/solve.hpp"

namespace nodesmith::advice {
namespace {

// Turns a cluster into a problem of pending pods, of which every consolidation is a valid plan.
class RelaxedCluster {
 public:
  RelaxedCluster(Problem problem, const disruption::Consolidation& result, const disruption::Options& options)
      : problem_(std::move(problem)), pods_on_(problem_.nodes.size()), is_blocked_(problem_.nodes.size()) {
    disruption::complete_pdbs(problem_);
    const std::vector<NodeIndex> placed = destinations(problem_, result.plan);
    keep_pods(problem_,
              [&](PodIndex pod) { return !problem_.pods[pod].is_pending() || placed[pod] != kNone; });
    for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
      if (!problem_.pods[pod].is_pending()) pods_on_[problem_.pods[pod].node].push_back(pod);
    }
    const disruption::Blockers blockers(problem_, options);
    for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) {
      // A budget is free again once the nodes that use it up have gone.
      const disruption::Blocker blocker = blockers.main_blocker(node);
      is_blocked_[node] = !blocker.empty() && blocker.code != disruption::BlockerCode::kBudgetUsedUp &&
                          !std::ranges::binary_search(result.removed, node);
      if (is_blocked_[node]) blocked_cost_ += problem_.nodes[node].price.value_or(0);
    }
  }

  [[nodiscard]] double blocked_cost() const { return blocked_cost_; }

  [[nodiscard]] Problem take() && {
    note_label_keys();
    drop_broken_rules();
    for (NodePool& pool : problem_.pools) {
      pool.weight = 0;
      pool.min_values = {};
      if (!pool.replicas) pool.limits = {};
    }
    offer_running_nodes();
    empty_other_nodes();
    return std::move(problem_);
  }

 private:
  [[nodiscard]] bool goes_with_node(PodIndex pod) const {
    return problem_.pods[pod].daemon || problem_.terms_of(pod).mirror;
  }
  // An unpriced node costs nothing here, so it may as well stay.
  [[nodiscard]] bool stays(NodeIndex node) const { return is_blocked_[node] || !problem_.nodes[node].price; }

  void note_label_keys() {
    const auto note = [this](const PodShape& shape) {
      for (const auto& [key, values] : shape.node_selector) keys_.insert(key);
      for (const Requirements& term : shape.required_terms) {
        for (const auto& [key, values] : term) keys_.insert(key);
      }
    };
    for (const PodShape& shape : problem_.shapes) note(shape);
    for (const Daemon& daemon : problem_.daemons) note(daemon.shape);
    keys_.erase(std::string(label::kHostname));
  }

  // Those that a node like it would have, as far as any rule can tell.
  [[nodiscard]] Labels labels_like(const Node& node) const {
    Labels labels{{std::string(label::kInstanceType), node.labels.get(label::kInstanceType, "unknown")}};
    for (const auto& [key, value] : node.labels) {
      if (keys_.contains(key)) labels[key] = value;
    }
    return labels;
  }

  [[nodiscard]] bool repels_a_neighbour(PodIndex pod) const {
    for (const AffinityTerm& term : problem_.shape_of(pod).anti_affinity) {
      if (term.topology_key != label::kHostname) continue;
      for (const PodIndex other : pods_on_[problem_.pods[pod].node]) {
        const PodShape& shape = problem_.shape_of(other);
        if (other != pod && term.selector.selects(shape.namespace_name, shape.labels)) return true;
      }
    }
    return false;
  }

  // What is left is requests, node constraints and anti-affinity between the pods of a node.
  void drop_broken_rules() {
    std::vector<bool> is_misplaced(problem_.shapes.size());
    std::vector<bool> is_too_close(problem_.shapes.size());
    for (NodeIndex at = 0; at < problem_.nodes.size(); ++at) {
      if (is_blocked_[at]) continue;
      const Labels labels = labels_like(problem_.nodes[at]);
      for (const PodIndex pod : pods_on_[at]) {
        const ShapeIndex index = problem_.pods[pod].shape;
        const PodShape& shape = problem_.shapes[index];
        if (!shape.accepts(labels) || barring_taint(shape.tolerations, problem_.nodes[at].taints) != nullptr)
          is_misplaced[index] = true;
        if (repels_a_neighbour(pod)) is_too_close[index] = true;
      }
    }
    const auto shapes = std::exchange(problem_.shapes, {});
    for (ShapeIndex at = 0; at < shapes.size(); ++at) {
      const PodShape& shape = shapes[at];
      PodShape loose{.namespace_name = shape.namespace_name,
                     .labels = shape.labels,
                     .requests = shape.requests,
                     .tolerations = {{.test = Toleration::Match::kExists}}};
      if (!is_misplaced[at]) {
        loose.node_selector = shape.node_selector;
        loose.required_terms = shape.required_terms;
        loose.tolerations = shape.tolerations;
      }
      for (const AffinityTerm& term : shape.anti_affinity) {
        if (term.topology_key == label::kHostname && !is_too_close[at]) loose.anti_affinity.push_back(term);
      }
      problem_.shapes.push_back(std::move(loose));
    }
  }

  // Such that a new node has as much for other pods as this one has, whichever daemons it runs.
  [[nodiscard]] Resources allocatable_like(NodeIndex at, const Labels& labels) const {
    Resources allocatable = problem_.nodes[at].allocatable;
    Resources used;
    for (const PodIndex pod : pods_on_[at]) add_to(used, problem_.shape_of(pod).requests);
    for (const auto& [name, amount] : used) allocatable[name] = std::max(amount, allocatable.get(name));
    for (const PodIndex pod : pods_on_[at]) {
      if (!goes_with_node(pod)) continue;
      for (const auto& [name, amount] : problem_.shape_of(pod).requests) allocatable[name] -= amount;
    }
    for (const Daemon& daemon : problem_.daemons) {
      if (daemon.runs_on(labels, problem_.nodes[at].taints)) add_to(allocatable, daemon.shape.requests);
    }
    return allocatable;
  }

  // A pool for each set of taints, with a type for each sort of node.
  void offer_running_nodes() {
    std::map<std::vector<Taint>, std::map<std::pair<Labels, double>, Resources>> sorts;
    for (NodeIndex at = 0; at < problem_.nodes.size(); ++at) {
      if (stays(at)) continue;
      const Node& node = problem_.nodes[at];
      const Labels labels = labels_like(node);
      Resources& most = sorts[node.taints][{labels, node.price.value_or(0)}];
      for (const auto& [name, amount] : allocatable_like(at, labels))
        most[name] = std::max(amount, most.get(name));
    }
    const auto anywhere = std::make_shared<const Requirements>();
    for (const auto& [taints, types] : sorts) {
      Catalog catalog;
      std::vector<std::string> names;  // The pool lists them, so that special types may be bought too.
      for (const auto& [sort, allocatable] : types) {
        const auto& [labels, price] = sort;
        catalog.types.push_back({.name = names.emplace_back(labels.get(label::kInstanceType)),
                                 .labels = Requirements::equal_to(labels),
                                 .capacity = allocatable,
                                 .allocatable = allocatable,
                                 .offerings = {{.requirements = anywhere, .price = price}}});
      }
      problem_.pools.push_back(
          {.name = concat("running nodes ", problem_.pools.size()),
           .requirements = {{std::string(label::kInstanceType), Operator::kIn, std::move(names)}},
           .taints = taints,
           .catalog = std::make_shared<const Catalog>(std::move(catalog))});
    }
  }

  void empty_other_nodes() {
    keep_pods(problem_, [this](PodIndex at) {
      const Pod& pod = problem_.pods[at];
      return pod.is_pending() || is_blocked_[pod.node] || !(pod.terminating || goes_with_node(at));
    });
    IndexedVector<NodeIndex, Node> staying;
    std::vector<NodeIndex> positions(problem_.nodes.size(), kNone);
    for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) {
      if (is_blocked_[node]) positions[node] = staying.next_index();
      if (stays(node)) staying.push_back(problem_.nodes[node]);
    }
    for (Pod& pod : problem_.pods) {
      if (!pod.is_pending()) pod.node = positions[pod.node];
    }
    problem_.nodes = std::move(staying);
  }

  Problem problem_;
  std::vector<std::vector<PodIndex>> pods_on_;  // By node.
  std::vector<bool> is_blocked_;                // By node.
  double blocked_cost_ = 0;
  std::set<std::string, std::less<>> keys_;  // The node labels that some pod asks about.
};

}  // namespace

double cluster_lower_bound(const Problem& problem, const disruption::Consolidation& result,
                           const disruption::Options& options) {
  const solver::Deadline deadline(options.solve);
  RelaxedCluster cluster(problem, result, options);
  double bound = cluster.blocked_cost();
  const double cost = bill_after(problem, result).instances;
  const SolveOptions hard_rules{.preference_policy = PreferencePolicy::kIgnore,
                                .threads = options.solve.threads};
  solver::unless_stopped([&] {
    bound += lower_bound_of(std::move(cluster).take(), hard_rules, cost - bound, {.give_up_at = &deadline});
  });
  // Rounding may leave a tight bound a hair above the cost. Anything more is a bug, and is left to show.
  return std::abs(bound - cost) <= 1e-9 * cost ? cost : bound;
}

}  // namespace nodesmith::advice
