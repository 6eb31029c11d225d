#include "solver/placer.hpp"

#include <map>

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

struct Placer::Internals {
  Internals(const Problem& problem, const SolveOptions& options)
      : compiled(compile_with_threads(problem, options)) {}

  solver::Compiled compiled;
  solver::PlacementState state{compiled};
  IndexedVector<PodIndex, solver::ClassIndex> class_of = classes_by_pod(compiled);
  std::map<solver::SiteIndex, std::size_t> nodes_gone;
};

Placer::Placer(const Problem& problem, const SolveOptions& options)
    : internals_(std::make_unique<Internals>(problem, options)) {}

Placer::~Placer() = default;

Placer::Answer Placer::filter(PodIndex pod, NodeIndex node) const {
  const solver::PlacementState& state = internals_->state;
  const solver::ClassIndex pod_class = internals_->class_of[pod];
  const solver::HostIndex host(node);
  if (state.hosts()[host].load.how_many_fit(state.compiled(), pod_class, state.available(host), 1) == 0)
    return {};
  const solver::FilterResult result = state.filter(pod_class, host);
  if (result.most > 0) return {Fit::kNow, result.penalty.preferences};
  return {result.refusal != nullptr ? Fit::kNotYet : Fit::kNever};
}

void Placer::place(PodIndex pod, NodeIndex node) {
  internals_->state.place(internals_->class_of[pod], solver::HostIndex(node), 1, {});
}

void Placer::remove(PodIndex pod, NodeIndex node) {
  internals_->state.remove(internals_->class_of[pod], solver::HostIndex(node));
}

bool Placer::remove_node(NodeIndex node) {
  const solver::Compiled& compiled = internals_->compiled;
  const solver::ExistingNode& gone = compiled.nodes.existing[solver::HostIndex(node)];
  // The last node of a site may take a spread domain with it.
  return ++internals_->nodes_gone[gone.site] < compiled.site(gone.site).existing.size() &&
         !gone.counts_in_domains && compiled.topology.host_spreads.empty();
}

void narrow_to_kubernetes(Problem& problem) {
  problem.pools.clear();
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    if (!problem.shapes[at].ratio && problem.shapes[at].gang.empty() &&
        std::ranges::none_of(problem.shapes[at].volumes, &Volume::single_node))
      continue;
    PodShape& shape = problem.shapes.edit(at);
    shape.ratio.reset();
    shape.gang.clear();
    for (Volume& volume : shape.volumes) volume.single_node = false;
  }
}

}  // namespace nodesmith
