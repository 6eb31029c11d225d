"""An edited problem is the one that manifests with the same edit give."""

import datetime
import json

import pytest

import nodesmith
from clusters import ARCH, TYPES, general, machine, replica, running, save
from nodesmith import InputError, InputWarning
from support import (
    CAPACITY_TYPE,
    EXAMPLE,
    ZONE,
    capacity_buffer,
    daemon_set,
    deployment,
    instance_type,
    load,
    manifest,
    node_pool,
    one_of,
    solve,
    without_stats,
)

NOW = datetime.datetime(2025, 1, 1)
MOSTLY_SPOT = {"spot": 80, "on-demand": 20}


def loaded(objects, catalog=TYPES):
    return load(list(objects.values()) if isinstance(objects, dict) else objects, catalog=catalog)


def answers(problem):
    results = [
        solve(problem),
        nodesmith.consolidate(problem, now=NOW),
        nodesmith.simulate(problem, duration="20m", compare=False, eviction_cost=0),
    ]
    # The notes on prices tell of an edit.
    return [without_stats(result.to_dict()) | {"prices": None, "priceNotes": None} for result in results]


def scale_up(objects):
    objects["web"]["spec"]["replicas"] = 12
    return lambda problem: problem.with_replicas("web", 12)


def scale_down(objects):
    objects["web"]["spec"]["replicas"] = 1
    objects["api"]["spec"]["replicas"] = 0
    del objects["web-new"]
    return lambda problem: problem.with_replicas({"default/web": 1, "api": 0})


def allow_arm(objects):
    objects["general"] = general(arch=["amd64", "arm64"])
    return lambda problem: problem.allowing(arch="arm64")


def annotate(objects, *names):
    objects["general"] = general(capacity=["on-demand", "spot"])
    for name in names:
        pod = objects[name]["spec"].get("template", objects[name])
        pod["metadata"]["annotations"] = {"nodesmith.io/spread": f"{CAPACITY_TYPE}=spot:80,on-demand:20"}


def spread_one(objects):
    annotate(objects, "api")
    return lambda problem: problem.allowing(capacity_type="spot").with_spread(MOSTLY_SPOT, "api")


def spread_all(objects):
    annotate(objects, "api", "web", "web-old", "web-new")
    return lambda problem: problem.allowing(capacity_type="spot").with_spread(MOSTLY_SPOT)


def consolidate_later(objects):
    objects["general"]["spec"]["disruption"] = {"consolidateAfter": "10m"}
    return lambda problem: problem.with_pool(consolidate_after=datetime.timedelta(minutes=10))


def restrict_pool(objects):
    objects["general"] = general(one_of(ZONE, "c"), arch=["arm64"])
    objects["general"]["spec"]["limits"] = {"cpu": "20"}
    rules = nodesmith.Requirements(arch="arm64", zone="c")
    return lambda problem: problem.with_pool("general", requirements=rules, limits={"cpu": 20})


def lose_zone(objects):
    objects["general"] = general({"key": ZONE, "operator": "NotIn", "values": ["a"]})
    del objects["one"], objects["web-old"]["spec"]["nodeName"]
    return lambda problem: problem.without_zone("a")


def replace_and_add(objects):
    objects["api"], objects["new"] = deployment("api", 2, cpu="7"), deployment("new", 5)
    return lambda problem: problem.with_objects(objects["api"], [objects["new"]])


def swap_pools(objects):
    del objects["general"]
    objects["other"] = node_pool("other")
    return lambda problem: problem.with_objects(objects["other"]).without_pool("general")


EDITS = [
    scale_up,
    scale_down,
    allow_arm,
    spread_one,
    spread_all,
    consolidate_later,
    restrict_pool,
    lose_zone,
    replace_and_add,
    swap_pools,
]


@pytest.mark.parametrize("by_hand", EDITS)
def test_an_edit_gives_the_answers_of_edited_manifests_and_leaves_the_original(by_hand, tmp_path):
    objects = running()
    file = save(tmp_path / "cluster.json", objects.values())
    problem = load(file, catalog=TYPES)
    file.unlink()
    before = answers(problem)

    after = answers(by_hand(objects)(problem))

    assert after == answers(loaded(objects))
    assert after != before
    assert answers(problem) == before


@pytest.mark.parametrize("by_hand", EDITS)
def test_the_written_state_has_the_edit(by_hand, tmp_path):
    objects = running()
    problem = loaded(objects)
    states = []
    for source in by_hand(objects)(problem), loaded(objects):
        nodesmith.consolidate(source, now=NOW).write_state(tmp_path / "state.json")
        state = load(tmp_path / "state.json", catalog=TYPES)
        text = (tmp_path / "state.json").read_text()
        names = sorted(item["metadata"]["name"] for item in json.loads(text)["items"])
        states.append((names, text.count("nodesmith.io/spread"), state.workloads, answers(state)))
    assert states[0] == states[1]


def test_edits_of_an_ec2_pool_match_its_edited_file(tmp_path):
    text = (EXAMPLE / "nodepool.yaml").read_text()
    text = text.replace("[amd64]", "[amd64, arm64]").replace("us-east-1c]", "us-east-1c, us-east-1d]")
    (tmp_path / "pool.yaml").write_text(text)
    edited = nodesmith.load(EXAMPLE).allowing(arch="arm64", zone="us-east-1d")
    expected = nodesmith.load(tmp_path / "pool.yaml", EXAMPLE / "workloads.yaml")
    assert without_stats(solve(edited).to_dict()) == without_stats(solve(expected).to_dict())
    assert edited.offerings(zone="us-east-1d", arch="arm64")


def test_the_default_pool_can_be_edited():
    problem = nodesmith.load(deployment("web", 4))
    [node] = solve(problem.allowing(arch="arm64").with_pool(requirements={ZONE: "us-east-1b"})).new_nodes[:1]
    assert (node.labels[ARCH], node.zone) == ("arm64", "us-east-1b")


@pytest.mark.parametrize(
    "pool",
    [
        node_pool("general", {"key": ARCH, "operator": "NotIn", "values": ["arm64"]}),
        node_pool("general", one_of("beta.kubernetes.io/arch", "amd64")),
        node_pool("general", one_of(ARCH, "amd64"), one_of(ARCH, "amd64", "ppc64le")),
        nodesmith.NodePool("general", labels={ARCH: "amd64"}),
    ],
)
def test_allowing_widens_each_way_to_write_a_rule(pool):
    problem = loaded([pool])
    assert {offering.instance_type for offering in problem.offerings()} == {"small", "large"}
    assert len({offering.instance_type for offering in problem.allowing(arch="arm64").offerings()}) == 3


def test_allowing_refuses_to_guess_at_a_bound():
    cpus = "karpenter.kwok.sh/instance-cpu"
    with pytest.raises(InputError, match=r"NodePool big: no value can be added to .*Gte 5"):
        loaded([nodesmith.NodePool("big", {cpus: {"Gt": 4}})]).allowing({cpus: 2})


def test_an_edit_that_can_have_no_effect_warns():
    problem = loaded([general(one_of("node.kubernetes.io/instance-type", "small")), deployment("web")])
    with pytest.warns(InputWarning, match="arch=arm64 is allowed, but") as caught:
        problem.allowing(arch="arm64")
    assert caught[0].filename == __file__
    with pytest.warns(InputWarning, match="no NodePool offers .*=spot"):
        problem.with_spread(MOSTLY_SPOT)


def test_a_warning_goes_with_its_cause():
    with pytest.warns(InputWarning):
        problem = loaded([general(one_of(ARCH, "arm64"))])
    mended = problem.with_pool(requirements={ARCH: "arm64"})
    assert [notice for notice in mended.notices if notice.kind == "warning"] == []


def spot_pods(problem):
    nodes = solve(problem).new_nodes
    return sorted(pod.rsplit("-")[0] for node in nodes if node.capacity_type == "spot" for pod in node.pods)


def test_a_spread_of_all_spares_workloads_that_choose_their_own_nodes():
    pinned = deployment("db", 5, nodeSelector={CAPACITY_TYPE: "on-demand"})
    problem = loaded([node_pool(), deployment("web", 10), pinned, daemon_set("logs", "10m")])
    split = problem.with_spread(MOSTLY_SPOT)
    assert spot_pods(split) == ["default/web"] * 8
    assert solve(split).unschedulable == []
    assert answers(split.with_spread(None)) == answers(problem)


def test_prices_change_for_offerings_and_running_nodes():
    problem = loaded(running())
    more_expensive = problem.with_prices(2, instance_type="large").with_prices(
        price=0.5, instance_type=["small"]
    )
    types = [instance_type("small", 2, 0.5, 0.5), instance_type("large", 8, 1.2, 0.4), TYPES[2]]
    assert answers(more_expensive) == answers(loaded(running(), types))
    assert nodesmith.consolidate(more_expensive).hourly_cost_before == 2.4
    assert nodesmith.consolidate(problem).hourly_cost_before == 1.2
    assert "instance-type=large were multiplied by 2." in solve(more_expensive).to_html()


def test_changed_prices_outlast_later_edits():
    problem = loaded([general()]).with_prices(0.5, capacity_type="spot").with_prices(2, zone="a")
    offerings = problem.allowing(capacity_type="spot").offerings(instance_type="small", zone=["a", "b"])
    prices = {(offering.capacity_type, offering.zone): offering.price for offering in offerings}
    assert prices == {
        ("spot", "a"): 0.04,
        ("spot", "b"): 0.02,
        ("on-demand", "a"): 0.2,
        ("on-demand", "b"): 0.1,
    }


def test_a_node_whose_pool_is_gone_is_repriced_too():
    problem = loaded([node_pool("other"), machine("one", "a")])
    assert nodesmith.consolidate(problem.with_prices(2)).hourly_cost_before == 1.2


def pods_in_state(problem, folder):
    nodesmith.consolidate(problem, now=NOW).write_state(folder / "state.json")
    items = json.loads((folder / "state.json").read_text())["items"]
    return sorted(item["metadata"]["name"] for item in items if item["kind"] == "Pod")


def test_a_stateful_set_loses_its_highest_ordinals(tmp_path):
    pods = [replica("db", ordinal, "one", "StatefulSet") for ordinal in (1, 2, 10)]
    problem = loaded([general(), machine("one", "a"), deployment("db", 11) | {"kind": "StatefulSet"}, *pods])
    assert pods_in_state(problem.with_replicas("db", 2), tmp_path) == ["db-0", "db-1"]


def test_pending_and_cheap_pods_go_first(tmp_path):
    cheap = {"controller.kubernetes.io/pod-deletion-cost": "-5"}
    pods = [
        replica("web", "a", None),
        replica("web", "b", "one", annotations=cheap),
        replica("web", "c", "one"),
    ]
    problem = loaded([general(), machine("one", "a"), deployment("web", 3), *pods])
    assert pods_in_state(problem.with_replicas("web", 2), tmp_path) == ["web-b", "web-c"]
    assert pods_in_state(problem.with_replicas("web", 1), tmp_path) == ["web-c"]


def test_a_workload_known_only_by_its_pods_is_scaled_with_copies(tmp_path):
    problem = loaded([general(), machine("one", "a"), replica("web", "x", "one")])
    scaled = problem.with_replicas("web", 2).with_replicas("web", 3)
    assert (scaled.workloads, scaled.pending_pod_count) == ({"default/web": 3}, 2)
    assert pods_in_state(scaled, tmp_path) == ["web-0", "web-1", "web-x"]


def test_a_job_scales_past_its_completions(tmp_path):
    job = nodesmith.Workload("train", 2, cpu=1, kind="Job").to_dict()
    job["spec"]["completions"] = 2
    nodesmith.consolidate(loaded([general(), job]).with_replicas("train", 5)).write_state(
        tmp_path / "state.json"
    )
    assert load(tmp_path / "state.json", catalog=TYPES).workloads == {"default/train": 5}


def test_a_buffer_follows_its_workload_up_from_zero():
    buffer = capacity_buffer("spare", 0, "1")[1]
    buffer["spec"] = {"scalableRef": {"kind": "Deployment", "name": "web"}, "percentage": 50}
    plan = solve(loaded([general(), deployment("web", 0), buffer]).with_replicas("web", 6))
    assert sum(len(node.pods) for node in plan.new_nodes) == 6
    assert sum(len(node.buffer_pods) for node in plan.new_nodes) == 3


def test_a_lost_zone_takes_its_node_claims_and_daemons(tmp_path):
    host = machine("one", "a") | {"spec": {"providerID": "kwok://one"}}
    status = {"providerID": "kwok://one", "allocatable": host["status"]["allocatable"]}
    node_claim = manifest("karpenter.sh/v1", "NodeClaim", "general-x", status=status)
    pods = [replica("logs", "x", "one", "DaemonSet", cpu="10m"), replica("web", "x", "one")]
    lost = loaded([general(), host, node_claim, daemon_set("logs", "10m"), *pods]).without_zone("a")
    assert (lost.node_count, lost.pending_pod_count) == (0, 1)
    assert pods_in_state(lost, tmp_path) == ["web-x"]
    assert "general-x" not in (tmp_path / "state.json").read_text()


def test_a_name_that_several_workloads_share_needs_more():
    twins = [deployment("web", 1, namespace="a"), deployment("web", 2, namespace="b")]
    problem = loaded([*twins, deployment("web", 3, namespace="b") | {"kind": "StatefulSet"}])
    assert problem.workloads == {"a/web": 1, "Deployment b/web": 2, "StatefulSet b/web": 3}
    assert problem.with_replicas("StatefulSet b/web", 10).pending_pod_count == 13
    with pytest.raises(
        InputError, match="'b/web' fits several workloads: Deployment b/web, StatefulSet b/web"
    ):
        problem.with_replicas("b/web", 1)


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (lambda p: p.with_replicas("default/wbe", 1), InputError, r"did you mean default/web\?"),
        (lambda p: p.with_replicas("nothing", 1), InputError, "there are: default/api, default/web"),
        (lambda p: p.with_replicas("web", -1), ValueError, "from 0 to"),
        (lambda p: p.with_replicas("web", 1.5), TypeError, "integer"),
        (lambda p: p.with_replicas("web"), TypeError, "a workload and a number"),
        (lambda p: p.with_pool("genral"), InputError, r"did you mean general\?"),
        (lambda p: p.with_pool(weight=500), InputError, "NodePool general: spec.weight"),
        (lambda p: p.with_pool(consolidate_after="soon"), ValueError, "consolidate_after must be"),
        (lambda p: p.with_pool(consolidation_policy="Empty"), ValueError, "WhenEmpty"),
        (lambda p: p.without_pool("general"), InputError, "the only NodePool"),
        (lambda p: p.without_zone("d"), InputError, "in the zone 'd'"),
        (lambda p: p.allowing(arch="arm46"), InputError, r"did you mean arm64\?"),
        (lambda p: p.allowing(), ValueError, "values to allow"),
        (lambda p: p.with_spread({"spot": 80, "ondemand": 20}), InputError, r"did you mean on-demand\?"),
        (lambda p: p.with_spread({"spot": 0.8, "on-demand": 0.2}), InputError, "whole number"),
        (lambda p: p.with_prices(2, instance_type="smal"), InputError, r"did you mean small\?"),
        (lambda p: p.with_prices(2, arch="arm64", instance_type="small"), InputError, "no offering has"),
        (lambda p: p.with_prices(-1), ValueError, "factor must be"),
        (lambda p: p.with_prices(2, price=1), TypeError, "either"),
        (lambda p: p.with_objects(deployment("web", cpu="lots")), InputError, "Deployment default/web"),
    ],
)
def test_a_bad_edit_says_what_is_wrong(edit, error, message):
    with pytest.raises(error, match=message):
        edit(loaded(running()))
