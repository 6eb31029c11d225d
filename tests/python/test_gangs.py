"""The pods of a LeaderWorkerSet group, a JobSet or a PodGroup get nodes together, and move together."""

from collections import Counter

import pytest

import nodesmith
from support import ZONE, deployment, instance_type, load, manifest, node, node_pool, solve, spread, template

GPU = "example.com/gpu"
CATALOG = [instance_type("cpu", 2, 0.1), instance_type("gpu", 4, 1, zones=("b", "c"), **{GPU: "1"})]

pytestmark = pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")


def worker(**spec):
    pod = template("worker", "3", **spec)
    pod["spec"]["containers"][0]["resources"]["limits"] = {GPU: 1}
    return pod


def leader_worker_set(replicas, size, **more):
    spec = {"replicas": replicas, "leaderWorkerTemplate": {"size": size, "workerTemplate": worker(), **more}}
    return manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "serve", spec=spec)


def job_set(pods):
    job = {"name": "train", "template": {"spec": {"parallelism": pods, "template": worker()}}}
    return manifest("jobset.x-k8s.io/v1alpha2", "JobSet", "train", spec={"replicatedJobs": [job]})


def pod_group(pods, name="group", metadata=None, **spec):
    made = deployment(name, pods)
    pod = made["spec"]["template"] = worker(
        **({} if metadata else {"schedulingGroup": {"podGroupName": name}}), **spec
    )
    pod["metadata"] = {**(metadata or {}), "labels": {"app": name, **(metadata or {}).get("labels", {})}}
    return made


def limited_to(gpus, **spec):
    pool = node_pool()
    pool["spec"] |= {"limits": {GPU: gpus}, **spec}
    return pool


def plan_of(*objects, catalog=CATALOG, **options):
    return solve(load(*objects, catalog=catalog), **options).to_dict()


def placed(plan):
    return sum(len(entry["pods"]) for entry in plan["newNodes"] + plan["existingNodes"])


def zones_in(plan):
    return Counter(entry["labels"][ZONE] for entry in plan["newNodes"])


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
@pytest.mark.parametrize(
    "gang",
    [
        leader_worker_set(1, 4),
        job_set(4),
        pod_group(4),
        pod_group(4, metadata={"labels": {"scheduling.x-k8s.io/pod-group": "g"}}),
        pod_group(4, metadata={"annotations": {"scheduling.k8s.io/group-name": "g"}}),
    ],
)
def test_a_gang_gets_nodes_for_all_or_for_none(gang, strategy):
    assert placed(plan_of(limited_to(4), gang, strategy=strategy)) == 4
    plan = plan_of(limited_to(3), gang, strategy=strategy)
    assert not plan["newNodes"]
    [reason] = {entry["reason"] for entry in plan["unschedulable"]}
    assert "together or not at all" in reason
    assert f"limit of 3 {GPU}" in reason


@pytest.mark.parametrize(("groups", "size", "gpus", "pods"), [(2, 3, 4, 3), (60, 4, 103, 100), (5, 1, 3, 3)])
def test_as_many_groups_as_fit_run_whole(groups, size, gpus, pods):
    assert placed(plan_of(limited_to(gpus), leader_worker_set(groups, size))) == pods


def test_a_smaller_gang_takes_what_a_larger_one_cannot_use():
    gangs = [pod_group(50, "first", priority=2), pod_group(30, "second", priority=1), pod_group(8, "third")]
    assert placed(plan_of(limited_to(60), *gangs)) == 58


def test_a_leader_goes_to_a_zone_where_its_workers_can():
    plan = plan_of(node_pool(), leader_worker_set(1, 60, leaderTemplate=template("leader", "1500m")))
    assert (placed(plan), len(zones_in(plan))) == (60, 1)


def room_in(zone, nodes):
    made = [node(f"{zone}{at}", "4", **{ZONE: zone}) for at in range(nodes)]
    for one in made:
        one["status"]["allocatable"][GPU] = "1"
    return made


def test_a_gang_finds_the_zone_that_has_room_for_all():
    plan = plan_of(*room_in("a", 30), *room_in("b", 50), pod_group(50))
    assert {entry["name"][0] for entry in plan["existingNodes"]} == {"b"}
    assert placed(plan_of(*room_in("a", 30), *room_in("b", 30), pod_group(50))) == 0


def test_a_gangs_own_spread_outranks_its_one_zone():
    gang = pod_group(4, topologySpreadConstraints=[spread("group", ZONE)])
    assert zones_in(plan_of(node_pool(), gang)) == {"b": 2, "c": 2}


def test_workers_get_nodes_even_if_their_leader_runs_where_they_cannot():
    leader = manifest("v1", "Pod", "leader", spec=template("leader", "1")["spec"])
    leader["spec"] |= {"nodeName": "n", "schedulingGroup": {"podGroupName": "group"}}
    assert placed(plan_of(node_pool(), node("n", "2", **{ZONE: "a"}), leader, pod_group(3))) == 3


def test_the_verifier_rejects_a_part_of_a_gang():
    problem = load(node_pool(), pod_group(2), catalog=CATALOG)
    part = {"newNodes": [{"name": "n", "instanceType": "gpu", "pods": ["default/group-0"]}]}
    [fault] = nodesmith.verify(problem, part)
    assert "PodGroup group in namespace default gets nodes for 1 of its 2 pending pods" in fault


def consolidation(gang, budget, state):
    """Of a gang that runs on nodes for which a cheaper type has come."""
    pool = limited_to(100, disruption={"budgets": [{"nodes": budget}]})
    nodesmith.consolidate(load(pool, gang, catalog=CATALOG)).write_state(state)
    cheaper = instance_type("cheaper", 4, 0.5, **{GPU: "1"})
    return nodesmith.consolidate(load(state, catalog=[*CATALOG, cheaper]), evict_jobs=True).to_dict()


@pytest.mark.parametrize("gang", [pod_group(3), leader_worker_set(2, 3), job_set(3)])
def test_a_gang_moves_in_one_step_or_not_at_all(gang, tmp_path):
    moved = consolidation(gang, "4", tmp_path / "state.json")
    assert not moved["kept"]
    assert {len(step["remove"]) for step in moved["steps"]} == {3}

    stays = consolidation(gang, "2", tmp_path / "state.json")
    assert not stays["removedNodes"]
    assert all(
        "NodePool default let only 2 of its 3 nodes go at once" in entry["reason"] for entry in stays["kept"]
    )


def test_advice_names_the_budget_that_keeps_a_gang(tmp_path):
    consolidation(pod_group(3), "10%", tmp_path / "state.json")
    problem = load(
        tmp_path / "state.json", catalog=[*CATALOG, instance_type("cheaper", 4, 0.5, **{GPU: "1"})]
    )
    [lever] = [one for one in nodesmith.advise(problem).levers if one.kind == "pool-budget"]
    assert lever.hourly_saving == pytest.approx(1.5)


def test_a_pod_group_with_the_basic_policy_is_no_gang():
    basic = manifest(
        "scheduling.k8s.io/v1alpha2", "PodGroup", "group", spec={"schedulingPolicy": {"basic": {}}}
    )
    assert placed(plan_of(limited_to(3), pod_group(4), basic)) == 3


def test_in_a_simulation_a_gang_that_is_too_large_takes_no_node_of_another():
    problem = load(limited_to(6), pod_group(8, "big"), pod_group(2, "small"), catalog=CATALOG)
    result = nodesmith.simulate(problem, duration="1h", compare=False)
    assert (result.pods_started, result.peak_nodes) == (2, 2)


def test_daily_load_scales_a_leader_worker_set_a_group_at_a_time():
    problem = load(node_pool(), leader_worker_set(10, 4), catalog=CATALOG)
    trace = nodesmith.daily_load(problem)
    leaders, workers = (
        [(event.time, event.replicas) for event in trace.events if event.workload.endswith(name)]
        for name in ("leader", "worker")
    )
    assert len(leaders) > 5
    assert workers == [(time, 3 * groups) for time, groups in leaders]


def test_a_group_that_a_simulation_adds_is_a_gang_too():
    catalog = [instance_type("gpu", 4, 1, zones=("a",), **{GPU: "1"})]
    problem = load(limited_to(10), leader_worker_set(3, 4), catalog=catalog)
    counts = [(600, 1), (1200, 3)]
    events = [
        nodesmith.Scale(time, f"serve-{name}", groups * size)
        for time, groups in counts
        for name, size in [("leader", 1), ("worker", 3)]
    ]
    result = nodesmith.simulate(problem, nodesmith.Trace(events), duration="1h", compare=False)
    assert (result.pods_started, result.final_hourly_cost) == (12, 8)
