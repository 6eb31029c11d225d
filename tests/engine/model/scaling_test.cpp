#include "model/scaling.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

#include "support/builder.hpp"

namespace nodesmith {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> names_at(double factor) {
  const Problem problem =
      testing::ProblemBuilder().node({.name = "n"}).running("db", 1, "n", {}).pods("web", 2, {}).build();
  std::vector<std::string> names;
  for (const Pod& pod : scale_pending_pods(problem, factor).pods) names.push_back(pod.name);
  return names;
}

TEST(Scaling, CopiesPendingPodsAndLeavesRunningOnes) {
  EXPECT_THAT(names_at(2), ElementsAre("db-0", "web-0", "web-0-copy-1", "web-1", "web-1-copy-1"));
}

TEST(Scaling, CarriesFractionsOver) {
  EXPECT_THAT(names_at(1.5), ElementsAre("db-0", "web-0", "web-0-copy-1", "web-1"));
  EXPECT_THAT(names_at(0.5), ElementsAre("db-0", "web-0"));
}

TEST(Scaling, RefusesAFactorOutOfRange) {
  EXPECT_THROW(names_at(0), std::invalid_argument);
  EXPECT_THROW(names_at(1e9), std::invalid_argument);
}

}  // namespace
}  // namespace nodesmith
