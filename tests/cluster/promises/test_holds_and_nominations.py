"""Holds and binds cause no preemption, overcommit no node, and keep neither pods nor DaemonSets waiting."""

import itertools

import history
import pytest
from live_cluster import name_of, names
from objects import DISK, DRIVER, ZONE, make, mount
from sandboxes import DO_NOT_DISRUPT, EDITION
from scenario import BOOTING, label_of
from testbeds import LARGE, MEDIUM, SMALL


def pod_with_a_late_volume(sandbox, cpu):
    """Returns its PersistentVolumeClaim, whose provisioner is the test."""
    late = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
    sandbox.create(make("storage.k8s.io/v1", "StorageClass", sandbox.name, **late))
    spec = {**DISK, "storageClassName": sandbox.name}
    pvc = sandbox.create(make("v1", "PersistentVolumeClaim", "data", sandbox.name, spec=spec))
    sandbox.deployment("db", 1, cpu, volumes=[mount("data")])
    return pvc


def selected_node(sandbox):
    pvcs = sandbox.present("PersistentVolumeClaim")
    return pvcs and pvcs[0]["metadata"].get("annotations", {}).get("volume.kubernetes.io/selected-node")


def provision(sandbox, pvc):
    spec = {
        "accessModes": DISK["accessModes"],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": DRIVER, "volumeHandle": sandbox.name},
        "storageClassName": sandbox.name,
        "claimRef": {key: pvc["metadata"][key] for key in ("namespace", "name", "uid")},
    }
    sandbox.create(make("v1", "PersistentVolume", sandbox.name, spec=spec))


def test_a_move_of_important_pods_preempts_nobody(sandbox):
    other = sandbox.pool(MEDIUM, name="other")
    sandbox.singles("bystander", 3, "1200m", pool=other)
    sandbox.budget("bystander", maxUnavailable=0)
    sandbox.settle(3)
    for pod in sandbox.pods():
        sandbox.api.patch(pod, {"metadata": {"annotations": DO_NOT_DISRUPT}})
    pool = sandbox.pool(MEDIUM, weight=9)
    sandbox.create(make("scheduling.k8s.io/v1", "PriorityClass", sandbox.name, value=1000))
    # Their node is made beforehand, or they would preempt while they waited for it.
    filler = sandbox.deployment("filler", 1, "3800m", pool=pool)
    sandbox.settle(4)
    sandbox.scale(filler, 0)
    sandbox.settle(3)
    sandbox.singles("web", 3, "1200m", priorityClassName=sandbox.name)
    sandbox.settle(6)
    old = sandbox.nodes(pool)

    with sandbox.keeping_ready({"bystander": 3}):
        sandbox.drift(pool)
        sandbox.wait_until_replaced(old, "web", 3)


def test_a_pod_that_only_the_scheduler_can_place_lands_during_a_long_drain(sandbox):
    pool = sandbox.pool(LARGE)
    sandbox.singles("web", 6, "1")
    sandbox.budget("web", minAvailable=5)
    sandbox.settle(6)
    old = sandbox.nodes()

    sandbox.behaviour.pod_start = 20
    sandbox.drift(pool)
    sandbox.wait_for("the drain to begin", sandbox.evicted)
    pvc = pod_with_a_late_volume(sandbox, "1")
    sandbox.wait_for("a node to be selected for the volume", lambda: selected_node(sandbox), 300)
    assert len(sandbox.evicted()) <= 3, "the pod has waited for most of the drain"

    provision(sandbox, pvc)
    sandbox.wait_until_replaced(old, "web", 6)
    sandbox.settle(7)


def test_capacity_that_waits_for_a_volume_is_not_given_away(sandbox):
    pool = sandbox.pool(MEDIUM)
    sandbox.deployment("web", 1, "2800m")
    sandbox.settle(1)
    other = sandbox.pool(MEDIUM, name="other")
    sandbox.deployment("small", 1, "1", pool=other)
    sandbox.settle(2)
    pvc = pod_with_a_late_volume(sandbox, "2800m")
    assert [sandbox.wait_for("a selected node", lambda: selected_node(sandbox))] == names(
        sandbox.nodes(other)
    )

    old = sandbox.nodes(pool)
    sandbox.drift(pool)
    sandbox.wait_until_replaced(old, "web", 1)
    provision(sandbox, pvc)
    sandbox.settle(3)
    assert history.overcommitted(sandbox.changes()) == []


def test_the_daemon_set_that_lifts_a_startup_taint_lands_on_a_replacement(sandbox):
    sandbox.behaviour.taint_lifters["network"] = BOOTING["key"]
    pool = sandbox.pool(SMALL, startupTaints=[BOOTING])
    sandbox.workload("DaemonSet", "network", "100m", tolerations=[BOOTING])
    sandbox.deployment("web", 1, "1")
    sandbox.settle(2)
    old = sandbox.nodes()

    sandbox.drift(pool)
    sandbox.wait_until_replaced(old, "web", 1, seconds=180)


def test_daemon_sets_land_on_a_replacement_before_its_pods_do(sandbox):
    pool = sandbox.pool(MEDIUM)
    sandbox.workload("DaemonSet", "logs", "100m")
    sandbox.singles("web", 3, "1")
    sandbox.budget("web", minAvailable=2)
    sandbox.settle(4)
    old = sandbox.nodes()

    sandbox.behaviour.pod_start = 10
    sandbox.drift(pool)
    sandbox.wait_until_replaced(old, "web", 3)

    [new] = [name_of(node) for node in sandbox.nodes() if label_of(node, EDITION)]
    landings = history.firsts(sandbox.changes(), "Pod", lambda pod: pod["spec"].get("nodeName") == new)
    assert [label_of(change.obj, "app") for change in landings] == ["logs", "web", "web", "web"]


def test_a_hold_counts_its_time_from_when_the_node_is_ready(sandbox):
    sandbox.behaviour.node_starts = itertools.repeat(75)  # Longer than --hold-timeout.
    sandbox.pool(SMALL)
    sandbox.deployment("web", 1, "1")
    sandbox.settle(1)

    sandbox.wait_to_be_told("Scheduled", "as planned", seconds=30)


@pytest.mark.testbed("scheduler")
def test_nominations_are_used_up_by_pods_that_binding_has_relabelled(sandbox):
    pool, other = sandbox.pool(SMALL), sandbox.pool(SMALL, name="other")
    web = sandbox.deployment("web", 1, "1500m", pool=pool)
    sandbox.settle(1)
    assert label_of(sandbox.pods()[0], ZONE)

    # A stale nomination would stand in for the new replica's node, and a later pod would overtake it.
    sandbox.scale(web, 2)
    sandbox.wait_for("the new replica", lambda: len(sandbox.pods()) == 2)
    sandbox.deployment("later", 1, "1", pool=other)
    sandbox.wait_for("a node for the later pod", lambda: sandbox.nodes(other))
    assert len(sandbox.node_claims(pool)) == 2


@pytest.mark.testbed("scheduler")
def test_keeping_apart_buys_no_node_that_the_scheduler_leaves_empty(sandbox):
    sandbox.behaviour.node_starts = itertools.count(0, 15)
    sandbox.pool(SMALL)
    sandbox.deployment("web", 3, "100m")
    sandbox.settle(3)

    assert len({pod["spec"]["nodeName"] for pod in sandbox.pods()}) == sandbox.node_claims_made()
