#include <set>

#include "world.hpp"

namespace nodesmith::testing {
namespace {

// An m5.large has 7577Mi by the estimate, of which pods get 6903Mi.
class Memory : public ::testing::Test, public AwsWorld {
 protected:
  void run(std::string_view types, Amount real_mebibytes, std::string_view first_pod) {
    real_memory["m5.large"] = real_mebibytes * kMi;
    aws.parameters["/image"] = "ami-x86";
    apply_class("amiFamily: AL2023, amiSelectorTerms: [{ssmParameter: /image}]");
    apply_pool(of_type(types));
    apply_pods(1, first_pod, "first");
    start();
    run_for(5min);
  }
  Amount known() { return type("m5.large").capacity.get("memory") / kMi; }
  std::size_t nodes_for_two_pods(std::string_view name) {
    const std::size_t before = aws.instances.size();
    apply_pods(2, "memory: 3500Mi", name);
    run_for(3min);
    return aws.instances.size() - before;
  }
};

TEST_F(Memory, ByTheEstimateTwoPodsNeedTwoNodes) {
  run("m5.large", 7577, "memory: 6Gi");

  EXPECT_EQ(nodes_for_two_pods("pair"), 2);
}

TEST_F(Memory, TheyGetOneAfterANodeHasShownMore) {
  run("m5.large", 7800, "memory: 6Gi");

  EXPECT_EQ(nodes_for_two_pods("pair"), 1);
  EXPECT_EQ(running_pods(), 3);
}

TEST_F(Memory, WhereANodeShowsLessTheNextLaunchIsLargerAndTheLast) {
  run("m5.large, m5.xlarge", 7400, "memory: 6800Mi");
  run_for(1h);

  EXPECT_EQ(running_pods(), 1);
  std::multiset<std::string> launched;
  for (const auto& [id, instance] : aws.instances) launched.insert(instance.type);
  EXPECT_THAT(launched, ElementsAre("m5.large", "m5.xlarge"));
}

TEST_F(Memory, TheSmallestObservationHolds) {
  run("m5.large", 7800, "memory: 6Gi");
  for (const Amount mebibytes : {7700, 7900}) {
    real_memory["m5.large"] = mebibytes * kMi;
    apply_pods(1, "memory: 6Gi", concat("more-", mebibytes));
    run_for(3min);
  }

  EXPECT_THAT(aws.instances, SizeIs(3));
  EXPECT_EQ(known(), 7700);
}

TEST_F(Memory, ARestartKeepsIt) {
  run("m5.large", 7800, "memory: 6Gi");

  start();
  run_for(5s);

  EXPECT_EQ(known(), 7800);
  EXPECT_EQ(nodes_for_two_pods("pair"), 1);
}

TEST_F(Memory, ANewImageForgetsItEvenAcrossARestart) {
  run("m5.large", 7800, "memory: 6Gi");
  start_provider();
  ASSERT_EQ(known(), 7800);

  aws.parameters["/image"] = "ami-gpu";
  run_for(7min);
  EXPECT_EQ(known(), 7577);
  start_provider();
  EXPECT_EQ(known(), 7577);
}

class Interruption : public ::testing::Test, public AwsWorld {
 protected:
  Interruption() {
    settings.interruption_queue = "notices";
    apply_class();
    apply_pool(of_type("m5.large"), "spot");
    apply_pods(1);
    start();
    run_for(2min);
  }

  // Whether the node is replaced after this event, in which `@` stands for its instance.
  bool replaces(std::string_view source, std::string_view type, std::string detail) {
    const std::string id = aws.alive().at(0).id;
    detail.replace(detail.find('@'), 1, id);
    aws.queue.push_back(concat(R"({"version": "0", "source": ")", source, R"(", "detail-type": ")", type,
                               R"(", "detail": {)", detail, "}}"));
    return is_replaced(id);
  }
  bool is_replaced(const std::string& id) {
    run_for(4min);
    EXPECT_EQ(running_pods(), 1);
    EXPECT_THAT(aws.alive(), SizeIs(1));
    return !aws.instances.at(id).is_alive();
  }
};

TEST_F(Interruption, ASpotWarningReplacesTheNodeFromAnotherPool) {
  const std::string zone = aws.alive().at(0).zone;

  EXPECT_TRUE(replaces("aws.ec2", "EC2 Spot Instance Interruption Warning", R"("instance-id": "@")"));

  EXPECT_NE(aws.alive().at(0).zone, zone);
  EXPECT_THAT(events, AllOf(Contains("SpotInterrupted"), Contains("TerminatingOnInterruption")));
  EXPECT_THAT(aws.sent("DeleteMessage"), SizeIs(1));
}

TEST_F(Interruption, OnlyEventsThatEndAnInstanceReplaceIt) {
  constexpr std::string_view kState = "EC2 Instance State-change Notification";
  const std::string health =
      R"("service": "EC2", "affectedEntities": [{"entityValue": "@"}], "eventTypeCategory": )";
  aws.queue = {"not: [json", "[]", R"({"detail": 5})"};

  EXPECT_FALSE(replaces("aws.ec2", "EC2 Instance Rebalance Recommendation", R"("instance-id": "@")"));
  EXPECT_FALSE(replaces("aws.ec2", kState, R"("instance-id": "@", "state": "running")"));
  EXPECT_FALSE(replaces("aws.ec2", kState, R"("instance-id": "@0", "state": "stopping")"));
  EXPECT_FALSE(replaces("aws.health", "AWS Health Event", health + R"("issue")"));
  EXPECT_TRUE(replaces("aws.ec2", kState, R"("instance-id": "@", "state": "stopping")"));
  EXPECT_TRUE(replaces("aws.health", "AWS Health Event", health + R"("scheduledChange")"));
  EXPECT_THAT(events, Contains("SpotRebalanceRecommendation"));
  EXPECT_THAT(aws.sent("DeleteMessage"), SizeIs(9));
}

TEST_F(Interruption, AMessageStaysInTheQueueUntilItsNodeClaimIsDeleted) {
  sim.faults.failed_write = 1;
  sim.clock.after(30s, [this] {
    EXPECT_THAT(aws.sent("DeleteMessage"), IsEmpty());
    sim.faults.failed_write = 0;
  });

  EXPECT_TRUE(replaces("aws.ec2", "EC2 Spot Instance Interruption Warning", R"("instance-id": "@")"));
}

TEST_F(Interruption, ANodeClaimThatIsBeingDeletedAlreadyIsMarkedToDrainAtOnce) {
  sim.apply(
      "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 0, "
      "selector: {}}}");
  const Meta claim = node_claims().at(0).meta;
  sim.server.remove(ObjectRef::to(Kind::kNodeClaim, claim));
  run_for(5s);

  aws.queue.push_back(concat(
      R"({"version": "0", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", )",
      R"("detail": {"instance-id": ")", claim.annotations.get("nodesmith.io/instance-id"), R"("}})"));
  run_for(5s);

  EXPECT_EQ(sim.state().node_claims.find(claim.name)->meta.annotations.get("nodesmith.io/drain-at-once"),
            "Interrupted");
}

TEST_F(Interruption, AStatusCheckThatKeepsFailingForcesTheNodeOut) {
  FakeInstance& instance = aws.instances.begin()->second;
  instance.status = xml("eventsSet", xml("item", xml("description", "[Completed] A reboot")));
  EXPECT_FALSE(is_replaced(instance.id));
  sim.apply(
      "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 0, "
      "selector: {}}}");

  instance.status = xml("systemStatus",
                        xml("details", xml("item", xml("status", "failed") +
                                                       xml("impairedSince", format_time(sim.clock.now())))));
  run_for(110s);
  EXPECT_FALSE(node_claims().at(0).meta.deleted);
  EXPECT_TRUE(is_replaced(instance.id));
}

TEST_F(Interruption, DeniedStatusChecksAreTriedAgainAfterABackOff) {
  const auto checks = [this] { return aws.sent("DescribeInstanceStatus").size() / 3; };
  aws.fault = [](const AwsRequest& request) {
    return request.action == "DescribeInstanceStatus"
               ? InjectedFault{InjectedFault::Kind::kRefused, "UnauthorizedOperation", "No."}
               : InjectedFault{};
  };
  const std::size_t before = checks();
  run_for(2h);
  EXPECT_LE(checks() - before, 8);

  aws.fault = [](const AwsRequest&) { return InjectedFault{}; };
  run_for(31min);
  FakeInstance& instance = aws.instances.begin()->second;
  instance.status = xml("eventsSet", xml("item", xml("description", "A reboot")));
  EXPECT_TRUE(is_replaced(instance.id));
}

TEST(Termination, AProtectedInstanceHoldsUpNoOther) {
  AwsWorld world;
  world.apply_class();
  world.apply_pool(of_type("c5.large"));
  world.apply_pods(3, "cpu: 1500m");
  world.start();
  world.run_for(2min);
  world.aws.instances.begin()->second.is_protected = true;

  world.apply_pods(0);
  for (const NodeClaimRecord& claim : world.node_claims())
    world.sim.server.remove(ObjectRef::to(Kind::kNodeClaim, claim.meta));
  world.run_for(5min);

  EXPECT_THAT(world.aws.alive(), SizeIs(1));
  EXPECT_THAT(world.node_claims(), SizeIs(1));
}

TEST(Termination, WhileAZoneIsImpairedTheInstancesOfOthersStillGo) {
  AwsWorld world;
  world.apply_class();
  for (const char* name : {"a1", "b1", "b2", "c1"})
    world.add_node_claim(name, on_demand("m5.large", concat("us-east-1", name[0])));
  world.start();
  world.run_for(4min);
  ASSERT_THAT(world.aws.alive(), SizeIs(4));
  world.aws.impaired_zone = "us-east-1a";
  // EC2 has forgotten this one, which fails any call that names it.
  world.aws.instances.erase(world.sim.state().node_claims.find("b2")->status.node_name);

  for (const NodeClaimRecord& claim : world.node_claims())
    world.sim.server.remove(ObjectRef::to(Kind::kNodeClaim, claim.meta));
  world.run_for(2min);

  ASSERT_THAT(world.node_claims(), SizeIs(1));
  EXPECT_EQ(world.node_claims()[0].meta.name, "a1");
  EXPECT_THAT(world.aws.alive(), ElementsAre(::testing::Field(&FakeInstance::zone, "us-east-1a")));
}

}  // namespace
}  // namespace nodesmith::testing
