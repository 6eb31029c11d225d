#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "advice/screening.hpp"
#include "disruption/blockers.hpp"

namespace nodesmith::advice {
namespace {

// A node with no waste of its own may still go, if its pods fit on others.
constexpr double kLeastWaste = 0.05;

using Guards = std::set<Restriction>;

// Says what would have to be lifted for a node to be free.
class GuardFinder {
 public:
  explicit GuardFinder(const ScreenedCluster& cluster) : cluster_(cluster), problem_(cluster.problem()) {
    for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
      if (problem_.terms_of(pod).protected_until != Time::min()) annotated_[problem_.full_name(pod)] = pod;
    }
    for (const NodePool& pool : problem_.pools) {
      const std::vector<NodeIndex> nodes = cluster.nodes_of_pool(pool.name);
      if (nodes.size() > 1 &&
          std::ranges::all_of(nodes, [&](NodeIndex node) { return problem_.nodes[node].do_not_disrupt; }))
        annotated_pools_.insert(pool.name);
    }
    note_pdbs();
  }

  // None if something keeps it that is no rule of its owners', such as a Job.
  [[nodiscard]] std::optional<Guards> guards_of(const disruption::KeptNode& kept) const {
    Guards guards;
    for (const disruption::Blocker& blocker : kept.blockers) {
      const Guards own = guards_of(blocker, problem_.nodes[kept.node]);
      if (own.empty()) return std::nullopt;
      guards.insert(own.begin(), own.end());
    }
    return guards;
  }

 private:
  using Sort = Restriction::Sort;

  void note_pdbs() {
    const disruption::Blockers blockers(problem_, Time());
    std::vector<int> pods(problem_.pdbs.size());
    std::vector<bool> has_unready(pods.size());
    for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
      if (problem_.pods[pod].terminating || problem_.pods[pod].buffer) continue;
      for (const Index pdb : blockers.budgets_of(pod)) {
        ++pods[pdb];
        if (!problem_.terms_of(pod).ready) has_unready[pdb] = true;
      }
    }
    for (std::size_t at = 0; at < pods.size(); ++at) {
      const PodDisruptionBudget& pdb = problem_.pdbs[at];
      const auto add = [&](Sort sort) {
        of_pdb_[pdb.namespace_name + '/' + pdb.name].insert(
            {sort, {"PodDisruptionBudget", pdb.namespace_name, pdb.name}});
      };
      if (pdb.allowance(pods[at], pods[at]) == 0) add(Sort::kStrictPdb);
      if (has_unready[at] && !pdb.always_evicts_unready) add(Sort::kUnreadyPdb);
    }
  }

  [[nodiscard]] Guards guards_of(const disruption::Blocker& blocker, const Node& node) const {
    using disruption::BlockerCode;
    const Workload pool{"NodePool", "", node.pool};
    switch (blocker.code) {
      case BlockerCode::kPodDisruptionBudget: {
        const auto found = of_pdb_.find(blocker.name());
        return found != of_pdb_.end() ? found->second : Guards();
      }
      case BlockerCode::kDoNotDisrupt:
        if (const auto pod = annotated_.find(blocker.name()); pod != annotated_.end())
          return {{Sort::kPodAnnotation, cluster_.subject_of(pod->second)}};
        return {{Sort::kNodeAnnotation,
                 annotated_pools_.contains(node.pool) ? pool : Workload{"Node", "", node.name}}};
      case BlockerCode::kNeverConsolidated:
      case BlockerCode::kWhenEmpty:
        return {{Sort::kPoolPolicy, pool}};
      case BlockerCode::kBalanced:
        return {{Sort::kPoolPolicy, {"NodePool", "", std::string(blocker.name())}}};
      case BlockerCode::kZeroBudget:
        return {{Sort::kPoolBudget, pool}};
      case BlockerCode::kGang:
        if (blocker.details.size() < 2) return {};
        return {{Sort::kGangBudget,
                 {"NodePool", "", blocker.details[1]},
                 "",
                 static_cast<int>(blocker.numbers[0])}};
      default:
        return {};
    }
  }

  const ScreenedCluster& cluster_;
  const Problem& problem_;
  std::map<std::string, PodIndex, std::less<>> annotated_;  // By `namespace/name`.
  std::map<std::string, Guards, std::less<>> of_pdb_;       // Likewise.
  std::set<std::string> annotated_pools_;
};

// For each set of guards, the nodes that exactly those keep, and their waste.
std::map<Guards, LeverCandidate> by_guards(const ScreenedCluster& cluster,
                                           const disruption::Consolidation& result) {
  const GuardFinder finder(cluster);
  std::map<Guards, LeverCandidate> exact;
  std::vector<NodeIndex> guarded;
  for (const disruption::KeptNode& kept : result.kept) {
    if (const std::optional<Guards> guards = finder.guards_of(kept)) {
      exact[*guards].nodes.push_back(kept.node);
      guarded.push_back(kept.node);
    }
  }
  if (guarded.empty()) return {};
  const std::vector<double> worth = cluster.worth_of_pods_on(guarded);
  for (auto& [guards, candidate] : exact) {
    candidate.restrictions.assign(guards.begin(), guards.end());
    for (const NodeIndex node : candidate.nodes) {
      double waste = cluster.price_of(node);
      for (const PodIndex pod : cluster.pods_on(node)) waste -= worth[cluster.problem().pods[pod].shape];
      candidate.estimate += std::max(waste, kLeastWaste * cluster.price_of(node));
    }
  }
  return exact;
}

}  // namespace

std::vector<LeverCandidate> screen_guards(const ScreenedCluster& cluster,
                                          const disruption::Consolidation& result) {
  const std::map<Guards, LeverCandidate> exact = by_guards(cluster, result);
  std::multimap<Restriction, const LeverCandidate*> by_first;
  for (const auto& [guards, own] : exact) by_first.emplace(*guards.begin(), &own);
  std::vector<LeverCandidate> candidates;
  for (const auto& [guards, own] : exact) {
    // Lifting these also frees the nodes that only some of them keep.
    LeverCandidate whole = own;
    for (const Restriction& guard : guards) {
      for (auto [at, end] = by_first.equal_range(guard); at != end; ++at) {
        const LeverCandidate& part = *at->second;
        if (&part == &own || !std::ranges::includes(guards, part.restrictions)) continue;
        whole.estimate += part.estimate;
        whole.nodes.insert(whole.nodes.end(), part.nodes.begin(), part.nodes.end());
      }
    }
    if (2 * own.estimate >= whole.estimate) candidates.push_back(std::move(whole));
  }
  return candidates;
}

}  // namespace nodesmith::advice
