"""Consolidating 10,000 pods on half-full nodes, checked by the tools of ../shared."""

import json
import subprocess
import sys

import pytest

import nodesmith
from shared_data import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")]


def tool(name, *arguments):
    command = [sys.executable, "-B", SHARED / "tools" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("sprawl")
    tool("make_workload.py", "sprawl-10000", made)
    return made


@pytest.fixture(scope="module")
def objects(folder):
    return json.loads((folder / "cluster.json").read_text())["items"]


def load(folder, source):
    return nodesmith.load(source, instance_types=folder / "catalog.json")


def consolidate(problem, **options):
    return nodesmith.consolidate(problem, keep_apart=False, **options)


def checked(folder, result):
    (folder / "plan.json").write_text(result.to_json())
    tool("check_plan.py", folder / "plan.json", folder / "catalog.json", folder / "cluster.json")
    return result


@pytest.fixture(scope="module")
def full(folder, objects):
    return checked(folder, consolidate(load(folder, objects)))


def test_it_ends_within_three_percent_of_planning_from_nothing(folder, objects, full):
    afresh = nodesmith.solve(load(folder, [each for each in objects if each["kind"] not in ("Node", "Pod")]))
    assert full.hourly_cost_after <= 1.03 * afresh.hourly_cost


def test_consolidating_the_written_state_changes_nothing(folder, full):
    full.write_state(folder / "state.json")
    assert consolidate(load(folder, folder / "state.json")).steps == []


def test_half_the_evictions_buy_most_of_the_saving(folder, objects, full):
    half = checked(folder, consolidate(load(folder, objects), max_evictions=5000))
    assert sum(len(node.pods) for node in (*half.new_nodes, *half.existing_nodes)) == half.evictions <= 5000
    assert half.hourly_cost_before - half.hourly_cost_after >= 0.65 * (
        full.hourly_cost_before - full.hourly_cost_after
    )


def test_a_budget_of_ten_percent_costs_only_more_steps(folder, objects, full):
    budget = {"disruption": {"budgets": [{"nodes": "10%"}]}}
    edited = [
        each | {"spec": each["spec"] | budget} if each["kind"] == "NodePool" else each for each in objects
    ]
    result = checked(folder, consolidate(load(folder, edited)))
    assert result.hourly_cost_after == full.hourly_cost_after
    nodes = len(result.kept) + len(result.removed_nodes)
    for step in result.steps:
        assert len(step.remove) <= -(-nodes // 10)
        nodes += len(step.launch) - len(step.remove)
