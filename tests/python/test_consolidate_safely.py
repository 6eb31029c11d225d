"""What `consolidate` spares by default, and what it says that it cannot know."""

import json
import pickle
from collections import Counter

import pytest

import nodesmith
from support import HOSTNAME, ZONE, Cluster, deployment, load, node, node_pool, single_spaced
from test_consolidate import CATALOG, managed, on_demand_pool, pod_budget, running, sprawl, thin_nodes
from test_pickling import STORED_PROBLEM


def command(folder, objects, *flags):
    return Cluster(folder, on_demand_pool(), *objects, catalog=CATALOG).run("consolidate", *flags)


@pytest.mark.parametrize(
    ("owners", "keyword"),
    [([], "evict_ownerless_pods"), ([{"kind": "Job", "name": "backup", "controller": True}], "evict_jobs")],
)
def test_a_pod_that_would_be_lost_keeps_its_node_until_a_setting_says_otherwise(owners, keyword, tmp_path):
    host, pod = thin_nodes(1)
    pod["metadata"]["ownerReferences"] = owners
    problem = load([on_demand_pool(), host, pod], catalog=CATALOG)
    flag = "--" + keyword.replace("_", "-")
    assert [flag in node.reason for node in nodesmith.consolidate(problem).kept] == [True]
    assert nodesmith.consolidate(problem, **{keyword: True}).removed_nodes == ["n0"]
    assert json.loads(command(tmp_path, [host, pod], flag, "-o", "json").stdout)["removedNodes"] == ["n0"]


def test_a_problem_of_format_1_still_spares_its_job_and_its_resource_claim():
    problem = pickle.loads(STORED_PROBLEM.read_bytes())
    for given in problem, problem.with_prices(2):
        one, two = nodesmith.consolidate(given).kept
        assert ("resource claim" in one.reason, "--evict-jobs" in two.reason) == (True, True)


def test_replicas_stay_apart_by_default_and_the_output_says_whether_they_do(tmp_path):
    objects = [managed("m", 8, "a"), managed("n", 8, "b"), running("web", 0, "m"), running("web", 1, "n")]
    apart, together = (
        " ".join(single_spaced(command(tmp_path, objects, *flags).stdout))
        for flags in ([], ["--no-keep-apart"])
    )
    assert "Replicas kept apart;" in apart
    assert "0 on a single node and 0 in a single zone" in apart
    assert "Replicas not kept apart;" in together
    assert "1 on a single node and 1 in a single zone" in together
    problem = load([on_demand_pool(), *objects], catalog=CATALOG)
    assert "kept apart: at most half" in nodesmith.consolidate(problem).to_html()
    assert "one zone holds all of 1 workload" in nodesmith.consolidate(problem, keep_apart=False).to_html()


@pytest.mark.parametrize("seed", range(3))
def test_no_workload_of_a_sprawling_cluster_ends_less_apart(seed):
    objects = [on_demand_pool(), *sprawl(seed)]
    result = nodesmith.consolidate(load(objects, catalog=CATALOG))
    labels = {
        each["metadata"]["name"]: each["metadata"]["labels"] for each in objects if each["kind"] == "Node"
    }
    labels |= {node.name: {HOSTNAME: node.name, ZONE: node.zone} for node in result.new_nodes}
    before = {each["metadata"]["name"]: each["spec"]["nodeName"] for each in objects if each["kind"] == "Pod"}
    moved = {
        pod.split("/")[1]: node.name
        for node in (*result.new_nodes, *result.existing_nodes)
        for pod in node.pods
    }
    assert result.hourly_cost_after < result.hourly_cost_before / 3
    for app, replicas in Counter(pod.split("-")[0] for pod in before).items():
        for key in HOSTNAME, ZONE:
            was, is_now = (
                max(
                    Counter(
                        labels[node][key] for pod, node in places.items() if pod.startswith(f"{app}-")
                    ).values()
                )
                for places in (before, before | moved)
            )
            assert is_now <= max(was, -(-replicas // 2))


def test_a_pod_without_requests_moves_with_a_warning(tmp_path):
    host, pod = thin_nodes(1)
    del pod["spec"]["containers"][0]["resources"]
    warning = "ReplicaSet default/web: requests no CPU or memory"
    with pytest.warns(nodesmith.InputWarning, match=warning):
        result = nodesmith.consolidate(load([on_demand_pool(), host, pod], catalog=CATALOG))
    assert result.removed_nodes == ["n0"]
    assert "The input drew 1 warning" in result.to_html()
    assert pickle.loads(pickle.dumps(result)).notices == result.notices
    assert f"warning: {warning}" in command(tmp_path, [host, pod]).stderr


def test_evicting_with_no_budget_in_the_input_draws_a_note(tmp_path):
    note = "has no PodDisruptionBudget"
    assert note in command(tmp_path, thin_nodes(1)).stderr
    assert note in command(tmp_path, thin_nodes(1), "-o", "html").stdout
    assert note not in command(tmp_path, [*thin_nodes(1), pod_budget("web", maxUnavailable=1)]).stderr
    assert note not in command(tmp_path, [managed("empty", 2)]).stderr


def test_a_nominated_pod_is_listed_on_its_node_which_stays():
    urgent = running("urgent", 0, None, "6") | {"status": {"nominatedNodeName": "n"}}
    victim = running("victim", 0, "n", "6")
    victim["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    result = nodesmith.consolidate(load([on_demand_pool(), managed("n", 8), urgent, victim], catalog=CATALOG))
    assert (result.removed_nodes, result.new_nodes) == ([], [])
    assert result.to_dict()["existingNodes"] == [{"name": "n", "pods": ["default/urgent-0"]}]


@pytest.mark.parametrize(("ours", "removed"), [(None, ["n0"]), ("-5", ["n0"]), ("-2000000000", [])])
def test_a_deletion_cost_counts_only_if_the_controller_did_not_write_it(ours, removed):
    """A pod whose cost is very low does not keep its node from being empty."""
    pool = on_demand_pool()
    pool["spec"]["disruption"] = {"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"}
    host, pod = thin_nodes(1)
    marks = {"controller.kubernetes.io/pod-deletion-cost": "-2000000000"}
    pod["metadata"]["annotations"] = marks | ({"nodesmith.io/pod-deletion-cost": ours} if ours else {})
    assert nodesmith.consolidate(load([pool, host, pod], catalog=CATALOG)).removed_nodes == removed


@pytest.mark.parametrize(("key", "bought"), [("nodesmith.io/emptying", 0), ("example.com/avoid", 1)])
def test_no_node_is_bought_to_keep_off_one_that_is_emptying(key, bought):
    host = node("old", "4")
    host["spec"] = {"taints": [{"key": key, "effect": "PreferNoSchedule"}]}
    assert len(nodesmith.solve(load(node_pool(), host, deployment("web"))).new_nodes) == bought
