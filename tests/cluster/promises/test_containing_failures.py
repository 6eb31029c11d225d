"""A failure stays in its own pool, and every wait has a deadline and an event that names its cause."""

import pytest
from kubelets import lift_taint
from live_cluster import is_leaving, name_of, names, taint_keys
from sandboxes import DISRUPTED, DO_NOT_DISRUPT, POOL
from scenario import BOOTING
from testbeds import SMALL

from nodesmith._local.api import holds, path_of
from nodesmith._local.kubelets import timestamp


def pools_with_a_pod_each(sandbox, *apps):
    pools = [sandbox.pool(SMALL, name=app) for app in apps]
    for app, pool in zip(apps, pools, strict=True):
        sandbox.deployment(app, 1, "1", pool=pool)
    sandbox.settle(len(apps))
    return pools


def test_a_broken_pool_holds_up_no_other_pools_drift(sandbox):
    broken, *others = pools = pools_with_a_pod_each(sandbox, "db", "web", "api")
    old = [sandbox.nodes(pool) for pool in others]

    sandbox.change_class(broken, {"metadata": {"annotations": {"nodesmith.io/never-register": "100%"}}})
    with sandbox.keeping_ready({"db": 1}):
        for pool in pools:
            sandbox.drift(pool)
        for app, nodes in zip(("web", "api"), old, strict=True):
            sandbox.wait_until_replaced(nodes, app, 1, seconds=180)
    assert (len(sandbox.node_claims(broken)), len(sandbox.nodes(broken))) == (2, 1)


def test_a_blocker_in_one_pool_rolls_back_no_move_of_another(sandbox):
    blocked, other = pools = pools_with_a_pod_each(sandbox, "db", "web")
    [kept], [old], [pod] = sandbox.nodes(blocked), sandbox.nodes(other), sandbox.pods("db")

    for pool in pools:
        sandbox.delay_nodes(pool, 45)
    for pool in pools:
        sandbox.drift(pool)
    sandbox.wait_for(
        "both moves", lambda: sum(DISRUPTED in taint_keys(node) for node in sandbox.nodes()) == 2
    )
    sandbox.api.patch(pod, {"metadata": {"annotations": DO_NOT_DISRUPT}})

    sandbox.wait_to_be_told("DisruptionRolledBack", name_of(pod), kept)
    sandbox.wait_until_replaced([old], "web", 1)
    assert sandbox.told("DisruptionRolledBack", old) == []


@pytest.mark.testbed("scheduler")
def test_a_pod_that_is_slow_to_stop_holds_up_no_other_pools_drift(sandbox):
    sandbox.behaviour.pod_stop["db"] = 3000
    slow, pool = sandbox.pool(SMALL, name="slow"), sandbox.pool(SMALL)
    sandbox.workload("StatefulSet", "db", "1", pool=slow, terminationGracePeriodSeconds=3600)
    sandbox.deployment("web", 1, "1", pool=pool)
    sandbox.settle(2)
    old = sandbox.nodes(pool)

    sandbox.drift(slow)
    sandbox.wait_for("the slow pod's eviction", sandbox.evicted)
    sandbox.drift(pool)
    sandbox.wait_until_replaced(old, "web", 1, seconds=120)
    assert all(map(is_leaving, sandbox.pods("db")))
    assert sandbox.node_claims_made() == 4


def back_date_registration(sandbox, node_claim, minutes):
    at = [one["type"] for one in sandbox.api.read(node_claim)["status"]["conditions"]].index("Registered")
    change = [
        {"op": "test", "path": f"/status/conditions/{at}/type", "value": "Registered"},
        {"op": "replace", "path": f"/status/conditions/{at}/lastTransitionTime", "value": timestamp(minutes)},
    ]
    sandbox.api.request("PATCH", f"{path_of(node_claim)}/status", change, "application/json-patch+json")


def test_a_node_that_never_finishes_starting_is_named_and_then_replaced(sandbox):
    sandbox.pool(SMALL, startupTaints=[BOOTING])
    sandbox.deployment("web", 1, "1")
    [node_claim] = sandbox.wait_for(
        "a Node", lambda: [one for one in sandbox.node_claims() if holds(one, "Registered")]
    )
    [node] = sandbox.wait_for(
        "it to be Ready", lambda: [one for one in sandbox.nodes() if holds(one, "Ready")]
    )

    back_date_registration(sandbox, node_claim, minutes=4)
    sandbox.wait_to_be_told("FailedToStart", BOOTING["key"], node)
    sandbox.pause(10)
    assert not is_leaving(sandbox.api.read(node_claim))

    back_date_registration(sandbox, node_claim, minutes=16)
    sandbox.wait_for("another node", lambda: sandbox.nodes() and name_of(node) not in names(sandbox.nodes()))
    assert sandbox.node_claims_made() == 2


def test_a_taint_that_the_pool_does_not_declare_is_named_and_waited_for(sandbox):
    sandbox.behaviour.agent_taint = {"key": "example.com/agent", "effect": "NoSchedule"}
    sandbox.pool(SMALL)
    sandbox.deployment("web", 1, "1")
    [node] = sandbox.wait_for("a node", sandbox.nodes)

    sandbox.pause(75)  # Longer than --hold-timeout.
    assert sandbox.node_claims_made() == 1
    assert sandbox.was_told("UndeclaredTaint", "example.com/agent:NoSchedule", node)

    lift_taint(sandbox.api, node, "example.com/agent")
    sandbox.settle(1)


def test_a_pod_whose_pool_is_gone_is_not_told_of_an_unrelated_one(sandbox):
    pools = [sandbox.pool(SMALL, name=name) for name in ("first", "second")]
    sandbox.wait_for("the pools", lambda: all("status" in sandbox.api.read(pool) for pool in pools))
    sandbox.deployment("web", 1, "1", nodeSelector={POOL: "gone"})

    sandbox.wait_to_be_told("FailedScheduling", "no NodePool offers that", seconds=60)
