"""Pods get nodes and leave them, under the chart's RBAC and under either set of CRDs."""

import objects
import pytest
from live_cluster import name_of, names
from objects import CAPACITY_TYPE, ZONE, deployment, kwok_class, merged, spread
from scenario import INSTANCE_TYPE, install, label_of, pods_by_label, pool, successes

pytestmark = pytest.mark.usefixtures("either_crds")


def test_three_zone_spread_replicas_get_three_nodes_of_a_custom_type(cluster):
    prices = {"us-east-1a": 1.624, "us-east-1b": 1.7, "us-east-1c": 1.525}
    resources = {"cpu": "16", "memory": "64Gi", "nvidia.com/gpu": "1"}
    offerings = {(zone, "on-demand"): price for zone, price in prices.items()}
    install(cluster, [objects.instance_type("g5.4xlarge", resources, offerings)], keepApart=True)
    cluster.start()
    virtual = {"key": "kwok-provider", "value": "true", "effect": "NoSchedule"}
    cluster.create(
        kwok_class(),
        merged(pool(taints=[virtual]), {"spec": {"template": {"metadata": {"labels": {"type": "virtual"}}}}}),
        deployment("web", 3, nodeSelector={"type": "virtual"}, tolerations=[virtual], **spread("web", ZONE)),
    )
    cluster.settle(3)

    assert [label_of(node, INSTANCE_TYPE) for node in cluster.nodes()] == ["g5.4xlarge"] * 3
    assert pods_by_label(cluster, ZONE) == sorted(prices)


def test_a_spread_over_capacity_types_splits_evenly(cluster):
    install(cluster)
    cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 10, **spread("web", CAPACITY_TYPE)))
    cluster.settle(10)

    assert pods_by_label(cluster, CAPACITY_TYPE) == ["on-demand"] * 5 + ["spot"] * 5


def test_a_ratio_of_80_to_20_gives_8_and_2(cluster):
    install(cluster)
    cluster.start()
    ratio = {"nodesmith.io/spread": f"{CAPACITY_TYPE}=spot:80,on-demand:20"}
    cluster.create(kwok_class(), pool(), deployment("web", 10, annotations=ratio))
    cluster.settle(10)

    assert pods_by_label(cluster, CAPACITY_TYPE) == ["on-demand"] * 2 + ["spot"] * 8


def test_a_deleted_node_drains_within_its_budget_and_its_pods_run_again(cluster):
    install(cluster)
    cluster.start()
    budget = objects.disruption_budget("web", minAvailable=3)
    cluster.create(kwok_class(), pool(), deployment("web", 3), budget)
    cluster.settle(3)
    [node], first_pods = cluster.nodes(), names(cluster.pods())

    cluster.api.delete(node)
    cluster.wait_for(
        "a refused eviction", lambda: 429 in [code for *_, code in cluster.writes("pods/eviction")]
    )
    assert names(cluster.running()) == first_pods

    def drained():
        assert len(cluster.running()) >= 2
        return cluster.is_at_rest(3)

    cluster.api.patch(budget, {"spec": {"minAvailable": 2}})
    cluster.wait_for("the drain", drained)
    assert name_of(node) not in names(cluster.nodes())
    assert sorted(set(successes(cluster, "create", "pods/eviction"))) == first_pods
    assert not cluster.writes("pods")
