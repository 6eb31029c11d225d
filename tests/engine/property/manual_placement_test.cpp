// Whatever a strategy of the user's own asks for, the plan is valid.
#include "solver/manual_placement.hpp"

#include <gmock/gmock.h>

#include <array>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "model/gpu_shares.hpp"
#include "property/dice.hpp"
#include "property/dump.hpp"
#include "property/generator.hpp"
#include "property/seeds.hpp"
#include "solver/solve.hpp"
#include "support/builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::IsEmpty;

auto arrays_of(const ManualPlacement& placement) {
  const PlacementArrays& now = placement.current();
  return std::tuple(now.waiting, now.free, now.offerings, now.pod_counts);
}

class RandomStrategy {
 public:
  RandomStrategy(ManualPlacement& placement, std::uint64_t seed) : placement_(placement), dice_(seed) {}

  int refusals = 0;

  void make_a_call() {
    const auto before = arrays_of(placement_);
    try {
      const int sort = dice_.between(0, 9);
      if (sort == 0) return undo();
      if (sort == 1) placement_.open(std::array{any(offerings())});
      if (sort == 2) placement_.resize(any(nodes()), any(offerings()));
      if (sort == 3) placement_.place(std::array{any_placing(), any_placing()});
      if (sort == 4 || sort == 5) return check_answers();
      if (sort > 5) return take_a_candidate();
      earlier_.push_back(before);
    } catch (const std::logic_error&) {
      ++refusals;
      EXPECT_EQ(arrays_of(placement_), before);
    }
  }

 private:
  [[nodiscard]] std::size_t classes() const { return placement_.fixed().class_sizes.size(); }
  [[nodiscard]] std::size_t offerings() const { return placement_.fixed().prices.size(); }
  [[nodiscard]] std::size_t nodes() const { return placement_.current().offerings.size(); }
  // At times one that is out of range.
  std::int64_t any(std::size_t count) {
    return count == 0 || dice_.happens(3) ? dice_.pick<std::int64_t>({-1, 1 << 30})
                                          : dice_.between(0, static_cast<int>(count) - 1);
  }
  ManualPlacement::Placing any_placing() {
    return {any(classes()), any(nodes()), dice_.between(0, 3), dice_.between(-1, 3)};
  }

  void undo() {
    if (earlier_.empty()) return placement_.undo(1);
    placement_.undo(1);
    EXPECT_EQ(arrays_of(placement_), earlier_.back());
    earlier_.pop_back();
  }

  static bool is_allowed(const auto& call) {
    try {
      call();
      return true;
    } catch (const IllegalDecision&) {
      return false;
    }
  }

  static void expect_room(ManualPlacement trial, std::int64_t pod_class, std::int64_t node,
                          std::int64_t room) {
    EXPECT_EQ(trial.why_not(pod_class, node).empty(), room > 0);
    EXPECT_EQ(
        is_allowed([&] {
          trial.place(std::array{ManualPlacement::Placing{pod_class, node, std::max<std::int64_t>(room, 1)}});
        }),
        room > 0);
  }

  void check_answers() {
    const std::int64_t pod_class = any(classes());
    const Numbers room = placement_.fits(pod_class);
    if (const std::int64_t node = any(nodes()); node >= 0 && node < std::ssize(room))
      expect_room(placement_, pod_class, node, room[node]);
    const std::int64_t offering = any(offerings());
    ManualPlacement trial = placement_;
    const std::int64_t node = trial.open(std::array{offering});
    expect_room(trial, pod_class, node, placement_.fits_new(pod_class)[offering]);
  }

  void take_a_candidate() {
    const std::int64_t pod_class = any(classes());
    const PlacementCandidates ways = placement_.candidates(pod_class);
    if (ways.nodes.empty()) return;
    const std::size_t way = placement_.choose(ways.nodes.size());
    std::int64_t node = ways.nodes[way];
    const auto before = arrays_of(placement_);
    if (node < 0) node = placement_.open(std::array{ways.offerings[way]});
    const bool resizes = placement_.current().offerings[node] != ways.offerings[way];
    if (resizes) {
      ASSERT_NO_THROW(placement_.resize(node, ways.offerings[way]));
    }
    if (resizes || ways.nodes[way] < 0) earlier_.push_back(before);
    earlier_.push_back(arrays_of(placement_));
    ASSERT_NO_THROW(placement_.place(std::array{ManualPlacement::Placing{pod_class, node}}));
  }

  ManualPlacement& placement_;
  Dice dice_;
  std::vector<std::tuple<Numbers, Numbers, Numbers, Numbers>>
      earlier_;  // Before each call that can be undone.
};

Problem with_shared_gpus(std::uint64_t seed) {
  Dice dice(seed);
  ProblemBuilder builder = ProblemBuilder()
                               .instance_type("one", {.cpu = "8", .price = 1})
                               .instance_type("four", {.cpu = "32", .price = 3.5});
  for (int workload = dice.between(2, 6); workload > 0; --workload) {
    PodShape shape{.requests = resources({{"cpu", "1"}})};
    shape.requests[dice.happens(75) ? resource::kGpuShare : resource::kGpu] = 1;
    if (shape.requests.contains(resource::kGpuShare))
      shape.requests[resource::kGpuShare] = dice.between(100, 900);
    builder.pods("w" + std::to_string(workload), dice.between(1, 12), shape);
  }
  Problem problem = builder.build();
  auto catalog = std::make_shared<Catalog>(*problem.pools.front().catalog);
  for (InstanceType& type : catalog->types)
    type.capacity[resource::kGpu] = type.allocatable[resource::kGpu] = type.name == "one" ? 1 : 4;
  problem.pools.front().catalog = catalog;
  count_gpus_in_shares(problem);
  return problem;
}

Problem any_problem(std::uint64_t seed) {
  return seed % 5 == 1 ? with_shared_gpus(seed)
                       : varied(seed % 10 == 0 ? medium_problem(seed) : small_problem(seed), seed);
}

TEST(ManualPlacement, NoSequenceOfCallsGivesAnInvalidPlan) {
  std::size_t placed = 0;
  int refusals = 0;
  for (const auto seed : seeds("NODESMITH_MANUAL_PROBLEMS", 1000)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Problem problem = any_problem(seed);
    const SolveOptions options = random_options(seed);
    ManualPlacement placement(problem, options);
    RandomStrategy strategy(placement, seed);
    for (std::size_t calls = std::min<std::size_t>(400, 10 * problem.pods.size()); calls > 0; --calls)
      strategy.make_a_call();
    Plan plan = placement.to_plan();
    plan.lower_bound = lower_bound_for(problem, options, plan);
    ASSERT_THAT(find_violations(problem, plan, options), IsEmpty()) << dump(problem) << dump(problem, plan);
    SolveOptions searching = options;
    searching.strategy = Strategy::kCheapest;
    searching.with_order = true;
    ASSERT_THAT(find_violations(problem, improve(problem, searching, plan), options), IsEmpty());
    placed += plan.placement_order.size();
    refusals += strategy.refusals;
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_GT(placed, 1000);
  EXPECT_GT(refusals, 1000);
}

TEST(OrderSearch, FindsAnOrderForEachPlanOfTheSolver) {
  for (const auto seed : seeds("NODESMITH_MEDIUM_PROBLEMS", 100)) {
    const Problem problem = varied(medium_problem(seed), seed);
    SolveOptions options = random_options(seed);
    options.with_order = false;
    EXPECT_THAT(find_violations(problem, solve(problem, options), options), IsEmpty()) << "seed " << seed;
  }
}

void expect_cards_for_all(std::uint64_t seed) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  const Problem problem = with_shared_gpus(seed);
  for (const Strategy strategy : {Strategy::kCheapest, Strategy::kFirstFit}) {
    Plan plan = solve(problem, {.strategy = strategy});
    EXPECT_THAT(plan.unschedulable, IsEmpty());
    EXPECT_THAT(find_violations(problem, plan), IsEmpty());
    plan.cards.clear();
    EXPECT_THAT(find_violations(problem, plan), IsEmpty());
  }
}

TEST(SharedGpus, EveryPodGetsACard) {
  for (const auto seed : seeds("NODESMITH_MEDIUM_PROBLEMS", 100)) expect_cards_for_all(seed);
}

TEST(SharedGpus, CardsAreFoundForManyEqualSharesThatFitTightly) { expect_cards_for_all(986); }

}  // namespace
}  // namespace nodesmith::testing
