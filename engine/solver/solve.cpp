#include "solver/solve.hpp"

#include <cmath>
#include <stdexcept>

#include "solver/compile/catalog_index.hpp"
#include "solver/finish/to_plan.hpp"
#include "solver/first_fit/first_fit.hpp"
#include "solver/search/cheapest.hpp"
#include "solver/search/keep_apart.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {
namespace {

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

solver::SolvedProblem search(solver::Compiled compiled, const solver::Deadline& deadline) {
  auto kept = std::make_unique<const solver::Compiled>(std::move(compiled));
  deadline.throw_if_stopped();
  deadline.enter(SolveControl::Phase::kPacking);
  solver::Solution solution = kept->options.strategy == Strategy::kFirstFit
                                  ? solver::solve_first_fit(*kept, deadline)
                                  : solver::solve_cheapest(*kept, deadline);
  return {std::move(kept), std::move(solution)};
}

void put_pods_first(solver::SolvedProblem& best, Shortcuts shortcuts) {
  // The first search has spent any time limit.
  const solver::Deadline untimed(SolveOptions{.control = best.compiled->options.control});
  const auto again = [&](solver::Compiled other) { return search(std::move(other), untimed); };
  solver::unless_stopped([&] { solver::put_pods_before_keeping_apart(best, shortcuts, again); });
}

}  // namespace

std::shared_ptr<solver::CatalogMemo> make_catalog_memo() { return std::make_shared<solver::CatalogMemo>(); }

Plan solve(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts) {
  check(options);
  const solver::Deadline deadline(options);
  Plan plan;
  solver::run_with_threads(options.threads, [&] {
    deadline.enter(SolveControl::Phase::kCompiling);
    solver::SolvedProblem best = search(solver::compile(problem, options, shortcuts), deadline);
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

}  // namespace nodesmith
