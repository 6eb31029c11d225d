#include "simulation/custom_policy.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"
#include "base/text.hpp"
#include "controller/policy/cost_policy.hpp"

namespace nodesmith::simulation {
namespace {

using controller::ClusterView;

constexpr double kSteeredShareOfVictims = 0.25;

// Closes the selection however the hook ends, since a user may keep it.
class OpenSelection {
 public:
  OpenSelection(const ClusterView& view, std::vector<NodeIndex> eligible, const disruption::Scope* scope)
      : selection_(std::make_shared<NodeSelection>(view, std::move(eligible), scope)) {}
  OpenSelection(const OpenSelection&) = delete;
  OpenSelection& operator=(const OpenSelection&) = delete;
  ~OpenSelection() { selection_->close(); }

  [[nodiscard]] const std::shared_ptr<NodeSelection>& get() const { return selection_; }

 private:
  std::shared_ptr<NodeSelection> selection_;
};

class CustomPolicy final : public controller::Policy {
 public:
  CustomPolicy(controller::Context& context, const PolicyHooks& hooks, Duration period)
      : context_(context), hooks_(hooks), period_(period), ours_(make_cost_policy(context)) {}

  [[nodiscard]] controller::Pacing pacing() const override {
    controller::Pacing pacing = ours_->pacing();
    pacing.period = period_;
    return pacing;
  }

  Plan provision(const Snapshot& snapshot, SolveOptions options, Shortcuts shortcuts) override {
    std::optional<Plan> plan;
    if (hooks_.provision)
      plan = ask_for_plan(hooks_.provision, snapshot, snapshot.problem, options, shortcuts, context_.now());
    return plan ? std::move(*plan) : ours_->provision(snapshot, options, shortcuts);
  }

  disruption::Finding consolidate(const ClusterView& view, disruption::Scope scope) override {
    is_own_move_ = false;
    if (!hooks_.consolidate) return ours_->consolidate(view, std::move(scope));
    const OpenSelection selection(view, scope.candidates, &scope);
    const auto names = hooks_.consolidate(selection.get(), context_.now());
    if (!names) return ours_->consolidate(view, scope);
    disruption::Finding finding{
        .reasons = std::vector<std::string>(view.snapshot.problem.nodes.size(), "the policy keeps it")};
    if (names->empty()) return finding;
    disruption::SimulatedMove outcome = selection.get()->try_removing(*names);
    if (!outcome.why_not.empty())
      throw IllegalDecision(concat("cannot remove ", list_some(*names, 5), ": ", describe(outcome.why_not)));
    is_own_move_ = true;
    finding.move = std::move(outcome.move);
    return finding;
  }

  std::optional<disruption::Move> confirm(const ClusterView& view, disruption::Scope scope,
                                          const EarlierMove& earlier) override {
    if (!is_own_move_) return ours_->confirm(view, std::move(scope), earlier);
    if (scope.candidates.size() != earlier.nodes) return std::nullopt;
    std::vector<std::string> names;
    names.reserve(scope.candidates.size());
    for (const NodeIndex node : scope.candidates) names.push_back(view.snapshot.problem.nodes[node].name);
    disruption::SimulatedMove outcome = NodeSelection(view, scope.candidates, &scope).try_removing(names);
    return outcome.why_not.empty() ? std::optional(std::move(outcome.move)) : std::nullopt;
  }

  controller::EmptyingOrder order_for_emptying(const ClusterView& view,
                                               std::vector<NodeIndex> nodes) override {
    if (!hooks_.steer) return ours_->order_for_emptying(view, std::move(nodes));
    const OpenSelection selection(view, nodes, nullptr);
    const auto names = hooks_.steer(selection.get(), context_.now());
    if (!names) return ours_->order_for_emptying(view, std::move(nodes));
    controller::EmptyingOrder order{.share_of_victims = kSteeredShareOfVictims};
    for (const NodeIndex node : selection.get()->eligible_nodes(*names))
      order.nodes.push_back(view.snapshot.problem.nodes[node].name);
    order.chosen = order.nodes.size();
    return order;
  }

 private:
  controller::Context& context_;
  const PolicyHooks& hooks_;
  Duration period_;
  std::unique_ptr<controller::Policy> ours_;
  bool is_own_move_ = false;  // The last that consolidate() gave.
};

}  // namespace

std::unique_ptr<controller::Policy> make_custom_policy(controller::Context& context, const PolicyHooks& hooks,
                                                       Duration period) {
  return std::make_unique<CustomPolicy>(context, hooks, period);
}

std::optional<Plan> ask_for_plan(const PolicyHooks::Placing& hook, const Snapshot& snapshot, Problem problem,
                                 SolveOptions options, Shortcuts shortcuts, Time now) {
  // Otherwise each call would make the same random choices.
  options.seed = Random(options.seed + now.time_since_epoch().count()).next();
  ManualPlacement placement(std::move(problem), options, shortcuts);
  std::vector<double> waited;
  auto pod = placement.fixed().pods.begin();
  for (const std::int64_t size : placement.fixed().class_sizes) {
    Time oldest = now;
    for (const auto end = pod + size; pod != end; ++pod) {
      if (snapshot.pods[*pod]) oldest = std::min(oldest, snapshot.pods[*pod]->meta.created);
    }
    waited.push_back(in_seconds(now - oldest));
  }
  return hook(std::move(placement), std::move(waited), now);
}

}  // namespace nodesmith::simulation
