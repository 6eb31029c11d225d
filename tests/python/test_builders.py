"""Workloads, pools and instance types from code."""

import dataclasses
import pickle
from collections import Counter

import pytest

import nodesmith
from nodesmith import InputError, InstanceType, NodePool, Requirements, Workload
from support import CAPACITY_TYPE, ZONE, deployment, load, node_pool, one_of, solve, spread, without_stats

TYPES = [
    InstanceType("small", cpu=2, memory="8Gi", price=0.1, zones=["a", "b", "c"]),
    InstanceType("large", cpu=8, memory="32Gi", price=0.6, zones=["a", "b", "c"]),
]


def test_builders_give_the_plan_of_the_manifests_that_they_stand_for():
    built = nodesmith.load(
        NodePool("general", Requirements(zone=["a", "b"])),
        [Workload("shop/web", 7, cpu=0.9, memory="64Mi", spread_over="zone")],
        instance_types=TYPES,
    )
    written = load(
        node_pool("general", one_of(ZONE, "a", "b")),
        deployment("web", 7, "900m", "shop", topologySpreadConstraints=[spread("web", ZONE)]),
    )
    assert without_stats(solve(built).to_dict()) == without_stats(solve(written).to_dict())


def test_a_tainted_pool_takes_only_pods_that_tolerate_it():
    gpu = InstanceType("gpu", cpu=8, memory="32Gi", price={"a": 2, "b": 1}, resources={"nvidia.com/gpu": 1})
    pool = NodePool("gpu", taints="team=ml", labels={"team": "ml"}, limits={"nodes": 2})
    train = Workload(
        "train", 3, kind="Job", cpu=1, requests={"nvidia.com/gpu": 1}, requirements={"team": "ml"}
    )
    for tolerations, nodes in [("team", 2), ("team=ml:NoSchedule", 2), ("team=web", 0), ((), 0)]:
        workload = dataclasses.replace(train, tolerations=tolerations)
        plan = solve(nodesmith.load(pool, workload, instance_types=[gpu]))
        assert [node.zone for node in plan.new_nodes] == ["b"] * nodes


def test_replicas_keep_apart_and_split_in_a_ratio():
    small = dataclasses.replace(TYPES[0], spot_price=0.03)
    web = Workload("web", 5, cpu="100m", one_per="node", spread={"spot": 80, "on-demand": 20})
    logs = Workload("logs", kind="DaemonSet", cpu="50m", pod_spec={"priority": 5})
    plan = solve(nodesmith.load(NodePool(), web, logs, instance_types=[small]))
    assert Counter(node.labels[CAPACITY_TYPE] for node in plan.new_nodes) == {"spot": 4, "on-demand": 1}
    assert plan.new_nodes[0].requested["cpu"] == "150m"


def test_a_built_pool_buys_from_ec2_by_default():
    pool = NodePool(requirements={"karpenter.k8s.aws/instance-family": "m5"}, consolidate_after=90)
    [node] = solve(nodesmith.load(pool, Workload("web", cpu=1, memory="1Gi"))).new_nodes
    assert (node.instance_type, node.capacity_type) == ("m5.large", "spot")
    assert pool.to_dict()["spec"]["disruption"] == {"consolidateAfter": "90s"}


def test_builders_pickle():
    builders = [Workload("web", requirements=Requirements(arch="arm64")), NodePool(), *TYPES]
    assert pickle.loads(pickle.dumps(builders)) == builders


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Workload("web", cpu="lots"), InputError, r"Deployment default/web: .*requests\.cpu"),
        (lambda: Workload("web", kind="Pod"), ValueError, "kind must be one of"),
        (lambda: Workload("web", spread_over="zones"), ValueError, "write node, zone"),
        (lambda: NodePool(taints="a=b:Never"), InputError, "NodePool default: .*effect"),
        (lambda: NodePool(expire_after="old"), ValueError, "expire_after"),
        (lambda: InstanceType("free", cpu=1, memory="1Gi"), ValueError, "needs a price"),
        (lambda: TYPES, TypeError, "instance_types="),
    ],
)
def test_a_bad_builder_says_what_is_wrong(make, error, message):
    with pytest.raises(error, match=message):
        load(make())
