#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {

struct NodeSketch {
  std::string type;  // Empty: the first.
  std::string pool;  // Empty: the first.
  std::string zone = "a";
  std::string capacity_type = "on-demand";
  Labels labels;                     // On top of those that have one possible value.
  std::vector<std::string> options;  // Besides its own type.
};

// A plan written by hand. Pods are placed in the order of the calls; the others are unschedulable.
class PlanBuilder {
 public:
  explicit PlanBuilder(Problem problem) : problem_(std::move(problem)) {}
  explicit PlanBuilder(const ProblemBuilder& builder) : PlanBuilder(builder.build()) {}

  // Nodes are called `new-1` and so on.
  PlanBuilder& launch(const NodeSketch& sketch, const std::vector<std::string>& pods);
  PlanBuilder& put(std::string_view node_name, const std::vector<std::string>& pods);

  [[nodiscard]] Plan plan() const;
  [[nodiscard]] std::vector<std::string> violations(const SolveOptions& options = {}) const;

 private:
  Problem problem_;
  Plan plan_;
};

// Exactly one violation, which says this.
inline auto reports(const std::string& text) { return ::testing::ElementsAre(::testing::HasSubstr(text)); }

inline const std::string kZoneKey(label::kZone);
inline const std::string kHostKey(label::kHostname);

[[nodiscard]] inline Resources cpus(std::string_view amount) { return resources({{"cpu", amount}}); }

// One type, `small`, with 4 CPUs in the zones a, b and c.
[[nodiscard]] ProblemBuilder small_nodes();

// With 4 CPUs.
[[nodiscard]] Node node_in(const std::string& name, const std::string& zone);

// Changes the catalog of every pool.
[[nodiscard]] Problem with_catalog(Problem problem, void (*change)(Catalog&));

}  // namespace nodesmith::testing
