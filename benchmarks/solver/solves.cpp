// Whole solves of generated problems, with what each plan costs and how far that is above its bound.

#include <benchmark/benchmark.h>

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

}  // namespace
}  // namespace nodesmith
