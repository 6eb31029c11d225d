from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import nodesmith
from nodesmith import _engine
from nodesmith._cli.bench_workloads import FAMILIES, generate
from support import (
    CAPACITY_TYPE,
    ZONE,
    capacity_buffer,
    daemon_set,
    deployment,
    instance_type,
    load,
    node,
    node_pool,
    solve,
    spread,
    template,
    without_stats,
)


def test_a_new_node_says_what_it_is_and_how_full():
    plan = solve(load(node_pool(), deployment("web", 2, "500m"), daemon_set("logs", "200m")))

    [bought] = plan.new_nodes
    assert (bought.node_pool, bought.instance_type, bought.price) == ("default", "small", 0.1)
    assert (bought.zone, bought.capacity_type) == (bought.labels[ZONE], "on-demand")
    assert bought.allocatable == {"cpu": "1900m", "memory": "8182Mi", "pods": "110"}
    assert bought.requested == {"cpu": "1200m", "memory": "192Mi", "pods": "3"}
    assert bought.instance_type_options == ["small", "large"]
    assert sorted(bought.pods) == ["default/web-0", "default/web-1"]
    assert repr(bought) == f"<NewNode {bought.name}: small on-demand {bought.zone}, 0.1/h, 2 pods>"


def test_costs_equal_those_of_the_document():
    plan = solve(load(node_pool(), deployment("web", 3)), node_cost=0.01)

    document = plan.to_dict()
    assert plan.hourly_cost == document["hourlyCost"] == 0.3
    assert plan.node_cost == document["nodeCost"] == 0.03
    assert 0 < plan.lower_bound == document["lowerBound"] <= 0.3
    assert plan.solve_seconds == document["stats"]["solveSeconds"] > 0
    assert repr(plan).startswith("<Plan: 3 new nodes at 0.3/h")
    assert repr(plan).endswith("3 pods placed, 0 unschedulable>")


def test_changing_a_document_leaves_the_plan_alone():
    plan = solve(load(node_pool(), deployment("web")))
    plan.to_dict()["newNodes"].clear()
    assert len(plan.new_nodes) == len(plan.to_dict()["newNodes"]) == 1


def test_a_pod_that_fits_nowhere_is_a_result():
    plan = solve(load(node_pool(), deployment("huge", cpu="100")))

    [pod] = plan.unschedulable
    assert pod.name == "default/huge-0"
    assert "cpu" in pod.reason
    assert plan.new_nodes == []


def test_capacity_on_an_existing_node_is_used():
    plan = solve(load(node_pool(), node("old", "4"), deployment("web")))
    assert plan.existing_nodes == [nodesmith.ExistingNode("old", ["default/web-0"], [])]
    assert plan.hourly_cost == 0


def test_buffers_are_kept_apart_from_real_pods():
    objects = [
        node_pool(),
        deployment("web"),
        capacity_buffer("spare", 1, "500m"),
        capacity_buffer("vast", 2, "99"),
    ]
    plan = solve(load(*objects), with_order=True)

    [bought] = plan.new_nodes
    assert bought.pods == plan.placement_order == ["default/web-0"]
    assert len(bought.buffer_pods) == 1
    assert bought.requested["cpu"] == "1500m"
    assert plan.unschedulable == []
    assert len(plan.unplaced_buffer_pods) == 2


def test_the_order_is_shown_only_on_request():
    plan = solve(load(node_pool(), deployment("web", 3, topologySpreadConstraints=[spread("web", ZONE)])))
    assert plan.placement_order is None
    assert "placementOrder" not in plan.to_dict()


@pytest.mark.parametrize(("running", "expected"), [(0, {"spot": 8, "on-demand": 2}), (2, {"spot": 8})])
def test_ten_replicas_split_80_to_20_counting_those_that_run(running, expected):
    web = deployment("web", 10)
    ratio = {"nodesmith.io/spread": f"{CAPACITY_TYPE}=spot:80,on-demand:20"}
    web["spec"]["template"]["metadata"]["annotations"] = ratio
    pods = [
        {"apiVersion": "v1", "kind": "Pod", **template("web", "1", nodeName="old")} for _ in range(running)
    ]
    for number, pod in enumerate(pods):
        pod["metadata"] |= {"name": f"web-{number}", "annotations": ratio}
    old = [node("old", "2", **{CAPACITY_TYPE: "on-demand"})] if running else []

    plan = solve(load(node_pool(), web, pods, old, catalog=[instance_type("large", 8, 0.6, spot_price=0.2)]))

    assert Counter(bought.capacity_type for bought in plan.new_nodes for _ in bought.pods) == expected
    assert plan.existing_nodes == plan.unschedulable == []


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_plan_is_the_same_at_any_thread_count(family, strategy):
    problem = nodesmith.load(generate(family, 1500, seed=1))
    one, two, eight = (
        without_stats(solve(problem, strategy=strategy, threads=threads, with_order=True).to_dict())
        for threads in (1, 2, 8)
    )
    assert one["newNodes"]
    assert one == two == eight


def test_one_problem_may_be_solved_from_several_threads_at_once():
    problem = nodesmith.load(generate("services", 500, seed=1))
    with ThreadPoolExecutor(4) as pool:
        plans = list(pool.map(lambda _: without_stats(solve(problem).to_dict()), range(4)))
    assert plans == [without_stats(solve(problem).to_dict())] * 4


def test_a_time_limit_gives_a_valid_plan_of_the_same_pods():
    problem = nodesmith.load(generate("services", 500, seed=1))
    plan = solve(problem, time_limit=0.3)
    assert sum(len(bought.pods) for bought in plan.new_nodes) == 500
    assert not plan.interrupted


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("strategy", "best"),
        ("seed", -1),
        ("seed", 2**64),
        ("threads", 0),
        ("time_limit", 0),
        ("time_limit", float("nan")),
        ("preference_policy", "Obey"),
        ("min_values_policy", "Lax"),
        ("headroom", 100),
        ("node_cost", -1),
        ("node_cost", float("inf")),
    ],
)
def test_an_option_out_of_range_is_refused_by_name(option, value):
    with pytest.raises(ValueError, match=option):
        nodesmith.solve(load(deployment("web")), **{option: value})


def test_solve_refuses_a_path_in_place_of_a_problem():
    with pytest.raises(TypeError, match=r"nodesmith\.load"):
        nodesmith.solve("manifests/")


def test_verify_refuses_the_plan_of_another_problem():
    plan = solve(load(deployment("web")))
    with pytest.raises(ValueError, match="another problem"):
        nodesmith.verify(load(deployment("web")), plan)


def test_verify_reports_a_broken_rule():
    problem = load(node_pool(), deployment("web", cpu="1500m"))
    plan = solve(problem)
    stricter = _engine.SolveOptions()
    stricter.headroom_percent = 50
    plan._options = stricter

    [violation] = nodesmith.verify(problem, plan)

    assert "cpu" in violation
