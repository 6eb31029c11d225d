"""The real kube-scheduler puts every pod where nodesmith plans it."""

import json
import os
import subprocess
import sys

import pytest
from random_cluster import random_cluster
from replay import replay

FIRST_SEED = int(os.environ.get("NODESMITH_FIRST_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("NODESMITH_CLUSTER_PLANS", "40")))


def plan_for(cluster, folder, *flags):
    manifests, catalog = folder / "manifests.json", folder / "catalog.json"
    manifests.write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": cluster.manifests}, indent=1)
    )
    catalog.write_text(json.dumps(cluster.catalog, indent=1))
    command = [
        "plan",
        "-f",
        str(manifests),
        "--instance-types",
        str(catalog),
        "--with-order",
        "-o",
        "json",
        *flags,
    ]
    print("nodesmith", *command)  # Shown when a test fails.
    done = subprocess.run(
        [sys.executable, "-m", "nodesmith", *command], capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", SEEDS)
def test_kube_scheduler_accepts_a_random_plan(control_plane, tmp_path, seed):
    control_plane.check_running()
    cluster = random_cluster(seed)
    plan = plan_for(cluster, tmp_path, "--strategy", "first-fit" if seed % 5 == 0 else "cheapest")
    replay(control_plane.api, cluster, plan)


def test_random_plans_place_most_pods_on_both_kinds_of_node(tmp_path):
    """An empty plan would pass the replay."""
    plans = [plan_for(random_cluster(seed), tmp_path) for seed in range(1, 21)]
    placed = sum(len(plan["placementOrder"]) for plan in plans)
    assert placed > sum(len(plan["unschedulable"]) for plan in plans)
    assert any(plan["newNodes"] for plan in plans)
    assert any(plan["existingNodes"] for plan in plans)
