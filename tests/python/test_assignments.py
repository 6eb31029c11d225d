"""Any assignment can be judged, priced and improved."""

import copy
import json
import pickle
import random
import subprocess
import sys

import pandas
import pytest
import yaml

import nodesmith
from nodesmith import Workload
from shared_data import SHARED, needs_shared
from support import ZONE, Cluster, capacity_buffer, deployment, load, node, node_pool, solve


def problem_of(*workloads):
    problem = load(node_pool(), node("old", "1500m", **{ZONE: "a"}), *workloads)
    return problem, problem.arrays().pods


def test_a_mapping_is_priced_against_the_bound():
    problem, pods = problem_of(deployment("web", 4))
    plan = nodesmith.plan_from(problem, dict(zip(pods, ["old", "n", "n", "n"], strict=True)), {"n": "large"})
    assert (plan.faults, plan.hourly_cost, plan.lower_bound) == ([], 0.6, 0.3)
    assert [node.pods for node in plan.existing_nodes] == [pods[:1]]
    assert "Above the bound" in plan.to_html()
    assert solve(problem, start=plan).hourly_cost == 0.3


def test_a_plan_comes_back_from_each_of_its_forms(tmp_path):
    problem, _ = problem_of(
        Workload("web", 7, cpu=1, spread_over="zone"),
        deployment("huge", 1, "99"),
        capacity_buffer("spare", 1, "1"),
    )
    ours = solve(problem)
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(ours.to_dict()))
    for form in ours.to_dict(), tmp_path / "plan.yaml", ours:
        plan = nodesmith.plan_from(problem, form)
        assert (plan.faults, plan.new_nodes, plan.unschedulable) == ([], ours.new_nodes, ours.unschedulable)
    problem, _ = problem_of(Workload("web", 7, cpu=1, spread_over="zone"))
    ours = solve(problem)
    plan = nodesmith.plan_from(problem, ours.to_frame("pods"), ours.to_frame("nodes"))
    assert (plan.faults, plan.hourly_cost) == ([], ours.hourly_cost)


def test_what_a_new_node_leaves_open_suits_its_pods():
    problem, [pod] = problem_of(Workload("web", cpu=1, requirements={ZONE: "c"}))
    frame = pandas.DataFrame({"pod": [pod], "node": [0], "instance_type": ["small"]})
    assert [node.zone for node in nodesmith.plan_from(problem, frame).new_nodes] == ["c"]
    [fault] = nodesmith.verify(problem, frame.assign(zone="b"))
    assert "node affinity does not match" in fault


@pytest.mark.parametrize(
    ("nodes", "new_nodes", "fault"),
    [
        (["old", "old"], {}, "old: needs 2 cpu but may use 1500m"),
        (["old", "n"], {}, "n: the problem has no such node"),
        (["old", "n"], {"n": "tiny"}, "n: no NodePool offers tiny"),
        (["old", "n"], {"n": {"instance_type": "small", "zone": "z"}}, "in that zone"),
        (["old", "n"], {"n": {"instance_type": "small", "node_pool": "other"}}, "no NodePool other"),
        (["old", "n"], {"n": {"instance_type": "small", "zone": "a"}}, "skew of 2.*no order of placing"),
        (["n", "n"], {"old": "small", "n": "small"}, "needs 2 cpu"),
    ],
)
def test_faults_are_listed_and_the_plan_still_has_a_report(nodes, new_nodes, fault):
    problem, pods = problem_of(Workload("web", 2, cpu=1, spread_over="zone"))
    plan = nodesmith.plan_from(problem, dict(zip(pods, nodes, strict=True)), new_nodes)
    assert pandas.Series(plan.faults).str.contains(fault).any()
    assert (
        nodesmith.verify(problem, pickle.loads(pickle.dumps(plan))) == plan.faults == plan.to_dict()["faults"]
    )
    assert "It cannot be carried out" in plan.to_html()
    with pytest.warns(nodesmith.InputWarning, match="the start has"):
        assert solve(problem, start=plan.to_dict() | {"hourlyCost": -1}).unschedulable == []


@pytest.mark.parametrize(
    "given",
    [
        [{"web-0": "n"}, {"n": {"instance_type": "small", "capacityType": "spot"}}],
        [pandas.DataFrame({"pod": ["web-0"], "node": "n", "instance_type": "small", "capacityType": "spot"})],
        [{"newNodes": [{"pods": [], "instanceType": "small", "capacity_type": "spot"}]}],
    ],
)
def test_a_misspelt_key_is_not_ignored(given):
    with pytest.raises(
        nodesmith.InputError, match=r"capacityType.*capacity_type|capacity_type.*capacityType"
    ):
        nodesmith.plan_from(problem_of(deployment("web"))[0], *given)


def test_a_pod_that_is_not_named_has_no_node_and_an_unknown_one_is_a_fault():
    problem, pods = problem_of(deployment("web", 2))
    plan = nodesmith.plan_from(problem, {pods[0]: "old", "default/nobody": "old"})
    assert [pod.name for pod in plan.unschedulable] == pods[1:]
    assert plan.faults == ['the problem has no pod "default/nobody"']


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        ({"newNodes": [{"pods": []}]}, r"newNodes\[0\].instanceType"),
        ({"newNodes": 3}, "newNodes"),
        ({"newNodes": [], "formatVersion": 2}, "later release"),
        ({"newNodes": [], "removedNodes": ["old"]}, "is a consolidation"),
    ],
)
def test_what_is_no_plan_is_refused(document, complaint):
    with pytest.raises(nodesmith.InputError, match=complaint):
        nodesmith.verify(problem_of()[0], document)


def test_the_command_verifies_a_file_and_plan_starts_from_one(tmp_path):
    cluster = Cluster(tmp_path, deployment("web", 4))
    document, file = cluster.solve(strategy="first-fit").to_dict(), tmp_path / "plan.json"
    file.write_text(json.dumps(document))
    done = cluster.call("verify", file)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "It breaks no rule.")
    assert json.loads(cluster.call("plan", "--start", file, "-o", "json").stdout)["hourlyCost"] == 0.4
    document["newNodes"][0]["price"] = 0.01
    file.write_text(json.dumps(document))
    done = cluster.call("verify", file)
    assert done.returncode == 6
    assert "its price is 0.01" in done.stdout


def damaged(original, draw):
    plan = copy.deepcopy(original)
    nodes = plan["newNodes"]
    one, other = draw.sample(nodes, 2)
    match draw.randrange(11):
        case 0 | 1:
            for _ in range(min(draw.randint(1, 4), len(one["pods"]) - 1)):
                other["pods"].append(one["pods"].pop(draw.randrange(len(one["pods"]))))
        case 2:
            at, there = draw.randrange(len(one["pods"])), draw.randrange(len(other["pods"]))
            one["pods"][at], other["pods"][there] = other["pods"][there], one["pods"][at]
        case 3:
            one["labels"][ZONE] = other["labels"][ZONE]
        case 4:
            one["pods"], other["pods"] = other["pods"], one["pods"]
        case 5:
            draw.choice([one["pods"].pop, lambda: one["pods"].append(other["pods"][0])])()
        case 6:
            key = draw.choice(["instanceType", "nodePool", "name", "price", "instanceTypeOptions"])
            one[key] = other[key]
        case 7:
            del one["labels"][draw.choice(sorted(one["labels"]))]
        case 8:
            one["labels"][draw.choice([*sorted(one["labels"]), "team"])] = "other"
        case 9:
            plan[draw.choice(["hourlyCost", "lowerBound"])] *= 2
        case 10:
            plan["unschedulable"].append({"pod": one["pods"].pop(), "reason": draw.choice(["", "full"])})
    return plan


@needs_shared
@pytest.mark.parametrize("workload", ["services-200", "capped-200", "mixed-300", "spot-200"])
def test_verify_rejects_all_that_the_independent_checker_does(workload, tmp_path, monkeypatch):
    subprocess.run([sys.executable, SHARED / "tools" / "make_workload.py", workload, tmp_path], check=True)
    monkeypatch.syspath_prepend(SHARED / "tools")
    import check_plan
    import model

    cluster = model.load_cluster(model.read_objects([tmp_path / "cluster.json"]), [])
    catalog = model.load_catalog(tmp_path / "catalog.json")
    problem = nodesmith.load(tmp_path / "cluster.json", instance_types=tmp_path / "catalog.json")
    original, draw, rejected = solve(problem).to_dict(), random.Random(workload), 0
    assert nodesmith.verify(problem, original) == []
    for _ in range(40):
        plan = damaged(original, draw)
        if theirs := next(check_plan.check(plan, cluster, catalog), None):
            rejected += 1
            assert nodesmith.verify(problem, plan), theirs
    assert 12 < rejected < 40
