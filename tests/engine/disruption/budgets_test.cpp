#include "clusters.hpp"

namespace nodesmith::disruption {
namespace {

using namespace std::chrono_literals;

TEST(Budgets, TheStrictestThatIsActiveCounts) {
  struct Case {
    std::string name;
    std::vector<NodeBudget> budgets;
    int allowed = 0;  // Of 21 nodes, for underuse, on a Monday at 09:30.
  };
  const auto daily = [](const char* cron, Duration duration) {
    return NodeBudget{.nodes = {0}, .schedule = Schedule(cron), .duration = duration};
  };
  const std::vector<Case> cases{
      {"none", {}, kNoLimit},
      {"a number", {{{4}}}, 4},
      {"a percentage, rounded up", {{{10, true}}}, 3},
      {"the lesser of two", {{{50, true}}, {{5}}}, 5},
      {"one for this reason", {{{2}, {DisruptionReason::kUnderutilized}}}, 2},
      {"one for another reason", {{{0}, {DisruptionReason::kDrifted}}, {{7}}}, 7},
      {"within its window", {daily("0 9 * * *", 1h)}, 0},
      {"after its window", {daily("0 9 * * *", 20min)}, kNoLimit},
      {"on another day", {daily("0 9 * * sat", 1h)}, kNoLimit},
  };
  const Time now = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + 9h + 30min;
  for (const Case& each : cases) {
    EXPECT_EQ(allowed_disruptions({.budgets = each.budgets}, DisruptionReason::kUnderutilized, 21, now),
              each.allowed)
        << each.name;
  }
  EXPECT_EQ(allowed_disruptions({.budgets = {}, .error = "unreadable"}, DisruptionReason::kEmpty, 21, now),
            0);
}

TEST(Budgets, SetHowManyNodesAStepDrains) {
  struct Case {
    CountOrPercent budget;
    std::vector<std::size_t> drained;  // In each step, of five empty nodes.
  };
  const std::vector<Case> cases{
      {{0}, {}}, {{1}, {1, 1, 1, 1, 1}}, {{2}, {2, 2, 1}}, {{50, true}, {3, 1, 1}}, {{100, true}, {5}}};
  for (const Case& each : cases) {
    Problem problem = Sketch().nodes({{"a"}, {"b"}, {"c"}, {"d"}, {"e"}}).build();
    problem.pools[0].disruption.budgets = {{each.budget}};
    std::vector<std::size_t> drained;
    for (const DrainStep& step : consolidated(problem).steps) drained.push_back(step.remove.size());
    EXPECT_EQ(drained, each.drained) << each.budget.number;
  }
}

TEST(PodDisruptionBudgets, BlockTheNodeOfAPodThatCouldNotBeEvicted) {
  struct Case {
    std::string name;
    std::vector<PodDisruptionBudget> pdbs;  // Of three Ready replicas.
    std::string blocker;
  };
  const auto pdb = [](PodDisruptionBudget terms, const std::string& in_namespace = "default") {
    terms.namespace_name = in_namespace;
    terms.name = "pdb";
    terms.selector.emplace();
    return terms;
  };
  const std::string refuses = "default/pdb allows no eviction";
  const std::vector<Case> cases{
      {"minAvailable of fewer", {pdb({.min_available = CountOrPercent{2}})}},
      {"minAvailable of all", {pdb({.min_available = CountOrPercent{3}})}, refuses},
      {"minAvailable that is rounded up to all", {pdb({.min_available = CountOrPercent{67, true}})}, refuses},
      {"maxUnavailable that is rounded up to one", {pdb({.max_unavailable = CountOrPercent{1, true}})}},
      {"maxUnavailable of none", {pdb({.max_unavailable = CountOrPercent{0}})}, refuses},
      {"a status that is stricter", {pdb({.min_available = CountOrPercent{1}, .allowed = 0})}, refuses},
      {"a status that is laxer", {pdb({.min_available = CountOrPercent{3}, .allowed = 1})}},
      {"one of another namespace", {pdb({.allowed = 0}, "other")}},
      {"two", {pdb({.allowed = 3}), pdb({.allowed = 3})}, "since both"},
  };
  for (const Case& each : cases) {
    Problem problem = Sketch().nodes({{"n", "x8"}}).app("p", "1", {"n", "n", "n"}).build();
    problem.pdbs = each.pdbs;
    complete_pdbs(problem);
    const std::string blocker = Blockers(problem, Time()).node_blocker(0);
    EXPECT_EQ(blocker.empty(), each.blocker.empty()) << each.name << ": " << blocker;
    EXPECT_THAT(blocker, HasSubstr(each.blocker)) << each.name;
  }
}

}  // namespace
}  // namespace nodesmith::disruption
