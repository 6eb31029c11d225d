// The solver's inner loops, one at a time.

#include <benchmark/benchmark.h>

#include "base/text.hpp"
#include "solver/feasibility/placement_state.hpp"
#include "support/builder.hpp"
#include "support/families.hpp"
#include "support/random_scan.hpp"

namespace nodesmith::solver {
namespace {

using testing::Family;

// Eight keys with this many values each, of which the two sides share half.
void intersect_requirements(benchmark::State& state) {
  const auto with_values_from = [&](std::int64_t first) {
    std::vector<std::string> values(state.range(0));
    for (std::string& value : values) value = concat("value-", first++);
    Requirements requirements;
    for (int key = 0; key < 8; ++key)
      requirements.add(testing::one_of(concat("example.com/key-", key), values));
    return requirements;
  };
  const Requirements pool = with_values_from(0);
  const Requirements pod = with_values_from(state.range(0) / 2);
  for ([[maybe_unused]] auto turn : state) {
    Requirements both = pool;
    both.add(pod);
    benchmark::DoNotOptimize(both);
  }
}
BENCHMARK(intersect_requirements)->ArgName("values")->Arg(2)->Arg(16)->Arg(256);

// With few pods, this is the filtering of offerings into sites and offering lists.
void compile_problem(benchmark::State& state) {
  const Problem problem = testing::generate(Family::kSpread, static_cast<int>(state.range(0)));
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(compile(problem, {}));
}
BENCHMARK(compile_problem)
    ->ArgName("pods")
    ->Arg(100)
    ->Arg(10'000)
    ->UseRealTime()
    ->Unit(benchmark::kMicrosecond);

void find_best_offer(benchmark::State& state) {
  const Problem problem = testing::generate(Family::kSpread, 10'000);
  const Compiled compiled = compile(problem, {});
  const RemainingLimits limits(compiled);
  std::vector<HostLoad> loads(compiled.pods.classes.size(), HostLoad(compiled));
  for (ClassIndex at = 0; at < loads.size(); ++at)
    loads[at].add(compiled, at, std::min(8, compiled.pods.classes[at].size));
  for ([[maybe_unused]] auto turn : state) {
    for (const HostLoad& load : loads)
      benchmark::DoNotOptimize(best_offer(compiled, limits, load.sites(), load));
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(loads));
}
BENCHMARK(find_best_offer);

template <InstructionSet Instructions, auto Kernel>
void scan(benchmark::State& state) {
  if (Instructions > best_instruction_set()) {
    state.SkipWithError("This processor has no AVX2.");
    return;
  }
  Random random(1);
  const testing::RandomScan candidates(state.range(0), state.range(1), random);
  const CandidateScan view = candidates.view();
  const auto kernel = kernels_for(Instructions).*Kernel;
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(kernel(view));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void scan_sizes(benchmark::internal::Benchmark* scans) {
  scans->ArgNames({"candidates", "resources"})->ArgsProduct({{64, 1024}, {3, 6}});
}
BENCHMARK(scan<InstructionSet::kPortable, &Kernels::best_buy>)->Name("best_buy/portable")->Apply(scan_sizes);
BENCHMARK(scan<InstructionSet::kAvx2, &Kernels::best_buy>)->Name("best_buy/avx2")->Apply(scan_sizes);
BENCHMARK(scan<InstructionSet::kPortable, &Kernels::most_valuable>)
    ->Name("most_valuable/portable")
    ->Apply(scan_sizes);
BENCHMARK(scan<InstructionSet::kAvx2, &Kernels::most_valuable>)
    ->Name("most_valuable/avx2")
    ->Apply(scan_sizes);

// Offers pods to 90 nodes in turn, under a zone spread and a hostname anti-affinity. Items are filter
// results.
void filter_and_place(benchmark::State& state) {
  constexpr int kHosts = 90;
  const std::string zone(label::kZone);
  testing::ProblemBuilder builder;
  for (int host = 0; host < kHosts; ++host) {
    builder.node({.name = concat("node-", host),
                  .labels = {{zone, concat("zone-", host % 3)}},
                  .allocatable = testing::resources({{"cpu", "64"}})});
  }
  for (int workload = 0; workload < state.range(0); ++workload) {
    const std::string name = concat("app", workload);
    builder.pods(name, kHosts,
                 {.requests = testing::resources({{"cpu", "100m"}}),
                  .spreads = {{zone, testing::app(name)}},
                  .anti_affinity = {{std::string(label::kHostname), testing::app(name)}}});
  }
  const Problem problem = builder.build();
  const Compiled compiled = compile(problem, {});
  for ([[maybe_unused]] auto turn : state) {
    PlacementState placement(compiled);
    for (ClassIndex pod_class = 0; pod_class < compiled.pods.classes.size(); ++pod_class) {
      for (HostIndex host = 0; host < kHosts; ++host) {
        const FilterResult result = placement.filter(pod_class, host);
        if (result.most > 0) placement.place(pod_class, host, 1, result.penalty);
      }
    }
    state.counters["placed"] = static_cast<double>(placement.placed());
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(compiled.pods.classes) * kHosts);
}
BENCHMARK(filter_and_place)->ArgName("workloads")->Arg(10)->Arg(100)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace nodesmith::solver
