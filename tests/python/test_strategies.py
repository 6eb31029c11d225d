"""A problem as data, and strategies and objectives of the user's own."""

import gc
import json
import pickle
import runpy
import subprocess
import sys
import traceback

import numpy as np
import pandas
import pytest

import nodesmith
from nodesmith import IllegalDecision, Workload
from shared_data import SHARED, needs_shared
from support import ROOT, ZONE, Cluster, daemon_set, deployment, instance_type, load, node, node_pool, solve

pytestmark = pytest.mark.filterwarnings("ignore:.*requests no CPU or memory")

first_fit = runpy.run_path(str(ROOT / "examples" / "first_fit.py"))["first_fit"]
best_fit = runpy.run_path(str(ROOT / "examples" / "best_fit.py"))["best_fit"]


def offering(state, name, zone="a"):
    [number] = np.flatnonzero(state.matching({"node.kubernetes.io/instance-type": name, ZONE: zone}))
    return number


def test_the_arrays_are_views_of_the_problem():
    problem = load(deployment("web", 3), deployment("big", 1, "4"), daemon_set("logs", "200m"))
    data = problem.arrays()
    cpu = data.resources.index("cpu")
    assert dict(zip(data.requests[:, cpu], data.class_sizes, strict=True)) == {1000: 3, 4000: 1}
    assert (
        sorted(zip(data.prices, data.allocatable[:, cpu], strict=True))
        == [(0.1, 1700)] * 3 + [(0.6, 7700)] * 3
    )
    assert (data.allowed == (data.requests[:, None, cpu] <= data.allocatable[None, :, cpu])).all()
    requests = data.requests
    assert not requests.flags.owndata
    with pytest.raises(ValueError, match="read-only"):
        requests[0] = 0
    del data, problem
    gc.collect()
    assert sorted(requests[:, cpu]) == [1000, 4000]


def test_the_frames_list_pods_classes_offerings_and_nodes():
    problem = load(node_pool(), node("old", "4", **{ZONE: "a"}), deployment("web", 2, "250m"))
    pods = problem.to_frame("pods")
    assert (
        pods[["workload", "pod_class", "cpu", "memory_gib"]].to_numpy().tolist()
        == [["web", 0, 0.25, 1 / 16]] * 2
    )
    assert problem.to_frame("classes")["size"].tolist() == [2]
    assert problem.to_frame("nodes")[["name", "zone", "cpu"]].to_numpy().tolist() == [["old", "a", 4]]
    assert set(problem.to_frame("offerings").zone) == {"a", "b", "c"}
    assert load(pods).to_frame("pods").drop(columns="workload").equals(pods.drop(columns="workload"))


def test_a_frame_of_pods_is_a_source():
    frame = pandas.DataFrame(
        {"name": ["a", "b"], "cpu": [1.5, 0.1], "memory": "1Gi", "zone": ["b", None], "replicas": [2, None]}
    )
    plan = solve(load(frame))
    assert sorted(len(node.pods) for node in plan.new_nodes) == [1, 2]
    assert {node.zone for node in plan.new_nodes} == {"b"}


@pytest.mark.parametrize(
    ("columns", "complaint"),
    [
        ({"name": ["a"]}, "no column such as cpu"),
        ({"name": ["a", "a"], "cpu": 1}, "row 2: an earlier row has the name default/a"),
        ({"cpu": [1], "cpu_milli": [1000]}, "say the same"),
        ({"cpu": [1, "lots"]}, "Pod default/pod-2.*cpu"),
        ({"gpu": [1.5]}, "row 1: a pod has whole GPUs or a part of one"),
    ],
)
def test_a_bad_frame_is_named(columns, complaint):
    with pytest.raises(nodesmith.InputError, match=complaint):
        load(pandas.DataFrame(columns))


def test_an_unknown_column_is_not_dropped_in_silence():
    with pytest.warns(nodesmith.InputWarning, match="ignored the columns mem"):
        load(pandas.DataFrame({"cpu": [1], "mem": ["1Gi"]}))


def test_a_strategy_makes_a_plan_like_ours():
    def one_large(state):
        state.place(0, state.open(offering(state, "large", "b")), 3)
        state.open(offering(state, "small"))

    problem = load(deployment("web", 4))
    plan = solve(problem, strategy=one_large)
    assert [(node.instance_type, node.zone, len(node.pods)) for node in plan.new_nodes] == [("large", "b", 3)]
    assert (plan.hourly_cost, plan.to_dict()["strategy"]) == (0.6, "one_large")
    assert 0.15 < plan.lower_bound <= 0.3
    assert [pod.reason for pod in plan.unschedulable] == ["has a place, but the strategy left it out"]
    assert "one_large" in pickle.loads(pickle.dumps(plan)).to_html()


@pytest.mark.parametrize(
    ("workload", "rule"),
    [
        (Workload("web", 9, cpu=1), "needs 1 cpu, and the node has 900m free"),
        (Workload("web", 9, one_per="node"), "pod anti-affinity to app=web on kubernetes.io/hostname"),
        (Workload("web", 9, spread_over="zone"), "spread"),
        (Workload("web", 9, requirements={ZONE: "b"}), "node affinity needs topology.kubernetes.io/zone=b"),
        (Workload("web", 1), "no more of its pods wait"),
    ],
)
def test_an_illegal_batch_names_its_rule_and_changes_nothing(workload, rule):
    def strategy(state):
        new = state.open(offering(state, "small"))
        with pytest.raises(IllegalDecision, match=rule):
            state.place([0, 0], new)
        assert (state.waiting[0], state.pod_counts[new]) == (workload.replicas, 0)

    assert solve(load(workload), strategy=strategy).new_nodes == []


def test_a_preference_does_not_limit_how_many_fit():
    def strategy(state):
        assert state.fits_new(0).max() == 6
        new = state.open(state.prices.argmax())
        assert state.fits(0).tolist() == [6]
        state.place(0, new, 3)
        ways = state.candidates(0)
        assert ways.penalties[ways.nodes == new] > ways.penalties.min() == 0

    solve(load(deployment("web", 6)), strategy=strategy, keep_apart=True)


def test_pods_in_the_emptiest_zone_make_room_for_each_other():
    def strategy(state):
        state.place(0, state.open([offering(state, "large", zone) for zone in "ab"]))
        assert state.fits_new(0)[offering(state, "large", "c")] == 2
        state.open(offering(state, "large", "c"))
        assert state.fits(0).tolist() == [0, 0, 2]
        with pytest.raises(TypeError, match="numbers of offerings"):
            state.open(state.allowed[0])

    solve(load(Workload("web", 9, cpu=1, spread_over="zone")), strategy=strategy)


def test_a_frame_with_alibabas_columns_keeps_its_gpus():
    frame = pandas.DataFrame({"cpu_milli": 1000, "num_gpu": [0, 1, 1, 2], "gpu_milli": [0, 460, 1000, 1000]})
    assert sorted(load(frame).to_frame("pods").gpu) == [0, 0.46, 1, 2]


def test_limits_and_domains_bind_opening_and_resizing():
    def strategy(state):
        new = state.open(offering(state, "small"))
        state.resize(new, offering(state, "small", "b"))
        state.place(0, new)
        with pytest.raises(IllegalDecision, match="topology domains"):
            state.resize(new, offering(state, "small"))
        with pytest.raises(IllegalDecision, match="limit of 9 cpu"):
            state.open(offering(state, "large"))
        state.resize(new, offering(state, "large", "b"))
        assert not state.fits_new(0).any()
        state.undo(3)
        assert (state.node_offerings[new], state.waiting[0]) == (offering(state, "small"), 2)
        with pytest.raises(IllegalDecision, match="cannot undo"):
            state.undo(2)
        with pytest.raises(IndexError, match="no node 7"):
            state.place(0, 7)
        with pytest.raises(TypeError, match="whole numbers"):
            state.place([0.5], new)

    solve(
        load(nodesmith.NodePool(limits={"cpu": 9}), Workload("web", 2, spread_over="zone")), strategy=strategy
    )


def test_an_exception_in_a_strategy_arrives_with_its_traceback():
    def broken(state):
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        nodesmith.solve(load(deployment("web")), broken)
    assert "return 1 / 0" in "".join(traceback.format_exception(caught.value))
    frame = nodesmith.sweep(lambda: nodesmith.solve(load(deployment("web")), broken))
    assert "in broken" in frame.attrs["tracebacks"][frame.error[0]]


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit", best_fit])
def test_an_objective_steers_the_search_and_leaves_the_prices(strategy):
    def carbon(offering):
        return 0.01 if offering.zone == "c" else 1

    plan = solve(load(deployment("web", 1)), strategy=strategy, objective=carbon)
    assert [(node.zone, node.price) for node in plan.new_nodes] == [("c", 0.1)]
    assert (plan.hourly_cost, plan.lower_bound, plan.objective.value) == (0.1, 0.1, 0.11)
    assert pickle.loads(pickle.dumps(plan)).objective == plan.objective


@pytest.mark.parametrize("cost", [None, float("nan"), -1])
def test_an_objective_must_give_a_cost(cost):
    with pytest.raises(ValueError, match="the objective gives"):
        nodesmith.solve(load(deployment("web")), objective=lambda offering: cost)


def test_an_objective_works_on_the_built_in_catalog():
    problem = nodesmith.load(ROOT / "examples" / "shop")
    plan = solve(problem, objective=lambda offering: offering.price)
    assert plan.objective.value == pytest.approx(2 * plan.hourly_cost)


def test_the_commands_take_a_strategy_from_a_file(tmp_path):
    cluster = Cluster(tmp_path, deployment("web", 5))
    reference = f"{ROOT}/examples/best_fit.py:best_fit"
    plan = json.loads(cluster.run("plan", "--strategy", reference, "-o", "json").stdout)
    assert (plan["strategy"], plan["hourlyCost"]) == ("best_fit", 0.5)
    bench = json.loads(cluster.run("bench", "--strategy", reference, "--runs", "1", "-o", "json").stdout)
    assert [(result["strategy"], result["hourlyCost"]) for result in bench["results"]] == [(reference, 0.5)]
    assert (
        "defines no 'other'" in cluster.run("plan", "--strategy", f"{ROOT}/examples/best_fit.py:other").stderr
    )


@pytest.mark.parametrize("command", ["plan", "bench"])
def test_a_command_shows_the_traceback_of_a_strategy(command, tmp_path):
    (tmp_path / "mine.py").write_text("def broken(state):\n    state.place(0, state.open(0), 99)\n")
    flags = [*Cluster(tmp_path, deployment("web", 5)).flags, "--strategy", f"{tmp_path}/mine.py:broken"]
    done = subprocess.run(
        [sys.executable, "-m", "nodesmith", command, *flags], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert 'mine.py", line 2, in broken' in done.stderr
    assert "IllegalDecision: cannot place" in done.stderr


@pytest.mark.parametrize("seed", range(3))
def test_first_fit_in_python_is_the_built_in_one(seed):
    workloads = [
        Workload(
            f"w{at}",
            5 + 3 * at,
            cpu=f"{170 * at + 100}m",
            spread_over=["zone"] * (at % 2),
            one_per=["node"] * (at == 2),
        )
        for at in range(8)
    ]
    problem = load(workloads, catalog=[instance_type(f"x{cpu}", cpu, cpu**1.1 / 20) for cpu in (2, 4, 8, 16)])
    ours, theirs = (solve(problem, strategy=strategy, seed=seed) for strategy in ("first-fit", first_fit))
    assert theirs.hourly_cost == ours.hourly_cost


@needs_shared
def test_first_fit_in_python_has_the_built_in_cost_on_the_benchmark(tmp_path):
    subprocess.run(
        [sys.executable, SHARED / "tools" / "make_workload.py", "services-1000", tmp_path], check=True
    )
    problem = nodesmith.load(tmp_path / "cluster.json", instance_types=tmp_path / "catalog.json")
    assert solve(problem, strategy=first_fit).hourly_cost == solve(problem, strategy="first-fit").hourly_cost
