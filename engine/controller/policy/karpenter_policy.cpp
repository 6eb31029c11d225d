#include "controller/policy/karpenter_policy.hpp"

#include "controller/policy/policy.hpp"
#include "disruption/like_karpenter.hpp"
#include "solver/solve.hpp"

namespace nodesmith::controller {
namespace {

class KarpenterPolicy final : public Policy {
 public:
  [[nodiscard]] Pacing pacing() const override { return {}; }

  Plan provision(const Snapshot& snapshot, SolveOptions options, Shortcuts shortcuts) override {
    return solve(snapshot.problem, options, shortcuts);
  }

  disruption::Finding consolidate(const ClusterView& view, disruption::Scope scope) override {
    return {consolidate_like_karpenter(view.snapshot.problem, view.blockers, scope, view.options)};
  }

  std::optional<disruption::Move> confirm(const ClusterView& view, disruption::Scope scope,
                                          const EarlierMove& earlier) override {
    if (scope.candidates.size() < earlier.nodes) return std::nullopt;
    return validate_like_karpenter(view.snapshot.problem, view.blockers, scope, view.options, earlier.plan);
  }

  EmptyingOrder order_for_emptying(const ClusterView& /*view*/, std::vector<NodeIndex> /*nodes*/) override {
    return {};
  }
};

}  // namespace

Settings like_karpenter(Settings settings) {
  settings.make_policy = [](Context&) { return std::make_unique<KarpenterPolicy>(); };
  settings.safeguards = disruption::kNoSafeguards;
  settings.policy.min_saving_percent = 0;
  settings.policy.steering = false;
  settings.reports = false;
  settings.placement = PodPlacement::kScheduler;
  settings.solve.strategy = Strategy::kFirstFit;
  settings.solve.keep_apart = false;
  return settings;
}

}  // namespace nodesmith::controller
