"""The real kube-scheduler allocates what plans with resource claims count on, and no cheaper plan exists."""

import copy
import os
import re
import warnings

import devices
import objects
import pytest
from brute_force import least_price
from random_claims import ClaimProblem, random_claims

import nodesmith

FIRST_SEED = int(os.environ.get("NODESMITH_FIRST_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("NODESMITH_CLAIM_PLANS", "40")))


def plan_for(problem, strategy="cheapest"):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nodesmith.InputWarning)
        loaded = nodesmith.load(*problem.manifests, instance_types=problem.catalog)
    plan = nodesmith.solve(loaded, strategy=strategy, with_order=True)
    assert nodesmith.verify(loaded, plan) == []
    return plan.to_dict()


def app_of(pod):
    return pod.partition("/")[2].rpartition("-")[0]


def create_cluster(api, problem):
    for obj in problem.of_kind("DeviceClass", "Node", "ResourceSlice", "ResourceClaim"):
        created = api.create(obj)
        if obj["kind"] == "ResourceClaim" and "status" in obj:
            api.patch(created, {"status": obj["status"]}, "status")


def launch(api, problem, plan):
    for entry in plan["newNodes"]:
        kind = next(kind for kind in problem.catalog if kind["name"] == entry["instanceType"])
        room = {"cpu": entry["allocatable"]["cpu"], "memory": "16Gi", "pods": "110"}
        api.create(*objects.node(entry["name"], entry["labels"], room))
        for published in kind.get("resourceSlices", []):
            api.create(devices.resource_slice(entry["name"], published))


def create_claims(api, problem, pod):
    """Plays the controller that makes claims from templates. Returns the pod's spec."""
    spec = copy.deepcopy(problem.find("Deployment", app_of(pod))["spec"]["template"]["spec"])
    for entry in spec["resourceClaims"]:
        if template := entry.pop("resourceClaimTemplateName", None):
            entry["resourceClaimName"] = pod.partition("/")[2]
            wanted = problem.find("ResourceClaimTemplate", template)["spec"]["spec"]["devices"]
            api.create(devices.claim(entry["resourceClaimName"], wanted))
    return spec


@pytest.mark.parametrize("seed", SEEDS)
def test_kube_scheduler_allocates_a_random_plan(device_plane, seed):
    api = device_plane.api
    problem = random_claims(seed)
    plan = plan_for(problem, "first-fit" if seed % 5 == 0 else "cheapest")
    node_of = {pod: one["name"] for one in plan["newNodes"] + plan["existingNodes"] for pod in one["pods"]}
    try:
        create_cluster(api, problem)
        launch(api, problem, plan)
        specs = {pod: create_claims(api, problem, pod) for pod in plan["placementOrder"]}
        devices.wait_until_seen(api, f"marker-{seed}")
        for pod, spec in specs.items():
            created = api.create(devices.pinned_pod(pod.partition("/")[2], node_of[pod], spec))
            assert devices.decision(api, created) == "bound", f"{pod} on {node_of[pod]}"
    finally:
        devices.clear(api)


def dumped(api):
    """What the cluster has of the problem. Markers come with objects of their own."""
    kinds = [
        ("v1", "Node"),
        ("v1", "Pod"),
        *((devices.API, kind) for kind in ("DeviceClass", "ResourceSlice", "ResourceClaim")),
    ]
    found = [
        obj | {"apiVersion": version, "kind": kind}
        for version, kind in kinds
        for obj in api.items(version, kind)
    ]
    return [obj for obj in found if not obj["metadata"]["name"].startswith("marker")]


@pytest.mark.parametrize("seed", SEEDS)
def test_pods_that_kube_scheduler_leaves_over_get_a_node_within_two_more_rounds(device_plane, seed):
    api = device_plane.api
    problem = random_claims(seed)
    plan = plan_for(problem)
    try:
        create_cluster(api, problem)
        specs = {
            pod.partition("/")[2]: create_claims(api, problem, pod) for pod in sorted(plan["placementOrder"])
        }
        for attempt in range(3):
            launch(api, problem, plan)
            devices.wait_until_seen(api, f"marker-{seed}-{attempt}")
            left = []
            for name, spec in specs.items():
                pod = api.create(objects.make("v1", "Pod", name, "default", spec=spec))
                # It gives up on all nodes if `All` breaks a constraint on any, which no further node mends.
                if not re.search("^bound$|cannot add device", devices.decision(api, pod)):
                    left.append(pod)
                elif not api.read(pod)["spec"].get("nodeName"):
                    api.delete(pod)
            plan = plan_for(ClaimProblem(problem.catalog, problem.of_kind("NodePool") + dumped(api)))
            # No new node helps a pod whose shared claim is on a full one, or that only an existing one suits.
            for entry in plan["unschedulable"]:
                assert re.search("shared ResourceClaim|no type of any NodePool", entry["reason"])
            if not plan["placementOrder"]:
                return
            # Making them again spares the scheduler's back-off.
            specs = {pod["metadata"]["name"]: specs[pod["metadata"]["name"]] for pod in left}
            for pod in left:
                api.delete(pod)
        pytest.fail(f"still waiting: {plan['placementOrder']}")
    finally:
        devices.clear(api)


@pytest.mark.parametrize("seed", SEEDS)
def test_brute_force_finds_no_cheaper_plan_and_no_further_pod(seed):
    problem = random_claims(seed, most_pods=6, on_empty_cluster=True)
    plan = plan_for(problem)
    placed = [app_of(pod) for pod in plan["placementOrder"]]
    assert plan["hourlyCost"] == pytest.approx(least_price(problem, placed))
    assert plan["lowerBound"] <= plan["hourlyCost"] + 1e-9
    for app in {app_of(entry["pod"]) for entry in plan["unschedulable"]}:
        assert least_price(problem, [*placed, app]) == float("inf")


def test_random_plans_place_most_pods_on_both_kinds_of_node():
    """An empty plan would pass the replay."""
    plans = [plan_for(random_claims(seed)) for seed in range(1, 41)]
    placed = sum(len(plan["placementOrder"]) for plan in plans)
    assert placed > 2 * sum(len(plan["unschedulable"]) for plan in plans)
    assert any(plan["existingNodes"] for plan in plans)
