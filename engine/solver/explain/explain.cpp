#include "solver/explain.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "solver/explain/funnels.hpp"
#include "solver/explain/placement.hpp"
#include "solver/explain/restore.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {
namespace {

template <typename Entry>
const Entry* entry_with(const std::vector<Entry>& entries, PodIndex pod) {
  const auto found = std::ranges::find_if(
      entries, [&](const Entry& entry) { return std::ranges::count(entry.pods, pod) > 0; });
  return found == entries.end() ? nullptr : &*found;
}

Explanation explain_pending(const solver::Compiled& compiled, const Plan& plan, PodIndex pod) {
  const Problem& problem = *compiled.problem;
  const solver::RestoredPlan restored = solver::restore(compiled, plan);
  solver::FunnelQuery query{.pod_class = restored.class_of_pod[pod], .shape = &problem.shape_of(pod)};
  Explanation explanation;
  if (const UnschedulablePods* group = entry_with(plan.unschedulable, pod)) {
    explanation.reason = group->reason;
    solver::add_funnels(restored.state, query, explanation);
    return explanation;
  }
  const solver::HostIndex host = restored.host_of_pod[pod];
  if (host == kNone)
    throw std::invalid_argument(concat("the plan does not have the pod ", problem.full_name(pod)));
  query.only_lasting_rules = true;
  solver::add_funnels(solver::PlacementState(compiled), query, explanation);
  const NewNode* node = entry_with(plan.new_nodes, pod);
  explanation.node = node != nullptr ? node->name : problem.nodes[NodeIndex(host)].name;
  explanation.reason = solver::describe_placement(restored, pod, node, explanation.pools);
  return explanation;
}

}  // namespace

Explanation explain(const Problem& problem, const SolveOptions& options, const Plan& plan, PodIndex pod) {
  if (pod >= problem.pods.size()) throw std::invalid_argument("the problem has no such pod");
  if (!problem.pods[pod].is_pending()) {
    return {.node = problem.nodes[problem.pods[pod].node].name,
            .reason = "it runs there already, and a plan moves no running pod"};
  }
  Explanation explanation;
  solver::run_with_threads(
      options.threads, [&] { explanation = explain_pending(solver::compile(problem, options), plan, pod); });
  return explanation;
}

}  // namespace nodesmith
