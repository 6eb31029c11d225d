#include "serialize/serialize.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "loader/edits/edits.hpp"
#include "serialize/archive.hpp"

namespace nodesmith::serialize {

// One struct as two versions of the program have it.
struct Before {
  std::string name;
};
struct After {
  std::string name;
  int added = 7;
};
NODESMITH_STORE(Before, 1, name)
NODESMITH_STORE(After, 1, name, added)

namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view kTypes = R"(
- {name: small, architecture: amd64, operatingSystems: [linux], resources: {cpu: 2, memory: 4Gi},
   offerings: [{price: 0.25, zone: a, capacityType: spot}]})";

constexpr std::string_view kManifests = R"(
kind: NodePool
apiVersion: karpenter.sh/v1
metadata: {name: main}
spec:
  disruption: {consolidateAfter: 5m}
  template: {spec: {requirements: [], nodeClassRef: {kind: KWOKNodeClass, name: default}}}
---
kind: Deployment
apiVersion: apps/v1
metadata: {name: web}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: web}}
    spec:
      preemptionPolicy: Never
      tolerations: [{key: spot, operator: Exists}]
      containers: [{name: c, resources: {requests: {cpu: 500m}}}]
)";

LoadedProblem example() {
  return load({.sources = {Source::of_text("in.yaml", std::string(kManifests))},
               .instance_types = Source::of_text("types.yaml", std::string(kTypes)),
               .editable = true});
}

template <typename Value>
Value restored(std::string_view bytes, int format = kFormatVersion) {
  Value value;
  restore(bytes, format, value);
  return value;
}

// Writes one version of the struct, and reads another.
template <typename Value>
Value converted(const auto& value) {
  Writer writer(kFormatVersion);
  writer(value);
  const std::string bytes = std::move(writer).bytes();
  return Reader(bytes, kFormatVersion).next<Value>();
}

TEST(Serialize, AProblemComesBackAsItWas) {
  const LoadedProblem loaded = example();
  const std::string bytes = store(loaded);
  const auto back = restored<LoadedProblem>(bytes);

  EXPECT_EQ(back.problem.shapes, loaded.problem.shapes);
  ASSERT_EQ(back.problem.pods.size(), 2);
  EXPECT_EQ(back.problem.full_name(1), "default/web-1");
  const NodePool& pool = back.problem.pools.at(0);
  EXPECT_EQ(pool.catalog->types.at(0).offerings.at(0).price, 0.25);
  EXPECT_EQ(pool.disruption.consolidate_after, std::chrono::minutes(5));
  EXPECT_EQ(store(back), bytes);
}

TEST(Serialize, ARestoredProblemCanBeEdited) {
  const auto back = restored<LoadedProblem>(store(example()));
  EXPECT_EQ(with_replicas(back, {{{"Deployment", "default", "web"}, 5}}).problem.pods.size(), 5);
}

TEST(Serialize, NodesThatSharedALaunchStillDo) {
  const auto launch = std::make_shared<const Launch>(Launch{.price = 0.1});
  const Plan plan{.new_nodes = {{.name = "a", .launch = launch}, {.name = "b", .launch = launch}}};
  const auto back = restored<Plan>(store(plan));

  ASSERT_EQ(back.new_nodes.size(), 2);
  EXPECT_EQ(back.new_nodes[0].launch, back.new_nodes[1].launch);
  EXPECT_EQ(back.new_nodes[1].launch->price, 0.1);
}

TEST(Serialize, AMemberThatFormat1LacksTakesItsDefault) {
  const LoadedProblem loaded = example();
  PodShape expected = loaded.problem.shape_of(0);
  ASSERT_FALSE(expected.may_preempt);
  expected.may_preempt = true;

  EXPECT_EQ(restored<LoadedProblem>(store(loaded, 1), 1).problem.shape_of(0), expected);
}

TEST(Serialize, AMemberAddedSinceTakesItsDefault) {
  const auto after = converted<After>(Before{"web"});
  EXPECT_EQ(after.name, "web");
  EXPECT_EQ(after.added, 7);
}

TEST(Serialize, AMemberOfANewerVersionIsRefused) {
  EXPECT_THAT([] { converted<Before>(After{"web", 1}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("newer nodesmith")));
}

TEST(Serialize, BytesThatAreCutShortOrRunOnAreRefused) {
  const std::string bytes = store(example());
  const auto is_damaged = ThrowsMessage<std::invalid_argument>(HasSubstr("damaged"));
  for (std::size_t size = 0; size < bytes.size(); size += 13)
    EXPECT_THAT([&] { restored<LoadedProblem>(bytes.substr(0, size)); }, is_damaged) << size;
  EXPECT_THAT([&] { restored<LoadedProblem>(bytes + 'x'); }, is_damaged);
}

}  // namespace
}  // namespace nodesmith::serialize
