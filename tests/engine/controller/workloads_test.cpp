#include <gtest/gtest.h>

#include "controller/scene.hpp"

namespace nodesmith::testing {
namespace {

TEST(SimulatedWorkloads, LoseTheirYoungestReplicasFirst) {
  Scene scene;
  scene.apply(pool_yaml() + workload_yaml({.replicas = 5, .spec = one_per_node()}));
  scene.begin();
  scene.run_for(1h);
  const Time later = scene.clock.now();
  for (const int replicas : {10, 5}) {
    scene.apply(workload_yaml({.replicas = replicas, .spec = one_per_node()}));
    scene.run_for(10min);
    ASSERT_EQ(scene.running(), replicas);
  }
  for (const PodPtr& pod : scene.state().pods.all()) EXPECT_LT(pod->meta.created, later);
}

}  // namespace
}  // namespace nodesmith::testing
