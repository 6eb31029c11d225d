#include "solver/placer.hpp"

#include <vector>

#include "solver/feasibility/placement_state.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {
namespace {

solver::Compiled compile_with_threads(const Problem& problem, const SolveOptions& options) {
  solver::Compiled compiled;
  solver::run_with_threads(options.threads, [&] { compiled = solver::compile(problem, options); });
  return compiled;
}

}  // namespace

struct Placer::State {
  State(const Problem& problem, const SolveOptions& options)
      : compiled(compile_with_threads(problem, options)),
        cluster(compiled),
        class_of(problem.pods.size(), kNone) {
    for (Index at = 0; at < compiled.classes.size(); ++at) {
      for (const PodIndex pod : compiled.pods_of(at)) class_of[pod] = at;
    }
  }

  solver::Compiled compiled;
  solver::Cluster cluster;
  std::vector<Index> class_of;
};

Placer::Placer(const Problem& problem, const SolveOptions& options)
    : state_(std::make_unique<State>(problem, options)) {}

Placer::~Placer() = default;

Placer::Answer Placer::filter(PodIndex pod, NodeIndex node) const {
  const solver::Cluster& cluster = state_->cluster;
  const Index pod_class = state_->class_of[pod];
  if (cluster.hosts()[node].load.room_for(state_->compiled, pod_class, cluster.room(node), 1) == 0) return {};
  const solver::Verdict verdict = cluster.judge(pod_class, node);
  if (verdict.most > 0) return {Fit::kNow, verdict.regret.preferences};
  return {verdict.refusal != nullptr ? Fit::kNotYet : Fit::kNever};
}

void Placer::place(PodIndex pod, NodeIndex node) {
  state_->cluster.place(state_->class_of[pod], node, 1, {});
}

void narrow_to_kubernetes(Problem& problem) {
  problem.pools.clear();
  for (PodShape& shape : problem.shapes) {
    shape.ratio.reset();
    for (Volume& volume : shape.volumes) volume.single_node = false;
  }
}

}  // namespace nodesmith
