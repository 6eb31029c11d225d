#include "kube/api_cluster.hpp"

#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

using Cause = WriteError::Cause;

class Writing : public Scripted {
 protected:
  Cluster::Done noting() {
    return [this](const std::optional<WriteError>& error) {
      outcomes.push_back(error ? std::optional(error->cause) : std::nullopt);
    };
  }

  Cache cache{ApiResource{"KWOKNodeClass", "karpenter.kwok.sh/v1alpha1", "kwoknodeclasses"}};
  Telemetry telemetry;
  ApiCluster cluster{cache, *client, telemetry};
  std::vector<std::optional<Cause>> outcomes;
  const ObjectRef web{Kind::kPod, "shop", "web", "u1"};
};

TEST_F(Writing, ANodeClaimIsWrittenAsItsCrdDemands) {
  MachineSpec spec{.node_class = NodeClassRef{"karpenter.kwok.sh", "KWOKNodeClass", "default"},
                   .expire_after = std::nullopt,
                   .termination_grace = 90'500ms};
  spec.requirements = {{{"zone", Operator::kIn, {"a", "b"}}, 2}, {{"gpu", Operator::kDoesNotExist}}};
  spec.taints = {{"team"}};
  spec.requests = {{"cpu", 1500}, {"memory", Amount{4} << 30}};
  NodeClaimRecord claim{Meta{.name = "c"}, std::make_shared<const MachineSpec>(spec),
                        NodeClaimStatus{.provider_id = "unsent"}};
  claim.meta.labels["empty"] = "";
  claim.meta.owners = {{"karpenter.sh/v1", "NodePool", "p", "u", false, true}};
  cluster.create(claim, noting());
  const Exchange sent = http.next();
  EXPECT_EQ(sent.line(), "POST /apis/karpenter.sh/v1/nodeclaims");
  EXPECT_THAT(sent.request.body, is_json(R"({"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim",
    "metadata": {"name": "c", "labels": {"empty": ""}, "ownerReferences": [
      {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "name": "p", "uid": "u", "blockOwnerDeletion": true}]},
    "spec": {"nodeClassRef": {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"},
      "requirements": [{"key": "zone", "operator": "In", "values": ["a", "b"], "minValues": 2},
                       {"key": "gpu", "operator": "DoesNotExist"}],
      "taints": [{"key": "team", "effect": "NoSchedule"}], "expireAfter": "Never",
      "terminationGracePeriod": "1m31s", "resources": {"requests": {"cpu": "1500m", "memory": "4Gi"}}}})"));
}

TEST_F(Writing, ANewNodeIsPendingAndInTheCacheBeforeTheCallerHears) {
  bool was_cached = false;
  NodeRecord node{Meta{.name = "n"}, "kwok://n"};
  node.capacity = node.allocatable = {{"cpu", 2000}};
  cluster.create(node, [&](const auto&) { was_cached = cache.nodes.find("n") != nullptr; });
  const Exchange sent = http.next();
  EXPECT_THAT(sent.request.body, is_json(R"({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
    "spec": {"providerID": "kwok://n"},
    "status": {"phase": "Pending", "capacity": {"cpu": "2"}, "allocatable": {"cpu": "2"}}})"));
  sent.reply(201, sent.request.body);
  EXPECT_TRUE(was_cached);
}

TEST_F(Writing, APatchHoldsOnlyTheDifferenceAndTheVersion) {
  NodeRecord before{Meta{.name = "n", .version = 7}};
  before.meta.labels = {{"kept", "1"}, {"changed", "1"}};
  before.meta.annotations = {{"last", "1"}};
  before.meta.finalizers = {"f"};
  before.taints = {{{"other", "", TaintEffect::kNoExecute}, "2026-01-01T00:00:00Z"}, {{"hold"}}};
  NodeRecord after = before;
  after.meta.labels["changed"] = "2";
  after.meta.annotations = {};
  after.meta.finalizers.clear();
  after.taints.pop_back();
  cluster.update(before, after, noting());
  const Exchange sent = http.next();
  EXPECT_EQ(sent.line(), "PATCH /api/v1/nodes/n");
  EXPECT_EQ(sent.header("Content-Type"), "application/merge-patch+json");
  EXPECT_THAT(sent.request.body, is_json(R"({
    "metadata": {"resourceVersion": "7", "labels": {"changed": "2"}, "annotations": {"last": null}, "finalizers": null},
    "spec": {"taints": [{"key": "other", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}]}})"));
  EXPECT_THAT(sent.request.body, HasSubstr(R"("annotations":{"last":null})"));
}

TEST_F(Writing, AStatusGoesToItsSubresource) {
  PoolRecord pool{Meta{.name = "p", .version = 3}};
  pool.status = {.resources = {{"cpu", 4000}, {"gpu", 1}}, .nodes = 1};
  PoolStatus after{.resources = {{"cpu", 0}}};
  after.conditions.set({.type = "Ready", .status = Truth::kTrue, .since = clock.now(), .generation = 2});
  cluster.update_status(pool, after, noting());
  const Exchange sent = http.next();
  EXPECT_EQ(sent.line(), "PATCH /apis/karpenter.sh/v1/nodepools/p/status");
  EXPECT_THAT(sent.request.body, is_json(R"({"metadata": {"resourceVersion": "3"},
    "status": {"nodes": 0, "resources": {"cpu": "0", "gpu": null}, "conditions": [{"type": "Ready", "status": "True",
      "reason": "Ready", "message": "", "lastTransitionTime": "2026-01-31T08:00:00Z", "observedGeneration": 2}]}})"));
}

TEST_F(Writing, ActsOnAPodOnlyIfItIsStillThatPod) {
  cluster.remove(web, 5, noting());
  cluster.bind(web, "n", noting());
  cluster.evict(web, noting());
  for (const char* line :
       {"DELETE /api/v1/namespaces/shop/pods/web", "POST /api/v1/namespaces/shop/pods/web/binding",
        "POST /api/v1/namespaces/shop/pods/web/eviction"}) {
    const Exchange sent = http.next();
    EXPECT_EQ(sent.line(), line);
    EXPECT_THAT(sent.request.body, HasSubstr(R"("uid":"u1")"));
  }
}

TEST_F(Writing, ANameStaysOneSegmentOfThePath) {
  cluster.remove({Kind::kNode, "", "../pods?x"}, {}, noting());
  EXPECT_EQ(http.next().line(), "DELETE /api/v1/nodes/..%2Fpods%3Fx");
}

TEST_F(Writing, TellsWhatFailedFromWhatMayHaveHappened) {
  for (const int code : {201, 404, 409, 403, 422, 500, 0}) {
    cluster.bind(web, "n", noting());
    http.next().reply(code);
  }
  EXPECT_THAT(outcomes, ElementsAre(std::nullopt, Cause::kNotFound, Cause::kConflict, Cause::kRefused,
                                    Cause::kRefused, Cause::kUnknown, Cause::kUnknown));
}

TEST_F(Writing, ABudgetsRefusalIsNoRateLimit) {
  cluster.evict(web, noting());
  http.next().reply(429, "", {{"retry-after", "10"}});
  cluster.evict(web, noting());
  http.next().reply(500, status("This pod has more than one PodDisruptionBudget, which the eviction "
                                "subresource does not support."));
  EXPECT_THAT(outcomes, ElementsAre(Cause::kBlocked, Cause::kBlocked));
}

TEST_F(Writing, AnEventOnANodeGoesToTheDefaultNamespaceAndStaysValidJson) {
  cluster.record({{Kind::kNode, "", "n", "u"}, "FailedDraining", "a \"quote\" and a bad byte \xff", true});
  const Exchange sent = http.next();
  EXPECT_EQ(sent.line(), "POST /api/v1/namespaces/default/events");
  const Document event = parse_object(sent.request.body).value();
  EXPECT_EQ(event.root()["source"]["component"].text(), "karpenter");
  EXPECT_EQ(event.root()["type"].text(), "Warning");
  EXPECT_EQ(event.root()["involvedObject"]["kind"].text(), "Node");
}

TEST_F(Writing, AReadOnlyClusterSendsNothing) {
  connect({.read_only = true});
  cluster.create(NodeRecord(), noting());
  cluster.update_meta(Kind::kNodePool, {}, {}, noting());
  cluster.remove(web, {}, noting());
  cluster.record({web});
  EXPECT_THAT(outcomes, IsEmpty());
  clock.pass(1min);
  EXPECT_THAT(outcomes, ElementsAre(Cause::kRefused, Cause::kRefused, Cause::kRefused));
  EXPECT_THAT(http.waiting, IsEmpty());
}

}  // namespace
}  // namespace nodesmith::kube
