"""`nodesmith.diff`, on clusters whose numbers a reader can check."""

import random

import pytest
import yaml

import nodesmith
from support import (
    EXAMPLE,
    ZONE,
    daemon_set,
    deployment,
    instance_type,
    load,
    manifest,
    node,
    node_pool,
    one_of,
    template,
)
from test_consolidate import CATALOG, managed, on_demand_pool, running

# A small node holds one pod of 1 CPU, at 0.1 an hour.
SMALL = [instance_type("small", 2, 0.1)]


def side(*objects, catalog=SMALL):
    return load(node_pool(), *objects, catalog=catalog)


def without_its_pvc(pvc):
    """Its pod is unschedulable, for a reason that quotes the name."""
    return deployment("db", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": pvc}}])


def causes(diff):
    return {row.name: row.change for row in diff.workloads}


def test_more_replicas_cost_more_nodes():
    diff = nodesmith.diff(side(deployment("web", 2)), side(deployment("web", 5)))
    assert (diff.hourly_cost_before, diff.hourly_cost_after, diff.hourly_cost_change) == (0.2, 0.5, 0.3)
    assert diff.percent_change == 150
    assert diff.node_pools == [nodesmith.PoolChange("default", "nodes", 2, 5, 0.2, 0.5, 0.3)]
    assert sum(row.nodes_after - row.nodes_before for row in diff.nodes) == 3
    [web] = diff.workloads
    assert (web.name, web.kind, web.change, web.pods_before, web.pods_after) == (
        "web",
        "Deployment",
        "scaled",
        2,
        5,
    )
    assert nodesmith.verify(diff.after._problem, diff.after) == []
    assert repr(diff) == "<Diff: 0.2/h to 0.5/h, 2 to 5 nodes, 0 to 0 unschedulable>"


def test_each_workload_is_named_for_what_happened_to_it():
    same = [deployment("same"), daemon_set("logs", "100m")]
    before = [deployment("gone"), deployment("grown"), deployment("paused"), deployment("resumed", 0)]
    after = [
        deployment("new"),
        deployment("grown", cpu="1500m"),
        deployment("paused", 0),
        deployment("resumed", 2),
    ]
    assert causes(nodesmith.diff(side(*same, *before), side(*same, *after))) == {
        "gone": "removed",
        "new": "added",
        "grown": "resized",
        "paused": "scaled",
        "resumed": "scaled",
        "logs": "placement",
    }


def test_a_change_of_pool_shows_in_the_pools_and_only_moves_the_workloads():
    catalog = [instance_type("small", 2, 0.1, 0.04)]

    def bought_as(name, kind):
        pool = node_pool(name, one_of("karpenter.sh/capacity-type", kind))
        return load(pool, deployment("web", 2), catalog=catalog)

    diff = nodesmith.diff(bought_as("steady", "on-demand"), bought_as("cheap", "spot"))
    assert [(row.name, row.change, row.hourly_cost_change) for row in diff.node_pools] == [
        ("steady", "removed", -0.2),
        ("cheap", "added", 0.08),
    ]
    assert causes(diff) == {"web": "placement"}


def test_a_move_to_another_zone_is_a_change_at_the_same_cost():
    diff = nodesmith.diff(*(side(deployment("web", nodeSelector={ZONE: zone})) for zone in "ab"))
    assert diff.changed
    assert (diff.hourly_cost_change, diff.within_bounds) == (0, False)
    assert "| `small` | `b` | `on-demand` | 0 to 1 |" in diff.to_markdown()


@pytest.mark.parametrize("seed", range(5))
def test_the_parts_add_up_and_the_reverse_diff_mirrors_them(seed):
    pick = random.Random(seed)

    def cluster():
        names = pick.sample("abcdefgh", 6)
        workloads = [
            deployment(name, pick.randrange(9), pick.choice(["300m", "1", "3", "99"])) for name in names
        ]
        return side(daemon_set("logs", "50m"), *workloads, catalog=CATALOG)

    diff = nodesmith.diff(cluster(), cluster())
    document = diff.to_dict()
    idle = document["after"]["idleCost"] - document["before"]["idleCost"]
    for key, rest in [("nodes", 0), ("nodePools", 0), ("workloads", idle)]:
        parts = sum(row["hourlyCostChange"] for row in document[key])
        assert parts + rest == pytest.approx(diff.hourly_cost_change, abs=1e-7)
    more = sum(row.unschedulable_after - row.unschedulable_before for row in diff.workloads)
    assert more == len(diff.after.unschedulable) - len(diff.before.unschedulable)
    reverse = nodesmith.diff(diff.after, diff.before)
    assert (reverse.hourly_cost_change, reverse.within_bounds) == (
        -diff.hourly_cost_change,
        diff.within_bounds,
    )
    assert reverse.newly_unschedulable == diff.no_longer_unschedulable


@pytest.mark.parametrize(
    "options", [{}, {"strategy": "first-fit"}, {"consolidate": True}, {"time_limit": 3600}]
)
def test_equal_inputs_in_another_order_show_no_change(options):
    objects = [entry for file in sorted(EXAMPLE.iterdir()) for entry in yaml.safe_load_all(file.read_text())]
    objects.append(deployment("huge", cpu="9999"))
    diff = nodesmith.diff(objects, objects[::-1], **options)
    assert not diff.changed
    assert (diff.hourly_cost_change, diff.percent_change, diff.within_bounds) == (0, 0, False)
    assert not diff.exceeds(hourly=0, percent=0)


def test_a_time_limit_is_spent_on_sides_that_differ():
    diff = nodesmith.diff(side(deployment("web", 2)), side(deployment("web", 3)), time_limit=0.05)
    assert [plan._options.time_limit_seconds for plan in (diff.before, diff.after)] == [0.05, 0.05]


def test_a_difference_of_packing_alone_is_within_the_bounds():
    problem = load(node_pool(), deployment("web", 4, "1500m"))
    cheapest, first_fit = nodesmith.solve(problem), nodesmith.solve(problem, "first-fit")
    diff = nodesmith.diff(cheapest, first_fit)
    assert (diff.hourly_cost_change, diff.within_bounds) == (0.2, True)
    assert "may come from the packing alone" in diff.to_markdown()


def test_a_rise_that_the_bound_proves_is_not_within_the_bounds():
    diff = nodesmith.diff(side(deployment("web", 2)), side(deployment("web", 3)))
    assert diff.after.lower_bound > diff.before.hourly_cost
    assert not diff.within_bounds
    assert "packing" not in diff.to_markdown()


def test_pods_that_lose_or_gain_a_node_are_listed_with_their_reasons():
    diff = nodesmith.diff(
        side(deployment("web", 2), deployment("db", cpu="9"), deployment("stuck", cpu="9")),
        side(deployment("web", 2, nodeSelector={ZONE: "z"}), deployment("db"), deployment("stuck", cpu="9")),
    )
    assert [pod.name for pod in diff.newly_unschedulable] == ["default/web-0", "default/web-1"]
    assert ZONE in diff.newly_unschedulable[0].reason
    assert [pod.name for pod in diff.no_longer_unschedulable] == ["default/db-0"]
    assert causes(diff) == {"web": "schedulability", "db": "schedulability"}
    assert "falls by \\$73.00 a month (50.0%), and 2 pods would become unschedulable" in diff.to_markdown()


def test_an_unschedulable_pod_is_not_laid_to_a_workload_with_a_like_name():
    bare_pod = manifest("v1", "Pod", "web-debug", spec=template("debug", "9")["spec"])
    diff = nodesmith.diff(None, side(deployment("web"), deployment("web-0", 2, "9"), bare_pod))
    assert {row.name: row.unschedulable_after for row in diff.workloads} == {"web": 0, "web-0": 2, "": 1}


def test_an_empty_side_has_no_nodes_and_no_pool():
    problem = load(node_pool("general"), deployment("web", 2), catalog=SMALL)
    first, last = nodesmith.diff(None, problem), nodesmith.diff(problem, None)
    assert (first.hourly_cost_change, first.percent_change, causes(first)) == (0.2, None, {"web": "added"})
    assert [(row.name, row.change) for row in first.node_pools] == [("general", "added")]
    assert first.exceeds(percent=1e9)
    assert (last.percent_change, causes(last)) == (-100, {"web": "removed"})
    assert not nodesmith.diff(None, None).changed


def half_empty(*more, **disruption):
    nodes = [managed("n1", 8), managed("n2", 8)]
    pods = [running("db", 0, "n1"), running("db", 1, "n2")]
    return load(on_demand_pool(**disruption), *nodes, *pods, *more, catalog=CATALOG)


def test_running_nodes_count_and_their_spare_capacity_is_free():
    diff = nodesmith.diff(half_empty(), half_empty(deployment("web", 3)))
    assert (diff.hourly_cost_before, diff.hourly_cost_change, diff.nodes) == (0.82, 0, [])
    assert causes(diff) == {"web": "added"}
    assert diff.to_dict()["after"]["runningNodes"] == 2
    assert "stay as they are" in diff.to_markdown()


def test_a_node_that_was_planned_and_now_runs_is_no_change_of_cost():
    planned = load(on_demand_pool(), deployment("db", cpu="7"), catalog=CATALOG)
    launched = load(on_demand_pool(), managed("n1", 8), running("db", 0, "n1", "7"), catalog=CATALOG)
    diff = nodesmith.diff(planned, launched, node_cost=0.5)
    assert (diff.hourly_cost_before, diff.hourly_cost_after) == (0.91, 0.91)


def test_consolidated_sides_show_what_a_policy_saves():
    sides = half_empty(consolidationPolicy="WhenEmpty", consolidateAfter="0s"), half_empty()
    assert not nodesmith.diff(*sides).changed
    assert nodesmith.diff(*sides, consolidate=True).hourly_cost_after == 0.22
    diff = nodesmith.diff(*sides, consolidate=True, keep_apart=False)
    assert (diff.hourly_cost_before, diff.hourly_cost_after) == (0.82, 0.21)
    assert diff.hourly_cost_after == diff.after.hourly_cost_after
    assert [(row.instance_type, row.nodes_after) for row in diff.nodes] == [("x8", 0), ("x4", 1)]


def test_a_node_of_unknown_price_is_counted_and_owned_up_to():
    diff = nodesmith.diff(side(), side(node("metal", "4")))
    assert [(row.name, row.nodes_after, row.hourly_cost_after) for row in diff.node_pools] == [("", 1, 0)]
    assert "leaves out 1 node of unknown price" in diff.to_markdown()


def test_a_limit_is_exceeded_only_by_more_than_it():
    diff = nodesmith.diff(side(deployment("web", 10)), side(deployment("web", 11)))
    assert not diff.exceeds(hourly=0.1, percent=10)
    assert diff.exceeds(hourly=0.099, percent=10)
    assert diff.exceeds(hourly=0.1, percent=9.9)
    assert not nodesmith.diff(diff.after, diff.before).exceeds(hourly=0, percent=0)


@pytest.mark.parametrize("limits", [{}, {"hourly": -1}, {"percent": float("nan")}])
def test_a_limit_that_could_never_hold_is_refused(limits):
    with pytest.raises(ValueError, match=r"needs hourly or percent|0 or more"):
        nodesmith.diff(None, None).exceeds(**limits)
