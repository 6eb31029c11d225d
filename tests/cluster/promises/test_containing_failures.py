"""Trouble stays in its own pool, and every wait has a deadline and an event that names its cause."""

import pytest
from kubelets import lift_taint
from live_cluster import is_leaving, name_of, names, taint_keys
from sandboxes import DISRUPTED, DO_NOT_DISRUPT, POOL
from scenario import BOOTING
from testbeds import SMALL

from nodesmith._local.api import holds, path_of
from nodesmith._local.kubelets import timestamp


def pools_with_a_pod_each(trial, *apps):
    pools = [trial.pool(SMALL, name=app) for app in apps]
    for app, pool in zip(apps, pools, strict=True):
        trial.deployment(app, 1, "1", pool=pool)
    trial.settle(len(apps))
    return pools


def test_a_broken_pool_holds_up_no_other_pools_drift(trial):
    broken, *others = pools = pools_with_a_pod_each(trial, "db", "web", "api")
    old = [trial.nodes(pool) for pool in others]

    trial.change_class(broken, {"metadata": {"annotations": {"nodesmith.io/never-register": "100%"}}})
    with trial.keeping_ready({"db": 1}):
        for pool in pools:
            trial.drift(pool)
        for app, nodes in zip(("web", "api"), old, strict=True):
            trial.wait_until_replaced(nodes, app, 1, seconds=180)
    assert (len(trial.claims(broken)), len(trial.nodes(broken))) == (2, 1)


def test_a_guard_in_one_pool_rolls_back_no_move_of_another(trial):
    guarded, other = pools = pools_with_a_pod_each(trial, "db", "web")
    [kept], [old], [pod] = trial.nodes(guarded), trial.nodes(other), trial.pods("db")

    for pool in pools:
        trial.delay_nodes(pool, 45)
    for pool in pools:
        trial.drift(pool)
    trial.wait_for("both moves", lambda: sum(DISRUPTED in taint_keys(node) for node in trial.nodes()) == 2)
    trial.api.patch(pod, {"metadata": {"annotations": DO_NOT_DISRUPT}})

    trial.wait_to_be_told("DisruptionRolledBack", name_of(pod), kept)
    trial.wait_until_replaced([old], "web", 1)
    assert trial.told("DisruptionRolledBack", old) == []


@pytest.mark.site("scheduler")
def test_a_pod_that_is_slow_to_stop_holds_up_no_other_pools_drift(trial):
    trial.habits.pod_stop["db"] = 3000
    slow, pool = trial.pool(SMALL, name="slow"), trial.pool(SMALL)
    trial.workload("StatefulSet", "db", "1", pool=slow, terminationGracePeriodSeconds=3600)
    trial.deployment("web", 1, "1", pool=pool)
    trial.settle(2)
    old = trial.nodes(pool)

    trial.drift(slow)
    trial.wait_for("the slow pod's eviction", trial.evicted)
    trial.drift(pool)
    trial.wait_until_replaced(old, "web", 1, seconds=120)
    assert all(map(is_leaving, trial.pods("db")))
    assert trial.claims_made() == 4


def back_date_registration(trial, claim, minutes):
    at = [one["type"] for one in trial.api.read(claim)["status"]["conditions"]].index("Registered")
    change = [
        {"op": "test", "path": f"/status/conditions/{at}/type", "value": "Registered"},
        {"op": "replace", "path": f"/status/conditions/{at}/lastTransitionTime", "value": timestamp(minutes)},
    ]
    trial.api.request("PATCH", f"{path_of(claim)}/status", change, "application/json-patch+json")


def test_a_node_that_never_finishes_starting_is_named_and_then_replaced(trial):
    trial.pool(SMALL, startupTaints=[BOOTING])
    trial.deployment("web", 1, "1")
    [claim] = trial.wait_for("a Node", lambda: [one for one in trial.claims() if holds(one, "Registered")])
    [node] = trial.wait_for("it to be Ready", lambda: [one for one in trial.nodes() if holds(one, "Ready")])

    back_date_registration(trial, claim, minutes=4)
    trial.wait_to_be_told("FailedToStart", BOOTING["key"], node)
    trial.pause(10)
    assert not is_leaving(trial.api.read(claim))

    back_date_registration(trial, claim, minutes=16)
    trial.wait_for("another node", lambda: trial.nodes() and name_of(node) not in names(trial.nodes()))
    assert trial.claims_made() == 2


def test_a_taint_that_the_pool_does_not_declare_is_named_and_waited_for(trial):
    trial.habits.agent_taint = {"key": "example.com/agent", "effect": "NoSchedule"}
    trial.pool(SMALL)
    trial.deployment("web", 1, "1")
    [node] = trial.wait_for("a node", trial.nodes)

    trial.pause(75)  # Longer than --hold-timeout.
    assert trial.claims_made() == 1
    assert trial.was_told("UndeclaredTaint", "example.com/agent:NoSchedule", node)

    lift_taint(trial.api, node, "example.com/agent")
    trial.settle(1)


def test_a_pod_whose_pool_is_gone_is_not_told_of_an_unrelated_one(trial):
    pools = [trial.pool(SMALL, name=name) for name in ("first", "second")]
    trial.wait_for("the pools", lambda: all("status" in trial.api.read(pool) for pool in pools))
    trial.deployment("web", 1, "1", nodeSelector={POOL: "gone"})

    trial.wait_to_be_told("FailedScheduling", "no NodePool offers that", seconds=60)
