// Keeping apart is a preference, so the verifier passes a plan that ignores it. These tests count for
// themselves.
#include <gmock/gmock.h>

#include <map>

#include "base/text.hpp"
#include "property/dump.hpp"
#include "property/generator.hpp"
#include "property/random_cluster.hpp"
#include "property/seeds.hpp"
#include "solver/solve.hpp"
#include "support/builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using Strings = std::vector<std::string>;

// Workloads whose rules leave every pod a fresh node in each zone that it accepts, with no limit on nodes.
class UnlimitedProblem {
 public:
  explicit UnlimitedProblem(std::uint64_t seed) : dice_(seed) {
    for (const std::string_view cpu : {"2", "8", "64"}) {
      const double price = std::stod(std::string(cpu)) * dice_.between(8, 12);
      builder_.instance_type(
          concat("x", cpu),
          {.cpu = cpu, .price = price, .spot_price = dice_.pick({0.0, price / 2}), .zones = zones_});
    }
    for (int node = 0; node < nodes_; ++node) {
      builder_.node({.name = concat("node-", node),
                     .labels = {{kZone, dice_.pick(zones_)}},
                     .allocatable = resources({{"cpu", "32"}}),
                     .deleting = dice_.happens(15)});
    }
    for (int left = dice_.between(1, 8); left > 0; --left) add_workload(concat("app-", left));
  }

  [[nodiscard]] Problem build() const { return builder_.build(); }
  [[nodiscard]] const Strings& zones() const { return zones_; }

 private:
  void add_workload(const std::string& name) {
    PodShape shape{.requests = {{"cpu", dice_.pick({100, 500, 1500})}}};
    const int pending = dice_.between(1, dice_.pick({3, 9, 60}));
    const int kind = dice_.between(0, 6);
    if (kind == 0) shape.node_selector = {one_of(kZone, dice_.some_of(zones_))};
    if (kind == 1) shape.anti_affinity = {{kHostname, app(name)}};
    if (kind == 2) shape.spreads = {{.topology_key = kHostname, .selector = app(name), .max_skew = 3}};
    for (int left = nodes_ > 0 ? dice_.pick({0, 0, 1, 2}) : 0; left > 0; --left)
      builder_.running(name, dice_.between(1, 6), concat("node-", dice_.between(0, nodes_ - 1)), shape);
    if (kind == 3) {
      // As of a StatefulSet, some of whose volumes exist.
      for (int ordinal = 0; ordinal < pending; ++ordinal) {
        shape.volumes = {{.claim = concat(name, "-", ordinal)}};
        if (dice_.happens(50)) shape.volumes[0].reachable_from = {{one_of(kZone, {dice_.pick(zones_)})}};
        builder_.pods(name, 1, shape);
      }
      return;
    }
    builder_.pods(name, pending, shape);
  }

  Dice dice_;
  Strings zones_ = dice_.pick<Strings>({{"a"}, {"a", "b"}, {"a", "b", "c"}, {"a", "b", "c"}});
  int nodes_ = dice_.pick({0, 2, 6});
  ProblemBuilder builder_;
};

struct Location {
  std::string node;
  std::string zone;
};

// By pod.
std::vector<Location> places_of(const Problem& problem, const Plan& plan) {
  std::vector<Location> places(problem.pods.size());
  const auto of_node = [&](NodeIndex at) {
    return Location{problem.nodes[at].name, problem.nodes[at].labels.get(kZone)};
  };
  for (PodIndex pod = 0; pod < places.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) places[pod] = of_node(problem.pods[pod].node);
  }
  for (const auto& [node, pods] : plan.existing_nodes) {
    for (const PodIndex pod : pods) places[pod] = of_node(node);
  }
  for (const NewNode& node : plan.new_nodes) {
    for (const PodIndex pod : node.pods) places[pod] = {node.name, node.launch->labels.get(kZone)};
  }
  return places;
}

bool may_go_to(const PodShape& shape, const std::string& zone) {
  const Labels labels{{kZone, zone}};
  return shape.accepts(labels) && std::ranges::all_of(shape.volumes, [&](const Volume& volume) {
           return any_matches(volume.reachable_from, labels);
         });
}

// The planned pods that are among more than half of their workload, though they could be elsewhere.
Strings crowded_pods(const Problem& problem, const Plan& plan, const Strings& zones) {
  const std::vector<Location> places = places_of(problem, plan);
  std::map<Index, int> replicas;
  std::map<std::pair<Index, std::string>, int> held;
  for (PodIndex pod = 0; pod < places.size(); ++pod) {
    const Index workload = problem.shape_of(pod).workload;
    ++replicas[workload];
    ++held[{workload, places[pod].node}];
    ++held[{workload, places[pod].zone}];
  }
  Strings crowded;
  for (PodIndex pod = 0; pod < places.size(); ++pod) {
    const PodShape& shape = problem.shape_of(pod);
    const int half = (replicas[shape.workload] + 1) / 2;
    const auto is_open = [&](const std::string& zone) {
      return may_go_to(shape, zone) && held[{shape.workload, zone}] < half;
    };
    const bool zone_is_crowded =
        held[{shape.workload, places[pod].zone}] > half && std::ranges::any_of(zones, is_open);
    if (problem.pods[pod].is_pending() &&
        (held[{shape.workload, places[pod].node}] > half || zone_is_crowded))
      crowded.push_back(problem.pods[pod].name);
  }
  return crowded;
}

TEST(KeepApart, NoNodeOrZoneHoldsMoreThanHalfWhereThereIsAChoice) {
  int crowded_without_it = 0;
  for (const auto seed : seeds("NODESMITH_APART_PROBLEMS", 200)) {
    const UnlimitedProblem unlimited(seed);
    const Problem problem = unlimited.build();
    const SolveOptions options{
        .preference_policy = seed % 4 == 0 ? PreferencePolicy::kIgnore : PreferencePolicy::kRespect,
        .threads = 1,
        .keep_apart = true,
        .with_order = true};
    const Plan plan = solve(problem, options, {seed % 3 == 0 ? Effort::kSketch : Effort::kNoBound});
    ASSERT_THAT(find_violations(problem, plan, options), ::testing::IsEmpty()) << "seed " << seed;
    ASSERT_THAT(plan.unschedulable, ::testing::IsEmpty()) << "seed " << seed;
    ASSERT_THAT(crowded_pods(problem, plan, unlimited.zones()), ::testing::IsEmpty())
        << "seed " << seed << '\n'
        << dump(problem) << dump(problem, plan);
    const Plan together = solve(problem, {.threads = 1}, {Effort::kSketch});
    crowded_without_it += crowded_pods(problem, together, unlimited.zones()).empty() ? 0 : 1;
  }
  EXPECT_GT(crowded_without_it, 0);
}

// Highest first, so a lesser list is a better one.
std::vector<int> priorities_left_out(const Problem& problem, const Plan& plan) {
  std::vector<int> priorities;
  for (const UnschedulablePods& group : plan.unschedulable) {
    for (const PodIndex pod : group.pods) priorities.push_back(problem.shape_of(pod).priority);
  }
  std::ranges::sort(priorities, std::greater());
  return priorities;
}

TEST(KeepApart, LeavesNoMorePodsUnschedulable) {
  for (const auto seed : seeds("NODESMITH_APART_MEDIUM_PROBLEMS", 30)) {
    const Problem problem = medium_problem(seed);
    const Plan apart = solve(problem, {.threads = 1, .keep_apart = true}, {Effort::kNoBound});
    const Plan together = solve(problem, {.threads = 1}, {Effort::kNoBound});
    EXPECT_LE(priorities_left_out(problem, apart), priorities_left_out(problem, together)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace nodesmith::testing
