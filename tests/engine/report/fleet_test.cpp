#include "report/fleet.hpp"

#include <gmock/gmock.h>

#include "support/builder.hpp"

namespace nodesmith {
namespace {

using testing::ProblemBuilder;
using testing::resources;

TEST(CostShare, WeighsACpuAsNineGibibytesAndAnAcceleratorAsTenCpus) {
  const Resources node = resources({{"cpu", "10"}, {"memory", "20Gi"}, {"nvidia.com/gpu", "1"}});

  EXPECT_DOUBLE_EQ(cost_share(resources({{"cpu", "1"}}), node), 0.045);
  EXPECT_DOUBLE_EQ(cost_share(resources({{"memory", "9Gi"}}), node), 0.045);
  EXPECT_DOUBLE_EQ(cost_share(resources({{"nvidia.com/gpu", "1"}}), node), 0.45);
  EXPECT_DOUBLE_EQ(cost_share(node, {}), 0);
}

TEST(FleetReport, ChargesDaemonsOnANewNodeButDoesNotCountThemAsPods) {
  const Problem problem = ProblemBuilder()
                              .instance_type("four", {.cpu = "4", .memory = "4Gi"})
                              .pods("web", 2, {.requests = resources({{"cpu", "1"}, {"memory", "1Gi"}})})
                              .daemon_set("logs", {.requests = resources({{"cpu", "1"}, {"memory", "1Gi"}})})
                              .build();
  const auto launch =
      std::make_shared<Launch>(Launch{.pool = 0, .instance_type = 0, .offering = 0, .price = 1});

  const FleetReport fleet = fleet_of(problem, {.new_nodes = {{.launch = launch, .pods = {0, 1}}}});

  const FleetNode& node = fleet.nodes.at(0);
  EXPECT_EQ(node.pods, 2);
  EXPECT_DOUBLE_EQ(node.requested.cpus, 3);
  ASSERT_EQ(node.shares.size(), 2);
  EXPECT_EQ(fleet.workloads[node.shares[0].workload].name, "web");
  EXPECT_DOUBLE_EQ(node.shares[0].share, 0.5);
  EXPECT_DOUBLE_EQ(node.shares[1].share, 0.25);
}

TEST(FleetReport, SharesOutNoMoreThanThePriceOfAnOverfullNode) {
  const Problem problem = ProblemBuilder()
                              .node({.name = "old", .allocatable = resources({{"cpu", "2"}})})
                              .running("web", 3, "old", {.requests = resources({{"cpu", "1"}})})
                              .running("db", 1, "old", {.requests = resources({{"cpu", "1"}})})
                              .build();

  const FleetNode node = fleet_of(problem, {}).nodes.at(0);

  ASSERT_EQ(node.shares.size(), 2);
  EXPECT_DOUBLE_EQ(node.shares[0].share, 0.75);
  EXPECT_DOUBLE_EQ(node.shares[1].share, 0.25);
}

}  // namespace
}  // namespace nodesmith
