#include <gmock/gmock.h>

#include "base/text.hpp"
#include "solver/solve.hpp"
#include "two_types.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::EndsWith;

// One line for each distinct reason.
std::string reasons_of(const ProblemBuilder& builder, const SolveOptions& options = {}) {
  std::vector<std::string> reasons;
  for (const UnschedulablePods& group : solve(builder.build(), options).unschedulable)
    reasons.push_back(group.reason);
  return join(reasons, "\n");
}

std::string reason_for_selector(const Requirement& expression) {
  return reasons_of(
      two_types()
          .pool({.name = "teams", .requirements = {one_of("example.com/team", {"search", "maps"})}})
          .pods("web", 1, {.node_selector = {expression}}));
}

TEST(Reasons, SingleOutNoPoolForAValueThatNoneOffers) {
  const auto builder = two_types()
                           .pool({.name = "maps", .requirements = {one_of("team", {"maps"})}})
                           .pool({.name = "plain"})
                           .pool({.name = "search", .requirements = {one_of("team", {"search"})}})
                           .pods("web", 1, {.node_selector = {one_of("team", {"billing"})}});
  EXPECT_EQ(reasons_of(builder), "needs team=billing; no NodePool offers that, only maps and search");
}

TEST(Reasons, NameThePoolThatComesNearestInSize) {
  const auto builder =
      two_types()
          .instance_type("g8", {.more = resources({{"nvidia.com/gpu", "8"}})})
          .pool({.name = "cpu", .requirements = {one_of(label::kInstanceType, {"small", "large"})}})
          .pool({.name = "gpu"})
          .pods("train", 1, {.requests = resources({{"nvidia.com/gpu", "16"}})});
  EXPECT_EQ(reasons_of(builder), "needs 16 nvidia.com/gpu; NodePool gpu offers at most 8");
}

TEST(Reasons, ATaintIsNearerThanAResourceThatIsNotOnOffer) {
  const auto builder =
      two_types()
          .instance_type("g8", {.more = resources({{"nvidia.com/gpu", "8"}})})
          .pool({.name = "cpu", .requirements = {one_of(label::kInstanceType, {"small", "large"})}})
          .pool({.name = "gpu", .taints = {{"gpu", "yes"}}})
          .pods("train", 1, {.requests = resources({{"nvidia.com/gpu", "1"}})});
  EXPECT_EQ(reasons_of(builder), "does not tolerate the taint gpu=yes:NoSchedule of NodePool gpu");
}

TEST(Reasons, NameDaemonsAndHeadroomWhenTheyTipIt) {
  const auto with = [](std::string_view cpu) {
    return reasons_of(two_types().daemon_set("logs", asking("500m")).pods("web", 1, asking(cpu)),
                      {.headroom_percent = 25});
  };
  EXPECT_EQ(with("6"),
            "needs 6 cpu; NodePool default offers at most 5500m (large has 8, less 500m for DaemonSets and 2 "
            "of headroom)");
  EXPECT_EQ(with("9"), "needs 9 cpu; NodePool default offers at most 5500m");
}

TEST(Reasons, NameResourcesThatNoOneTypeHasTogether) {
  const auto builder = two_types()
                           .instance_type("deep", {.cpu = "2", .memory = "64Gi"})
                           .pods("db", 1, asking("4", {.requests = resources({{"memory", "48Gi"}})}));
  EXPECT_EQ(reasons_of(builder),
            "needs 48Gi memory along with 4 cpu; NodePool default offers at most 32Gi along with that");
}

TEST(Reasons, SayWhenThePodsOwnSelectorLeavesOnlySmallTypes) {
  const PodShape shape = asking("4", {.node_selector = {one_of(label::kInstanceType, {"small"})}});
  EXPECT_EQ(reasons_of(two_types().pods("web", 1, shape)),
            "needs 4 cpu; NodePool default offers at most 2 on the nodes that it may use");
}

TEST(Reasons, SuggestACloseValue) {
  EXPECT_EQ(
      reason_for_selector(one_of("example.com/team", {"serach"})),
      "needs example.com/team=serach; NodePool teams offers only maps and search (did you mean search?)");
}

TEST(Reasons, SuggestACloseKey) {
  EXPECT_EQ(
      reason_for_selector(one_of("example.com/tema", {"maps"})),
      "needs example.com/tema=maps; NodePool teams does not set that label (did you mean example.com/team?)");
  EXPECT_THAT(reason_for_selector(one_of("zone", {"a"})),
              EndsWith("(did you mean topology.kubernetes.io/zone?)"));
}

TEST(Reasons, SuggestNothingForAValueThatOnlyThePoolRulesOut) {
  const auto builder = two_types()
                           .instance_type("large2", {})
                           .pool({.name = "few", .requirements = {one_of(label::kInstanceType, {"large"})}})
                           .pods("web", 1, {.node_selector = {one_of(label::kInstanceType, {"large2"})}});
  EXPECT_EQ(reasons_of(builder),
            "needs node.kubernetes.io/instance-type=large2; NodePool few offers only large");
}

TEST(Reasons, SuggestACloseTopologyKey) {
  const PodShape shape{.spreads = {{"topology.kubernetes.io/zones", app("web")}}};
  EXPECT_EQ(reasons_of(two_types().pods("web", 2, shape)),
            "needs the label topology.kubernetes.io/zones for its topology spread; NodePool default does not "
            "set that "
            "label (did you mean topology.kubernetes.io/zone?)");
}

TEST(Reasons, SuggestACloseNodeName) {
  const PodShape shape{.node_selector = {one_of(label::kHostname, {"wroker"})}};
  EXPECT_EQ(reasons_of(two_types().node(node_of("worker", "4")).pods("web", 1, shape)),
            "needs kubernetes.io/hostname=wroker; no existing node has that name, and no new one can (did "
            "you mean worker?)");
}

TEST(Reasons, NameLabelsThatNoOneOfferingHasTogether) {
  const PodShape shape{
      .node_selector = {one_of(label::kInstanceType, {"rare"}), one_of(label::kZone, {"b"})}};
  EXPECT_EQ(reasons_of(two_types().instance_type("rare", {.zones = {"a"}}).pods("web", 1, shape)),
            "needs node.kubernetes.io/instance-type=rare and topology.kubernetes.io/zone=b; no offering of "
            "NodePool "
            "default has both");
}

TEST(Reasons, NameEachRequiredTerm) {
  EXPECT_EQ(reasons_of(two_types().pods("web", 1, {.required_terms = {in_zone("x"), in_zone("y")}})),
            "needs topology.kubernetes.io/zone=x or topology.kubernetes.io/zone=y; no offering of NodePool "
            "default matches");
}

TEST(Reasons, NameAContradiction) {
  const PodShape shape{.node_selector = in_zone("a"), .required_terms = {in_zone("b")}};
  EXPECT_EQ(
      reasons_of(two_types().pods("web", 1, shape)),
      "asks for values of topology.kubernetes.io/zone that contradict each other, so no node can match");
}

TEST(Reasons, NameEachPodsOwnClaim) {
  const auto mounting = [](const std::string& claim) {
    return PodShape{.volumes = {{.claim = claim, .reachable_from = {in_zone("x")}}}};
  };
  EXPECT_EQ(
      reasons_of(two_types().pods("db", 1, mounting("data-0")).pods("db", 1, mounting("data-1"))),
      "needs topology.kubernetes.io/zone=x for its claim data-0; NodePool default offers only a, b and c\n"
      "needs topology.kubernetes.io/zone=x for its claim data-1; NodePool default offers only a, b and c");
}

TEST(Reasons, NameTheClaimThatAnotherPodHolds) {
  EXPECT_EQ(reasons_of(two_types().pods("db", 2, {.volumes = {{.claim = "lock", .single_pod = true}}})),
            "is held back by its ReadWriteOncePod claim lock; another pod has the claim");
}

TEST(Reasons, NameThePortAndTheDaemonThatTakesIt) {
  const auto builder =
      two_types().daemon_set("ingress", {.host_ports = {{443}}}).pods("web", 1, {.host_ports = {{443}}});
  EXPECT_EQ(reasons_of(builder),
            "needs host port 443/TCP; DaemonSet ingress takes port 443 on each node of NodePool default that "
            "could hold it");
}

TEST(Reasons, CountTheValuesThatMinValuesMisses) {
  NodePool pool{.name = "diverse"};
  pool.min_values[label::kInstanceType] = 2;
  EXPECT_EQ(reasons_of(two_types().pool(pool).pods("web", 1, asking("4"))),
            "fits types with 1 value of node.kubernetes.io/instance-type; NodePool diverse has minValues 2");
}

TEST(Reasons, GiveWhatIsLeftOfALimit) {
  const auto under = [](std::string_view name, std::string_view limit) {
    return reasons_of(two_types()
                          .pool({.name = "capped", .limits = resources({{name, limit}})})
                          .pods("web", 2, asking("5")));
  };
  EXPECT_EQ(under("cpu", "11"),
            "needs a new node of at least 8 cpu; NodePool capped has 3 left of its limit of 11 cpu");
  EXPECT_EQ(under("nodes", "1"), "needs a new node; NodePool capped has reached its limit of 1 node");
}

TEST(Reasons, SayThatAStaticPoolIsFull) {
  EXPECT_EQ(reasons_of(two_types().pool({.name = "fixed", .replicas = 2}).pods("web", 3, asking("1500m"))),
            "needs 1500m cpu; the 2 existing nodes that it may use have at most 500m free, and NodePool "
            "fixed is static "
            "at 2 replicas");
}

TEST(Reasons, SayThatTheNodesAreFullAndThereIsNoPool) {
  Problem problem = two_types()
                        .node(node_of("old", "4"))
                        .running("db", 1, "old", asking("3"))
                        .pods("web", 1, asking("2"))
                        .build();
  problem.pools.clear();
  EXPECT_EQ(solve(problem).unschedulable.at(0).reason,
            "needs 2 cpu; the only existing node that it may use has 1 free, and there is no NodePool to "
            "launch another");
}

TEST(Reasons, SayThatThereIsNothingAtAll) {
  Problem problem = two_types().pods("web", 1, {}).build();
  problem.pools.clear();
  EXPECT_EQ(solve(problem).unschedulable.at(0).reason, "needs a node, and there is no Node and no NodePool");
}

TEST(Reasons, SayThatAPoolCanLaunchNothing) {
  EXPECT_EQ(reasons_of(two_types().pool({.name = "far", .requirements = in_zone("x")}).pods("web", 1, {})),
            "needs a node; no available offering meets the requirements of NodePool far");
}

TEST(Reasons, GiveASpreadsCountsAndWhyItsEmptiestDomainIsClosed) {
  const PodShape shape{.volumes = {{.reachable_from = {{one_of(label::kZone, {"a", "b"})}}}},
                       .spreads = {{zone_key, app("web")}}};
  EXPECT_EQ(reasons_of(two_types().pods("web", 3, shape)),
            "is held back by its spread of app=web over topology.kubernetes.io/zone with maxSkew 1; the "
            "counts are 1 in "
            "a, 1 in b and 0 in c, and it cannot go to c, as it needs topology.kubernetes.io/zone In [a, b] "
            "for its volume");
}

TEST(Reasons, NameMinDomains) {
  const PodShape shape{.spreads = {{.topology_key = zone_key, .selector = app("web"), .min_domains = 4}}};
  EXPECT_THAT(reasons_of(two_types().pods("web", 4, shape)),
              EndsWith("minDomains 4; the counts are 1 in a, 1 in b and 1 in c, and with only 3 domains the "
                       "minimum is 0"));
}

TEST(Reasons, NameTheMissingTargetOfAnAffinity) {
  EXPECT_EQ(
      reasons_of(two_types().pods("web", 1, {.affinity = {{host_key, app("db")}}})),
      "is held back by its pod affinity to app=db on kubernetes.io/hostname; no such pod runs or is planned");
}

TEST(Reasons, CountThePodsThatAnAntiAffinityAvoids) {
  EXPECT_EQ(reasons_of(two_types().pods("web", 4, {.anti_affinity = {{zone_key, app("web")}}})),
            "is held back by its pod anti-affinity to app=web on topology.kubernetes.io/zone; such pods "
            "number 1 in a, "
            "1 in b and 1 in c, which rules out each node of NodePool default that could hold it");
}

TEST(Reasons, NameTheWorkloadThatRepels) {
  const auto builder = two_types()
                           .node(node_of("old", "4"))
                           .running("db", 1, "old", {.anti_affinity = {{zone_key, app("web")}}})
                           .pods("web", 1, {.node_selector = in_zone("a")});
  EXPECT_EQ(reasons_of(builder),
            "is kept out by the anti-affinity of Deployment default/db on topology.kubernetes.io/zone; such "
            "pods number "
            "1 in a, which rules out each node of NodePool default that could hold it");
}

TEST(Reasons, NameTheShareOfARatioThatCannotBeLaunched) {
  const PodShape shape{.ratio =
                           RatioSpread{std::string(label::kCapacityType), {{"spot", 1}, {"on-demand", 1}}}};
  EXPECT_EQ(reasons_of(two_types().pods("web", 4, shape)),
            "is held back by its ratio karpenter.sh/capacity-type=on-demand:1,spot:1; its workload has 2 in "
            "on-demand, "
            "which rules out each node of NodePool default that could hold it");
}

}  // namespace
}  // namespace nodesmith::testing
