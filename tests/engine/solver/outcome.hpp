#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "solver/solve.hpp"
#include "support/builder.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {

using Counts = std::map<std::string, int>;

// A problem and its plan, which has passed the verifier.
struct Outcome {
  Problem problem;
  Plan plan;

  explicit Outcome(Problem input, SolveOptions options = {}) : problem(std::move(input)) {
    options.with_order = true;
    plan = solve(problem, options);
    EXPECT_THAT(find_violations(problem, plan, options), ::testing::IsEmpty());
    EXPECT_LE(plan.lower_bound, plan.hourly_cost);
  }
  explicit Outcome(const ProblemBuilder& builder, const SolveOptions& options = {})
      : Outcome(builder.build(), options) {}

  // New nodes, by their value of a label.
  [[nodiscard]] Counts nodes_by(std::string_view key) const {
    Counts counts;
    for (const NewNode& node : plan.new_nodes) ++counts[node.launch->labels.get(key)];
    return counts;
  }
  // Pods on new nodes, by their node's value of a label.
  [[nodiscard]] Counts pods_by(std::string_view key) const {
    Counts counts;
    for (const NewNode& node : plan.new_nodes)
      counts[node.launch->labels.get(key)] += static_cast<int>(node.pods.size());
    return counts;
  }
  // By workload.
  [[nodiscard]] Counts unplaced() const {
    Counts counts;
    for (const UnschedulablePods& group : plan.unschedulable) {
      for (const PodIndex pod : group.pods) ++counts[problem.shape_of(pod).labels.get("app")];
    }
    return counts;
  }
};

}  // namespace nodesmith::testing
