#include "solver/solve.hpp"

#include <cmath>
#include <stdexcept>

#include "solver/bound/lower_bound.hpp"
#include "solver/bound/relaxation.hpp"
#include "solver/compile/catalog_index.hpp"
#include "solver/explain/restore.hpp"
#include "solver/finish/to_plan.hpp"
#include "solver/first_fit/first_fit.hpp"
#include "solver/search/cheapest.hpp"
#include "solver/search/exhaustive.hpp"
#include "solver/search/keep_apart.hpp"
#include "solver/search/whole_gangs.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {
namespace {

// Up to here, first-fit takes a few milliseconds.
constexpr std::size_t kMostPodsToFitFirst = 1'000;

void check(const SolveOptions& options) {
  const auto require = [](bool holds, const char* what) {
    if (!holds) throw std::invalid_argument(what);
  };
  require(options.threads >= 0, "the number of threads must not be negative");
  require(options.headroom_percent >= 0 && options.headroom_percent < 100,
          "the headroom must be from 0 to below 100");
  require(options.node_cost >= 0 && std::isfinite(options.node_cost), "the node cost must be 0 or more");
  require(options.time_limit_seconds.value_or(1) > 0 && std::isfinite(options.time_limit_seconds.value_or(1)),
          "the time limit must be above 0");
}

double price_of_static_nodes(const solver::Compiled& compiled) {
  double sum = 0;
  for (const solver::ExistingNode& node : compiled.nodes.existing)
    sum += node.static_offer.exists() ? compiled.price(node.static_offer) : 0;
  return sum;
}

// By class.
std::vector<int> placeable_pods(const solver::Compiled& compiled) {
  std::vector<int> pods;
  pods.reserve(compiled.pods.classes.size());
  for (const solver::PodClass& pod_class : compiled.pods.classes)
    pods.push_back(pod_class.sites.empty() ? 0 : pod_class.size);
  return pods;
}

solver::SolvedProblem search(solver::Compiled compiled, const solver::Deadline& deadline,
                             const Plan* start = nullptr) {
  auto kept = std::make_unique<const solver::Compiled>(std::move(compiled));
  deadline.throw_if_stopped();
  deadline.enter(SolveControl::Phase::kPacking);
  if (start != nullptr) {
    const solver::PlacementState state = solver::valid_part_of(*kept, *start);
    solver::Solution improved = solver::solve_cheapest(*kept, deadline, &state);
    return {std::move(kept), std::move(improved)};
  }
  solver::Solution solution = kept->options.strategy == Strategy::kFirstFit
                                  ? solver::solve_first_fit(*kept, deadline)
                                  : solver::solve_cheapest(*kept, deadline);
  // A packing that there was no time to improve can lose to first-fit where a few nodes decide.
  if (solution.is_cut_short && kept->pods.by_class.size() <= kMostPodsToFitFirst) {
    solver::unless_stopped([&] {
      solver::Solution other = solver::solve_first_fit(*kept, deadline);
      if (other.state.score() < solution.state.score()) solution = std::move(other);
    });
  }
  return {std::move(kept), std::move(solution)};
}

void put_pods_first(solver::SolvedProblem& best, Shortcuts shortcuts) {
  // The first search has spent any time limit.
  const solver::Deadline untimed(SolveOptions{.control = best.compiled->options.control},
                                 shortcuts.give_up_at);
  const auto again = [&](solver::Compiled other) { return search(std::move(other), untimed); };
  solver::unless_stopped([&] { solver::put_pods_before_keeping_apart(best, shortcuts, again); });
}

Plan solve_once(const Plan* start, const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  const solver::Deadline deadline(options, shortcuts.give_up_at);
  Plan plan;
  solver::run_with_threads(options.threads, [&] {
    deadline.enter(SolveControl::Phase::kCompiling);
    solver::SolvedProblem best = search(solver::compile(problem, options, shortcuts), deadline, start);
    if (options.keep_apart && shortcuts.effort != Effort::kSketch) put_pods_first(best, shortcuts);
    const solver::Solution& solution = best.solution;
    deadline.enter(SolveControl::Phase::kFinishing);
    plan = solver::to_plan(solution.state);
    if (shortcuts.effort == Effort::kFull)
      plan.lower_bound = solution.bound + price_of_static_nodes(*best.compiled);
    // Rounding may leave a tight bound a hair above the cost. Anything more is a bug, and is left to show.
    if (std::abs(plan.lower_bound - plan.hourly_cost) <= 1e-9 * plan.hourly_cost)
      plan.lower_bound = plan.hourly_cost;
  });
  plan.interrupted = deadline.stop_requested();
  plan.solve_seconds = deadline.elapsed();
  return plan;
}

Plan solve_from(const Plan* start, const Problem& problem, SolveOptions options, Shortcuts shortcuts) {
  check(options);
  return solver::solve_with_whole_gangs(problem, shortcuts.effort, [&](const Problem& changed) {
    Plan plan = solve_once(start, changed, options, shortcuts);
    // The first solve has spent it.
    options.time_limit_seconds.reset();
    return plan;
  });
}

double bound_on_placed_pods(const Problem& problem, const SolveOptions& options, const Plan& plan) {
  const solver::Compiled compiled = solver::compile(problem, options);
  const std::vector<int> placeable = placeable_pods(compiled);
  std::vector<int> placed = placeable;
  const auto class_of = classes_by_pod(compiled);
  for (const UnschedulablePods& group : plan.unschedulable) {
    for (const PodIndex pod : group.pods) placed[class_of[pod]] = std::max(0, placed[class_of[pod]] - 1);
  }
  // Only a search can prove a plan of a few pods optimal.
  if (placed == placeable && std::ssize(compiled.pods.by_class) <= solver::kMostPodsToSearchExhaustively)
    return solve_from(nullptr, problem, options, {}).lower_bound;
  return price_of_static_nodes(compiled) +
         solver::lower_bound(compiled, placed, plan.hourly_cost, solver::Deadline({}));
}

}  // namespace

std::shared_ptr<solver::CatalogMemo> make_catalog_memo() { return std::make_shared<solver::CatalogMemo>(); }

Plan solve(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  return solve_from(nullptr, problem, options, shortcuts);
}

Plan improve(const Problem& problem, const SolveOptions& options, const Plan& start) {
  return solve_from(&start, problem, options, {});
}

double lower_bound_for(const Problem& problem, SolveOptions options, const Plan& plan) {
  options.time_limit_seconds.reset();
  double bound = 0;
  solver::run_with_threads(options.threads, [&] {
    // The second counts special types too, which our own search leaves to the pods that need them.
    for (const Strategy strategy : {Strategy::kCheapest, Strategy::kFirstFit}) {
      options.strategy = strategy;
      bound = bound_on_placed_pods(problem, options, plan);
      if (bound <= plan.hourly_cost * (1 + 1e-9)) break;
    }
  });
  return std::abs(bound - plan.hourly_cost) <= 1e-9 * plan.hourly_cost ? plan.hourly_cost : bound;
}

double lower_bound_of(const Problem& problem, const SolveOptions& options, double cost, Shortcuts shortcuts) {
  // Only a search can prove a plan of a few pods optimal.
  if (std::ranges::count_if(problem.pods, &Pod::is_pending) <= solver::kMostPodsToSearchExhaustively)
    return solve(problem, options).lower_bound;
  double bound = 0;
  solver::run_with_threads(options.threads, [&] {
    const solver::Compiled compiled = solver::compile(problem, options, shortcuts);
    bound = price_of_static_nodes(compiled) + solver::lower_bound(compiled, placeable_pods(compiled), cost,
                                                                  solver::Deadline({}, shortcuts.give_up_at));
  });
  return bound;
}

Appraisal appraise(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  Appraisal appraisal{.worth = std::vector<double>(problem.shapes.size())};
  solver::run_with_threads(options.threads, [&] {
    const solver::Compiled compiled = solver::compile(problem, options, shortcuts);
    solver::LpRelaxation relaxation = solver::relaxation_of(compiled, placeable_pods(compiled));
    relaxation.node_cost = options.node_cost;
    const solver::LpSolution lp = solver::solve_relaxation(compiled, relaxation, /*with_shares=*/false);
    appraisal.bound = lp.bound;
    std::vector<double> of_class(compiled.pods.classes.size());
    for (std::size_t at = 0; at < lp.values.size(); ++at)
      of_class[relaxation.demands[at].pod_class] += lp.values[at] * relaxation.demands[at].pods;
    for (solver::ClassIndex at = 0; at < of_class.size(); ++at) {
      for (const PodIndex pod : compiled.pods_of(at))
        appraisal.worth[problem.pods[pod].shape] = of_class[at] / compiled.pods.classes[at].size;
    }
  });
  return appraisal;
}

}  // namespace nodesmith
