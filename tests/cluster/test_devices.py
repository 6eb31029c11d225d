"""The controller and resource claims, on the real control plane and with the devices that KWOK publishes."""

import json
import os
import subprocess
import sys

import devices
import objects
import pytest
from live_cluster import name_of, names
from objects import deployment, kwok_class
from random_claims import random_claims
from scenario import BOX, INSTANCE_TYPE, install, label_of, pool, scale, successes

import nodesmith

CLAIMING = {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "large"}]}
LARGE = "device.capacity['gpu.example.com'].memory.compareTo(quantity('40Gi')) >= 0"
SEEDS = range(1, 1 + int(os.environ.get("NODESMITH_LIVE_CLAIM_PLANS", "2")))


def with_cards(name, count, memory, price):
    cards = [{"name": "gpu", "count": count, "capacity": {"memory": {"value": memory}}}]
    kind = objects.instance_type(name, {"cpu": "16", "memory": "64Gi"}, {("a", "on-demand"): price})
    return kind | {"resourceSlices": [{"driver": devices.DRIVER, "devices": cards}]}


CATALOG = [
    BOX,
    with_cards("small", 4, "16Gi", 1),
    with_cards("one", 1, "80Gi", 2),
    with_cards("four", 4, "80Gi", 6),
]
DRIVER_OBJECTS = [
    devices.device_class(devices.DRIVER),
    devices.claim_template("large", {"requests": [devices.request("gpu", devices.DRIVER, LARGE)]}),
]


def settle_on(cluster, types, pods):
    def probe():
        return [label_of(node, INSTANCE_TYPE) for node in cluster.nodes()] == types and cluster.is_at_rest(
            pods
        )

    cluster.wait_for(f"nodes of {types}", probe, 120)


def test_pods_with_claims_get_nodes_are_consolidated_and_drift_and_leave_none(cluster):
    install(cluster, CATALOG)
    cluster.start()
    model, general = deployment("model", 4, **CLAIMING), pool({"consolidateAfter": "0s"})
    cluster.create(kwok_class(), general, *DRIVER_OBJECTS, model)
    settle_on(cluster, ["four"], pods=4)
    [node_claim] = cluster.node_claims()
    assert node_claim["metadata"]["annotations"]["karpenter.sh/requested-dra-drivers"] == devices.DRIVER

    scale(cluster, model, 1)
    settle_on(cluster, ["one"], pods=1)

    before = names(cluster.nodes())
    cluster.api.patch(general, {"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}})
    cluster.wait_for("another node", lambda: not set(before) & set(names(cluster.nodes())), 120)
    settle_on(cluster, ["one"], pods=1)

    scale(cluster, model, 0)
    settle_on(cluster, [], pods=0)
    cluster.wait_for("the slices to go", lambda: not cluster.api.items(devices.API, "ResourceSlice"))
    assert not cluster.writes("pods/binding")
    assert len(successes(cluster, "create", "nodeclaims")) == 3


def test_a_snapshot_knows_which_devices_are_free(cluster):
    install(cluster, CATALOG[-1:])
    controller = cluster.start()
    model = deployment("model", 3, **CLAIMING)
    cluster.create(kwok_class(), pool(), *DRIVER_OBJECTS, model)
    settle_on(cluster, ["four"], pods=3)
    cluster.stop(controller)

    (cluster.folder / "more.json").write_text(json.dumps(deployment("more", 2, **CLAIMING)))
    flags = ["--cluster", f"--kubeconfig={cluster.plane.kubeconfig}", "--instance-types=instance-types.json"]
    command = [sys.executable, "-m", "nodesmith", "plan", *flags, "-f", "more.json", "--output=json"]
    plan = json.loads(subprocess.run(command, cwd=cluster.folder, stdout=subprocess.PIPE, check=True).stdout)
    assert [len(node["pods"]) for node in plan["existingNodes"] + plan["newNodes"]] == [1, 1]


@pytest.mark.expects_refusals
def test_a_role_that_may_not_read_claims_still_serves_other_pods(cluster):
    install(cluster, CATALOG)
    roles = cluster.api.items("rbac.authorization.k8s.io/v1", "ClusterRole")
    for role in [one for one in roles if name_of(one).startswith("nodesmith")]:
        rules = [rule for rule in role["rules"] if rule.get("apiGroups") != ["resource.k8s.io"]]
        cluster.api.patch(
            role | {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}, {"rules": rules}
        )
    controller = cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 1))
    settle_on(cluster, ["box"], pods=1)
    assert "pods with resource claims get no nodes: permission denied to list" in controller.output()


@pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_the_pods_of_a_random_problem_run_after_at_most_three_rounds(cluster, seed):
    problem = random_claims(seed, plain=True, on_empty_cluster=True)
    plan = nodesmith.solve(nodesmith.load(*problem.manifests, instance_types=problem.catalog)).to_dict()
    hopeless = {entry["pod"].removeprefix("default/").rpartition("-")[0] for entry in plan["unschedulable"]}
    # kube-scheduler may give a shared claim its devices on a node that lacks room for the rest of its pods.
    workloads = [
        one
        for one in problem.of_kind("Deployment")
        if name_of(one) not in hopeless and "resourceClaimName" not in json.dumps(one)
    ]
    install(cluster, problem.catalog)
    cluster.create(kwok_class(), pool(), *problem.of_kind("DeviceClass", "ResourceClaimTemplate"), *workloads)
    pods = sum(one["spec"]["replicas"] for one in workloads)
    cluster.wait_for(
        "the pods",
        lambda: len(cluster.api.items(devices.API, "ResourceClaim")) <= len(cluster.pods()) == pods,
    )
    controller = cluster.start()
    cluster.settle(pods, 120)
    assert controller.output().count("computed new nodeclaim(s)") <= 3
