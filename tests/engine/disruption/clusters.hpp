#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "disruption/consolidate.hpp"
#include "disruption/search.hpp"
#include "support/builder.hpp"

// Running clusters in a few lines, and what consolidation makes of them.
namespace nodesmith::disruption {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct NodeSketch {
  std::string name;
  std::string type = "x4";
  std::string zone = "a";
  std::string pool = "default";
  bool ready = true;
  bool deleting = false;
};

// The types x2, x4 and x8 have so many CPUs, at 1 an hour for each. The types t4, a10g and l40s have 4 CPUs
// and one GPU of 16, 24 and 45 GiB, at 10, 20 and 30; and h100 one of 80 GiB, at 25.
class Sketch {
 public:
  Sketch();

  // Its pods must select it by name. With no call, there is a pool `default` that allows every type.
  Sketch& pool(const std::string& name, const std::vector<std::string>& types);
  Sketch& nodes(const std::vector<NodeSketch>& sketches);
  // One replica on each of these nodes.
  Sketch& app(const std::string& name, std::string_view cpu, const std::vector<std::string>& nodes,
              PodShape shape = {});
  Sketch& daemon_set(const std::string& name, std::string_view cpu);

  [[nodiscard]] Problem build() const;

 private:
  testing::ProblemBuilder builder_;
};

[[nodiscard]] PodShape in_pool(const std::string& name);

// Fails the test if the result is no valid plan.
[[nodiscard]] Consolidation consolidated(const Problem& problem, Options options = {});
// The next move, as the controller looks for it.
[[nodiscard]] Finding next_move(const Problem& problem, const Options& options = {},
                                MoveBlocker blocker = {});

[[nodiscard]] std::vector<std::string> names_of(const Problem& problem,
                                                const std::vector<NodeIndex>& nodes);  // Sorted.
[[nodiscard]] std::vector<std::string> types_in(const Plan& plan);                     // Sorted.
// Empty if the node goes.
[[nodiscard]] std::string reason_for(const Problem& problem, const Consolidation& result,
                                     const std::string& node);

}  // namespace nodesmith::disruption
