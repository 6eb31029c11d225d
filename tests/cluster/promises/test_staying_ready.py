"""A move that we choose or can foresee starts its replacements first, and waits for Ready successors."""

import json
import re

import history
import pytest
from live_cluster import name_of, names
from objects import HOSTNAME, selecting
from sandboxes import DO_NOT_DISRUPT, EDITION, POOL
from scenario import INSTANCE_TYPE, label_of
from testbeds import LARGE, MEDIUM, SMALL

from nodesmith._local.api import condition

EVERY_TAINT = [{"operator": "Exists"}]
OUT_OF_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"


def one_per_node(app):
    rule = {"topologyKey": HOSTNAME, "labelSelector": selecting(app)}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}}


def test_drift_evicts_pods_that_tolerate_every_taint_within_their_budget(trial):
    pool = trial.pool(SMALL)
    trial.deployment("web", 2, "1500m", tolerations=EVERY_TAINT)
    trial.budget("web", minAvailable=1)
    trial.settle(2)
    old, first_pods = trial.nodes(), names(trial.pods())

    trial.habits.pod_start = 20
    with trial.keeping_ready({"web": 1}):
        trial.drift(pool)
        trial.wait_until_replaced(old, "web", 2)
    assert set(first_pods) <= set(names(trial.evicted()))


@pytest.mark.site("calm")
def test_pods_that_tolerate_every_taint_keep_their_nodes_from_consolidation(trial):
    pool = trial.pool(LARGE)
    trial.deployment("web", 2, "1", tolerations=EVERY_TAINT, affinity=one_per_node("web"))
    trial.budget("web", minAvailable=1)
    trial.settle(2)
    old = trial.nodes()

    trial.habits.pod_start = 20
    with trial.keeping_ready({"web": 2}):
        trial.consolidate(pool, SMALL, LARGE)
        for node in old:
            trial.wait_to_be_told("DisruptionBlocked", "tolerates the taint", node)
    assert trial.claims_made() == 2


def shrink_two_nodes(trial):
    pool = trial.pool(LARGE)
    trial.deployment("web", 2, "1", affinity=one_per_node("web"))
    trial.settle(2)
    old = trial.nodes()

    trial.habits.pod_start = 30
    with trial.keeping_ready({"web": 1}):
        trial.consolidate(pool, SMALL, LARGE)
        trial.wait_until_replaced(old, "web", 2)
    assert [label_of(node, INSTANCE_TYPE) for node in trial.nodes()] == [SMALL] * 2


@pytest.mark.site("calm")
def test_a_move_over_two_nodes_waits_for_the_pod_of_the_first_to_be_ready(trial):
    shrink_two_nodes(trial)

    savings = re.findall(r'"savings":([^,}]+)', trial.site.controller.output())
    assert savings
    assert all(len(saving) < 12 for saving in savings), savings


@pytest.mark.site("scheduler")
def test_a_move_over_two_nodes_waits_also_under_scheduler_placement(trial):
    shrink_two_nodes(trial)


@pytest.mark.site("calm")
def test_consolidation_takes_one_of_four_replicas_at_a_time(trial):
    pool = trial.pool(LARGE)
    trial.deployment("web", 4, "900m")
    trial.settle(4)
    old = trial.nodes()

    trial.habits.pod_start = 10
    with trial.keeping_ready({"web": 3}):
        trial.consolidate(pool, SMALL, LARGE)
        trial.wait_until_replaced(old, "web", 4)


def test_drift_takes_a_quarter_of_a_workload_at_a_time(trial):
    pool = trial.pool(MEDIUM)
    trial.deployment("web", 8, "900m")
    trial.settle(8)
    old = trial.nodes()

    trial.habits.pod_start = 20
    with trial.keeping_ready({"web": 6}):
        trial.drift(pool)
        trial.wait_until_replaced(old, "web", 8)


def test_drift_moves_each_pod_once_and_says_what_has_changed(trial):
    pool = trial.pool(MEDIUM)
    db = trial.workload("StatefulSet", "db", "900m", {"replicas": 12, "podManagementPolicy": "Parallel"})
    trial.settle(12)
    trial.scale(db, 8)  # Which leaves room on the old nodes.
    trial.settle(8)
    old, first_pods = trial.nodes(), names(trial.pods())

    trial.habits.pod_start = 5
    trial.drift(pool)
    trial.wait_until_replaced(old, "db", 8)

    assert names(trial.evicted()) == first_pods
    drifted = history.firsts(trial.changes(), "NodeClaim", lambda claim: condition(claim, "Drifted"))
    assert len(drifted) == len(old)
    for change in drifted:
        assert f"metadata.labels.{EDITION}" in condition(change.obj, "Drifted")["message"]
    counted = f'nodesmith_evictions_total{{nodepool="{name_of(pool)}",reason="drifted"}} 8'
    assert counted in trial.site.controller.metrics().splitlines()


def expire_six_replicas(trial, life, disruption=None):
    trial.pool(SMALL, disruption=disruption, expireAfter=life)
    trial.deployment("web", 6, "600m")
    trial.settle(6)
    old, first_pods = trial.nodes(), trial.pods()

    trial.habits.pod_start = 10
    with trial.keeping_ready({"web": 5}):
        trial.wait_until_replaced(old, "web", 6, seconds=420)
    for pod in first_pods:
        trial.wait_to_be_told("Evicted", "Expired", pod)
    return old


def test_nodes_that_expire_together_are_replaced_in_turn(trial):
    expire_six_replicas(trial, "3m")


def test_nodes_that_a_budget_keeps_expire_with_their_replacements_first_and_say_so(trial):
    old = expire_six_replicas(trial, "150s", {"consolidateAfter": "Never", "budgets": [{"nodes": "0"}]})

    trial.wait_to_be_told("Expired", "expireAfter of 2m30s")
    lines = [json.loads(line) for line in trial.site.controller.output().splitlines() if "expired" in line]
    logged = {line["NodeClaim"]["name"] for line in lines if line["message"] == "deleting expired nodeclaim"}
    assert {label_of(node, HOSTNAME) for node in old} <= logged


def test_the_pods_of_a_deleted_pool_wait_for_nodes_of_another(trial):
    doomed = trial.pool(SMALL, weight=9)
    other = trial.pool(SMALL, name="other")
    trial.wait_for("the pools", lambda: all("status" in trial.api.read(pool) for pool in (doomed, other)))
    trial.deployment("web", 4, "900m")
    trial.settle(4)
    old, first_pods = trial.nodes(), trial.pods()
    assert {label_of(node, POOL) for node in old} == {name_of(doomed)}

    trial.habits.pod_start = 15
    with trial.keeping_ready({"web": 3}):
        trial.api.delete(doomed)
        trial.wait_until_replaced(old, "web", 4)
    for pod in first_pods:
        trial.wait_to_be_told("Evicted", "NodePoolDeleted", pod)


def test_nodes_that_are_too_full_for_a_new_daemon_set_are_replaced(trial):
    trial.pool(SMALL, MEDIUM)
    trial.deployment("web", 2, "1800m", affinity=one_per_node("web"))
    trial.settle(2)
    old = trial.nodes()

    trial.habits.pod_start = 10
    with trial.keeping_ready({"web": 1}):
        trial.workload("DaemonSet", "tracer", "300m")
        trial.wait_to_be_told("NoRoomForDaemonSet", f"{trial.name}/tracer", seconds=180)
        trial.wait_until_replaced(old, "web", 2)
    trial.settle(4)
    assert [label_of(node, INSTANCE_TYPE) for node in trial.nodes()] == [MEDIUM] * 2


def test_an_interruption_does_not_wait_for_the_move_that_had_chosen_its_node(trial):
    pool = trial.pool(SMALL)
    trial.deployment("web", 1, "1")
    trial.settle(1)
    [claim] = trial.claims()

    trial.delay_nodes(pool, 600)
    trial.drift(pool)
    trial.wait_for("the move", lambda: condition(trial.api.read(claim), "DisruptionReason"))
    assert not trial.evicted()

    trial.api.delete(claim)
    trial.wait_for("an eviction, within a spot notice's two minutes", trial.evicted, 120)


def test_a_node_leaves_load_balancers_before_its_first_eviction_and_returns_on_a_rollback(trial):
    pool = trial.pool(MEDIUM)
    trial.singles("web", 2, "1")
    trial.budget("web", minAvailable=1)
    trial.settle(2)
    [node] = trial.nodes()

    trial.habits.pod_start = 600  # So that the budget stops the drain half way.
    trial.drift(pool)
    trial.wait_for("an eviction", trial.evicted)
    changes = trial.changes()
    excluded = history.firsts(changes, "Node", lambda one: label_of(one, OUT_OF_LOAD_BALANCERS) is not None)
    assert [name_of(change.obj) for change in excluded] == [name_of(node)]
    assert excluded[0].revision < history.evictions(changes)[0].revision

    trial.api.patch(node, {"metadata": {"annotations": DO_NOT_DISRUPT}})
    trial.wait_for("the label to go", lambda: label_of(trial.api.read(node), OUT_OF_LOAD_BALANCERS) is None)
