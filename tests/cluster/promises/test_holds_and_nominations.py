"""Holds and binds cause no preemption, overcommit no node, and keep neither pods nor DaemonSets waiting."""

import itertools

import history
import pytest
from live_cluster import name_of, names
from objects import DISK, DRIVER, ZONE, make, mount
from sandboxes import DO_NOT_DISRUPT, EDITION
from scenario import BOOTING, label_of
from testbeds import LARGE, MEDIUM, SMALL


def pod_with_a_late_volume(trial, cpu):
    """Returns its PersistentVolumeClaim, whose provisioner is the test."""
    late = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
    trial.create(make("storage.k8s.io/v1", "StorageClass", trial.name, **late))
    spec = {**DISK, "storageClassName": trial.name}
    claim = trial.create(make("v1", "PersistentVolumeClaim", "data", trial.name, spec=spec))
    trial.deployment("db", 1, cpu, volumes=[mount("data")])
    return claim


def selected_node(trial):
    claims = trial.present("PersistentVolumeClaim")
    return claims and claims[0]["metadata"].get("annotations", {}).get("volume.kubernetes.io/selected-node")


def provision(trial, claim):
    spec = {
        "accessModes": DISK["accessModes"],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": DRIVER, "volumeHandle": trial.name},
        "storageClassName": trial.name,
        "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name", "uid")},
    }
    trial.create(make("v1", "PersistentVolume", trial.name, spec=spec))


def test_a_move_of_important_pods_preempts_nobody(trial):
    other = trial.pool(MEDIUM, name="other")
    trial.singles("bystander", 3, "1200m", pool=other)
    trial.budget("bystander", maxUnavailable=0)
    trial.settle(3)
    for pod in trial.pods():
        trial.api.patch(pod, {"metadata": {"annotations": DO_NOT_DISRUPT}})
    pool = trial.pool(MEDIUM, weight=9)
    trial.create(make("scheduling.k8s.io/v1", "PriorityClass", trial.name, value=1000))
    # Their node is made beforehand, or they would preempt while they waited for it.
    filler = trial.deployment("filler", 1, "3800m", pool=pool)
    trial.settle(4)
    trial.scale(filler, 0)
    trial.settle(3)
    trial.singles("web", 3, "1200m", priorityClassName=trial.name)
    trial.settle(6)
    old = trial.nodes(pool)

    with trial.keeping_ready({"bystander": 3}):
        trial.drift(pool)
        trial.wait_until_replaced(old, "web", 3)


def test_a_pod_that_only_the_scheduler_can_place_lands_during_a_long_drain(trial):
    pool = trial.pool(LARGE)
    trial.singles("web", 6, "1")
    trial.budget("web", minAvailable=5)
    trial.settle(6)
    old = trial.nodes()

    trial.habits.pod_start = 20
    trial.drift(pool)
    trial.wait_for("the drain to begin", trial.evicted)
    claim = pod_with_a_late_volume(trial, "1")
    trial.wait_for("a node to be selected for the volume", lambda: selected_node(trial), 300)
    assert len(trial.evicted()) <= 3, "the pod has waited for most of the drain"

    provision(trial, claim)
    trial.wait_until_replaced(old, "web", 6)
    trial.settle(7)


def test_room_that_waits_for_a_volume_is_not_given_away(trial):
    pool = trial.pool(MEDIUM)
    trial.deployment("web", 1, "2800m")
    trial.settle(1)
    other = trial.pool(MEDIUM, name="other")
    trial.deployment("small", 1, "1", pool=other)
    trial.settle(2)
    claim = pod_with_a_late_volume(trial, "2800m")
    assert [trial.wait_for("a selected node", lambda: selected_node(trial))] == names(trial.nodes(other))

    old = trial.nodes(pool)
    trial.drift(pool)
    trial.wait_until_replaced(old, "web", 1)
    provision(trial, claim)
    trial.settle(3)
    assert history.overcommitted(trial.changes()) == []


def test_the_daemon_set_that_lifts_a_startup_taint_lands_on_a_replacement(trial):
    trial.habits.taint_lifters["network"] = BOOTING["key"]
    pool = trial.pool(SMALL, startupTaints=[BOOTING])
    trial.workload("DaemonSet", "network", "100m", tolerations=[BOOTING])
    trial.deployment("web", 1, "1")
    trial.settle(2)
    old = trial.nodes()

    trial.drift(pool)
    trial.wait_until_replaced(old, "web", 1, seconds=180)


def test_daemon_sets_land_on_a_replacement_before_its_pods_do(trial):
    pool = trial.pool(MEDIUM)
    trial.workload("DaemonSet", "logs", "100m")
    trial.singles("web", 3, "1")
    trial.budget("web", minAvailable=2)
    trial.settle(4)
    old = trial.nodes()

    trial.habits.pod_start = 10
    trial.drift(pool)
    trial.wait_until_replaced(old, "web", 3)

    [new] = [name_of(node) for node in trial.nodes() if label_of(node, EDITION)]
    landings = history.firsts(trial.changes(), "Pod", lambda pod: pod["spec"].get("nodeName") == new)
    assert [label_of(change.obj, "app") for change in landings] == ["logs", "web", "web", "web"]


def test_a_hold_counts_its_time_from_when_the_node_is_ready(trial):
    trial.habits.node_starts = itertools.repeat(75)  # Longer than --hold-timeout.
    trial.pool(SMALL)
    trial.deployment("web", 1, "1")
    trial.settle(1)

    trial.wait_to_be_told("Scheduled", "as planned", seconds=30)


@pytest.mark.site("scheduler")
def test_slots_are_used_up_by_pods_that_binding_has_relabelled(trial):
    pool, other = trial.pool(SMALL), trial.pool(SMALL, name="other")
    web = trial.deployment("web", 1, "1500m", pool=pool)
    trial.settle(1)
    assert label_of(trial.pods()[0], ZONE)

    # A slot that was left over would stand in for the new replica's node, and a later pod would overtake it.
    trial.scale(web, 2)
    trial.wait_for("the new replica", lambda: len(trial.pods()) == 2)
    trial.deployment("later", 1, "1", pool=other)
    trial.wait_for("a node for the later pod", lambda: trial.nodes(other))
    assert len(trial.claims(pool)) == 2


@pytest.mark.site("scheduler")
def test_keeping_apart_buys_no_node_that_the_scheduler_leaves_empty(trial):
    trial.habits.node_starts = itertools.count(0, 15)
    trial.pool(SMALL)
    trial.deployment("web", 3, "100m")
    trial.settle(3)

    assert len({pod["spec"]["nodeName"] for pod in trial.pods()}) == trial.claims_made()
