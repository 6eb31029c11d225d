// Whole solves and consolidations of generated problems, with what each plan costs.

#include <benchmark/benchmark.h>

#include "disruption/consolidate.hpp"
#include "solver/solve.hpp"
#include "support/families.hpp"

namespace nodesmith {
namespace {

using testing::Family;

void solve_family(benchmark::State& state, Family family) {
  const Problem problem = testing::generate(family, static_cast<int>(state.range(0)));
  Plan plan;
  for ([[maybe_unused]] auto turn : state)
    plan = solve(problem, {.threads = static_cast<int>(state.range(1))});
  if (!plan.unschedulable.empty()) state.SkipWithError("Some pods were not placed.");
  state.counters["cost"] = plan.hourly_cost;
  state.counters["gap_percent"] = 100 * ((plan.hourly_cost / plan.lower_bound) - 1);
  state.counters["nodes"] = static_cast<double>(plan.new_nodes.size());
}

void sizes(benchmark::internal::Benchmark* solves) {
  solves->ArgNames({"pods", "threads"})->ArgsProduct({{1000, 10'000, 100'000}, {1, 2}});
  solves->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(solve_family, replicas, Family::kReplicas)->Apply(sizes);
BENCHMARK_CAPTURE(solve_family, unique, Family::kUnique)->Apply(sizes);
BENCHMARK_CAPTURE(solve_family, spread, Family::kSpread)->Apply(sizes);

void smaller_sizes(benchmark::internal::Benchmark* solves) {
  solves->ArgNames({"pods", "threads"})->ArgsProduct({{3000, 30'000}, {1, 2}});
  solves->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(solve_family, fleet, Family::kFleet)->Apply(smaller_sizes);
BENCHMARK_CAPTURE(solve_family, picky, Family::kPicky)->Apply(smaller_sizes);
BENCHMARK_CAPTURE(solve_family, near, Family::kNear)->Apply(smaller_sizes);
BENCHMARK_CAPTURE(solve_family, beside, Family::kBeside)->Apply(smaller_sizes);
BENCHMARK_CAPTURE(solve_family, gpus, Family::kGpus)->Apply(smaller_sizes);
BENCHMARK_CAPTURE(solve_family, tiny_types, Family::kTinyTypes)->Apply(smaller_sizes);

void consolidate_running(benchmark::State& state, CountOrPercent nodes_at_once) {
  Problem problem = testing::generate_running(static_cast<int>(state.range(0)));
  problem.pools.front().disruption.budgets = {{.nodes = nodes_at_once}};
  disruption::Consolidation result;
  for ([[maybe_unused]] auto turn : state)
    result = disruption::consolidate(
        problem, {.solve = {.threads = static_cast<int>(state.range(1)), .keep_apart = true}});
  state.counters["saving_percent"] = 100 * (1 - (result.cost_after / result.cost_before));
  state.counters["steps"] = static_cast<double>(result.steps.size());
}
BENCHMARK_CAPTURE(consolidate_running, usual_budget, CountOrPercent{10, true})->Apply(smaller_sizes);
BENCHMARK_CAPTURE(consolidate_running, one_at_a_time, CountOrPercent{1})->Apply(smaller_sizes);

}  // namespace
}  // namespace nodesmith
