import json

import pytest

from support import ZONE, deployment, load, node, node_pool, single_spaced, solve

# Of the catalog's six offerings, four are in other zones, and of the two left, one is too small.
OBJECTS = [
    node_pool(),
    node_pool("tainted", taints=[{"key": "dedicated", "effect": "NoSchedule"}]),
    node("old", "1", **{ZONE: "a"}),
    deployment("web", cpu="4", namespace="shop", nodeSelector={ZONE: "a"}),
]


def test_each_rule_says_how_many_offerings_it_removed():
    plan = solve(load(OBJECTS))

    explanation = plan.explain("shop/web-0")

    assert explanation.node == plan.new_nodes[0].name
    pools = {pool.node_pool: pool for pool in explanation.pools}
    funnel = pools["default"].offerings
    assert (funnel.total, [step.removed for step in funnel.steps], funnel.left) == (6, [4, 1], 1)
    assert ZONE in funnel.steps[0].rule
    assert (pools["default"].cheapest_type, pools["default"].cheapest_price) == ("large", 0.6)
    assert (pools["tainted"].offerings.left, pools["tainted"].cheapest_price) == (0, None)
    assert (explanation.existing_nodes.total, explanation.existing_nodes.left) == (1, 0)


def test_the_command_prints_those_numbers(cluster):
    shop = cluster(*OBJECTS)

    lines = single_spaced(shop.run("explain", "shop/web-0").stdout)
    document = json.loads(shop.run("explain", "web-0", "-o", "json").stdout)

    assert lines[0] == "Pod shop/web-0"
    funnel = lines[lines.index("NodePool default: 6 offerings") + 1 :]
    assert [line.split()[0] for line in funnel[:2]] == ["-4", "-1"]
    assert funnel[2] == "1 left; the cheapest is large at $0.600 an hour"
    [pool] = [pool for pool in document["nodePools"] if pool["name"] == "default"]
    assert [step["removed"] for step in pool["offerings"]["steps"]] == [4, 1]
    assert (document["pod"], pool["cheapestPrice"]) == ("shop/web-0", 0.6)


def test_a_workloads_name_stands_for_its_unschedulable_pod():
    plan = solve(
        load(
            node_pool(taints=[{"key": "closed", "effect": "NoSchedule"}]),
            node("old", "2"),
            deployment("web", 3),
        )
    )
    [stuck] = plan.unschedulable

    explanation = plan.explain("web")

    assert (explanation.pod, explanation.node, explanation.reason) == (stuck.name, None, stuck.reason)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("checkout-0", "in 2 namespaces; say which, as in one/checkout-0"),
        ("one/chekout", "did you mean one/checkout"),
        ("three/nothing", "no pod or workload is named three/nothing"),
    ],
)
def test_a_name_that_fits_no_single_pod_is_refused(cluster, name, message):
    shop = cluster(
        node_pool(), deployment("checkout", namespace="one"), deployment("checkout", namespace="two")
    )
    done = shop.run("explain", name)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
