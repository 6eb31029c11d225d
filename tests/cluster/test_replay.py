"""The replay can fail: for each kind of rule, it passes a right plan and catches a wrong one."""

import objects
import pytest
from objects import ATTACH_LIMIT, HOSTNAME, ZONE, container, make
from random_cluster import DEDICATED, REQUIRED
from replay import Cluster, RefusedError, replay

OWN_PODS = {"labelSelector": {"matchLabels": {"app": "web"}}}
DISKS = make(
    "storage.k8s.io/v1",
    "StorageClass",
    "disk",
    provisioner=objects.DRIVER,
    volumeBindingMode="WaitForFirstConsumer",
)


def web(cpu="100m", ports=(), kind="Deployment", fields=None, **spec):
    main = container(resources={"requests": {"cpu": cpu}}, ports=list(ports))
    return objects.workload(
        kind, "web", "default", {}, {"containers": [main], **spec}, replicas=3, **(fields or {})
    )


def plan_of(node_names):
    """Puts web-0, web-1 and so on, in that order, on nodes whose names are `<pool>-<zone>-<number>`."""
    order = [f"default/web-{number}" for number in range(len(node_names))]
    nodes = {}
    for pod, name in zip(order, node_names, strict=True):
        pool, zone, _ = name.split("-")
        entry = {"name": name, "nodePool": pool, "instanceType": "small", "labels": {ZONE: zone}, "pods": []}
        nodes.setdefault(name, entry)["pods"].append(pod)
    return {"newNodes": list(nodes.values()), "existingNodes": [], "placementOrder": order}


APART, TOGETHER = ["main-a-1", "main-a-2"], ["main-a-1", "main-a-1"]
# The manifests, a right plan, a wrong plan, and what the scheduler says of it or where it puts the pod.
CASES = {
    "capacity": ([web(cpu="1")], APART, TOGETHER, "Insufficient cpu"),
    "daemon": (
        [
            web(cpu="950m"),
            objects.workload(
                "DaemonSet",
                "logs",
                "default",
                {},
                {"containers": [container(resources={"limits": {"cpu": "1m"}})]},
            ),
        ],
        APART,
        TOGETHER,
        "Insufficient cpu",
    ),
    "taint": ([web()], ["main-a-1"], ["main-a-1", "batch-a-1"], "got: main-a-1"),
    "port": ([web(ports=[{"containerPort": 80, "hostPort": 80}])], APART, TOGETHER, "free ports"),
    "affinity": (
        [web(affinity={"podAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, **OWN_PODS}]}})],
        TOGETHER,
        APART,
        "got: main-a-1",
    ),
    "anti-affinity": (
        [web(affinity={"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, **OWN_PODS}]}})],
        APART,
        TOGETHER,
        "anti-affinity",
    ),
    "order of a spread": (
        [
            web(
                topologySpreadConstraints=[
                    {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **OWN_PODS}
                ]
            )
        ],
        ["main-a-1", "main-b-1", "main-a-1"],
        ["main-a-1", "main-a-1", "main-b-1"],
        "got: main-b-1",
    ),
    "zone of a volume": (
        [web(volumes=[objects.mount("data")]), *objects.bound_pvc("data", "default", "b")],
        ["main-b-1"],
        ["main-a-1"],
        "node affinity",
    ),
    "attach limit": (
        [
            web(
                kind="StatefulSet",
                fields={
                    "volumeClaimTemplates": [
                        {"metadata": {"name": "data"}, "spec": {**objects.DISK, "storageClassName": "disk"}}
                    ]
                },
            ),
            DISKS,
        ],
        APART,
        TOGETHER,
        "max volume count",
    ),
}


@pytest.mark.parametrize(("manifests", "right", "wrong", "complaint"), CASES.values(), ids=CASES)
def test_a_wrong_plan_is_caught(control_plane, manifests, right, wrong, complaint):
    catalog = [objects.instance_type("small", {"cpu": "2", "memory": "4Gi", ATTACH_LIMIT: "1"}, {})]
    cluster = Cluster(
        catalog, [objects.node_pool("main"), objects.node_pool("batch", taints=[DEDICATED]), *manifests]
    )
    replay(control_plane.api, cluster, plan_of(right))
    with pytest.raises(RefusedError, match=complaint):
        replay(control_plane.api, cluster, plan_of(wrong))
