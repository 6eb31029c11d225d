"""The pool hash, drift, and a cluster as Karpenter leaves it."""

from datetime import datetime, timezone

import chart
import objects
from live_cluster import name_of, names
from objects import ARCH, CAPACITY_TYPE, HOSTNAME, ZONE, deployment, expression, kwok_class, make, merged
from scenario import HASH, INSTANCE_TYPE, install, label_of, pool, scale, successes

from nodesmith._local.api import condition, holds

# What Karpenter v1.14 writes for a template with only a KWOKNodeClass named default.
STAMP = {HASH: "12745407319442031341", f"{HASH}-version": "v3"}
FINALIZERS = ["karpenter.sh/termination"]
NO_DISRUPTION = {"consolidateAfter": "Never", "budgets": [{"nodes": "0"}]}


def stamp_of(obj):
    return {key: obj["metadata"].get("annotations", {}).get(key) for key in STAMP}


def owned_by(owner):
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "blockOwnerDeletion": True}
    ]


def true_conditions(*types):
    common = {"status": "True", "message": "", "observedGeneration": 1, "lastTransitionTime": now()}
    return [{"type": kind, "reason": kind, **common} for kind in types]


def now():
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def add_karpenters_node(api, owner, name, zone):
    """A NodeClaim and its Node. As with Karpenter's KWOK provider, their capacity is only the requests."""
    node_name, requests = f"kwok-{name}-word-1", {"cpu": "3", "pods": "3"}
    resources = {"capacity": requests, "allocatable": {"cpu": "3900m", "memory": "16374Mi", "pods": "110"}}
    chosen = {"karpenter.sh/nodepool": "default", "karpenter.kwok.sh/kwoknodeclass": "default"}
    chosen |= {INSTANCE_TYPE: "box", ZONE: zone, CAPACITY_TYPE: "spot"}
    labels = chosen | {ARCH: "amd64", "kubernetes.io/os": "linux", HOSTNAME: name, "kwok-partition": "a"}
    metadata = {
        "labels": labels,
        "annotations": STAMP | {"kwok.x-k8s.io/node": "fake"},
        "finalizers": FINALIZERS,
    }
    spec = {
        "nodeClassRef": owner["spec"]["template"]["spec"]["nodeClassRef"],
        "requirements": [expression(key, "In", value) for key, value in chosen.items()],
        "resources": {"requests": requests},
    }
    node_claim_metadata = metadata | {"ownerReferences": owned_by(owner)}
    node_claim = api.create(
        make("karpenter.sh/v1", "NodeClaim", name, metadata=node_claim_metadata, spec=spec)
    )
    identity = {"providerID": f"kwok://{node_name}"}
    conditions = true_conditions("Launched", "Registered", "Initialized", "ConsistentStateFound", "Ready")
    api.patch(
        node_claim,
        {"status": {**resources, **identity, "nodeName": node_name, "conditions": conditions}},
        "status",
    )

    started = {"karpenter.sh/registered": "true", "karpenter.sh/initialized": "true"}
    node_metadata = metadata | {"labels": labels | started, "ownerReferences": owned_by(node_claim)}
    api.create(make("v1", "Node", node_name, metadata=node_metadata, spec=identity, status=resources))


def karpenters_lease():
    """With a short term, since Karpenter does not release it when it stops."""
    spec = {"holderIdentity": "karpenter-0_1", "leaseDurationSeconds": 3, "renewTime": now()}
    return make("coordination.k8s.io/v1", "Lease", "karpenter-leader-election", chart.NAMESPACE, spec=spec)


def test_karpenters_nodes_are_kept_and_new_ones_suit_it(cluster):
    general = cluster.api.create(merged(pool(), {"metadata": {"annotations": STAMP}}))
    for number, zone in enumerate("ab"):
        add_karpenters_node(cluster.api, general, f"default-{number}", zone)
    web = deployment("web", 6)
    cluster.create(kwok_class(), web, karpenters_lease())
    cluster.settle(6)
    inherited = names(cluster.node_claims() + cluster.nodes())

    install(cluster)
    cluster.start()
    scale(cluster, web, 9)
    cluster.settle(9)
    cluster.wait_for("the pool's count", lambda: cluster.api.read(general)["status"]["nodes"] == 3)

    node_claims, nodes = cluster.node_claims(), cluster.nodes()
    assert len(successes(cluster, "create", "nodeclaims")) == 1
    assert set(inherited) < set(names(node_claims + nodes))
    assert not [write for write in cluster.writes() if write[0] == "delete" or write[1] == "pods/eviction"]
    assert stamp_of(cluster.api.read(general)) == STAMP
    for node_claim in node_claims:
        node = next(node for node in nodes if name_of(node) == node_claim["status"]["nodeName"])
        assert not condition(node_claim, "Drifted")
        assert stamp_of(node_claim) == STAMP
        assert node_claim["metadata"]["finalizers"] == node["metadata"]["finalizers"] == FINALIZERS
        assert node_claim["metadata"]["ownerReferences"] == owned_by(general)
        assert node["metadata"]["ownerReferences"] == owned_by(node_claim)
        assert label_of(node, "karpenter.kwok.sh/kwoknodeclass") == "default"
        assert (
            label_of(node, "karpenter.sh/registered") == label_of(node, "karpenter.sh/initialized") == "true"
        )


def test_a_template_edit_sets_drifted_and_undoing_it_clears_that(cluster):
    install(cluster)
    cluster.start()
    general = pool(NO_DISRUPTION)
    cluster.create(kwok_class(), general, deployment("web", 1))
    cluster.settle(1)
    [node_claim] = cluster.node_claims()
    assert not condition(node_claim, "Drifted")

    cluster.api.patch(general, {"spec": {"template": {"spec": {"expireAfter": "24h"}}}})
    cluster.wait_for("drift", lambda: holds(cluster.api.read(node_claim), "Drifted"))
    assert condition(cluster.api.read(node_claim), "Drifted")["reason"] == "NodePoolDrifted"

    cluster.api.patch(general, {"spec": {"template": {"spec": {"expireAfter": "43200m"}}}})
    cluster.wait_for("the drift to end", lambda: not condition(cluster.api.read(node_claim), "Drifted"))


def test_a_node_class_given_by_name_alone_launches_and_hashes_as_the_full_form(cluster):
    install(cluster)
    cluster.start()
    by_name, web = pool(nodeClassRef={"group": None, "kind": None}), deployment("web", 3)
    cluster.create(kwok_class(), by_name, web)
    cluster.settle(3)

    [node_claim] = cluster.node_claims()
    full_form = objects.node_pool("default")["spec"]["template"]["spec"]["nodeClassRef"]
    assert stamp_of(node_claim) == stamp_of(cluster.api.read(by_name)) == STAMP
    assert node_claim["spec"]["nodeClassRef"] == full_form

    cluster.api.patch(by_name, {"spec": {"template": {"spec": {"nodeClassRef": full_form}}}})
    scale(cluster, web, 4)  # Its node shows that the controller has seen the edit.
    cluster.settle(4)
    assert [(stamp_of(one), condition(one, "Drifted")) for one in cluster.node_claims()] == [(STAMP, {})] * 2
