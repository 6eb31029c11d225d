"""Clusters with no NodePool: every node has a price, and the pools that would replace groups are right."""

import json

import pytest
import yaml

import nodesmith
from advised import INSTANCE_TYPE, app, patched, pdb
from clouds import MANAGERS, cloud_pool, member, node_groups
from support import CAPACITY_TYPE, ZONE, call, solve

pytestmark = pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")

each_manager = pytest.mark.parametrize("manager", MANAGERS)


def advise(*objects, **settings):
    return nodesmith.advise(nodesmith.load(*objects, **settings))


def saved(folder, objects):
    file = folder / "cluster.json"
    file.write_text(json.dumps(objects))
    return file


@each_manager
def test_a_node_group_is_priced_in_its_region_and_could_cost_less(manager):
    advice = advise(node_groups(manager))
    assert advice.hourly_cost_now == pytest.approx(4 * MANAGERS[manager][2])
    assert advice.lower_bound <= advice.hourly_cost_after < advice.hourly_cost_now / 2
    assert MANAGERS[manager][3].removesuffix("-") in advice.price_notes[0]
    assert nodesmith.verify(advice.consolidation._problem, advice.consolidation) == []


@pytest.mark.parametrize(
    ("manager", "labels"),
    [
        ("eks", {"eks.amazonaws.com/capacityType": "SPOT"}),
        ("eks", {"node-lifecycle": "spot"}),
        ("aks", {"kubernetes.azure.com/scalesetpriority": "spot"}),
        ("gke", {"cloud.google.com/gke-spot": "true"}),
        ("gke", {"cloud.google.com/gke-preemptible": "true"}),
    ],
)
def test_a_spot_group_has_the_spot_price_and_a_spot_pool(manager, labels):
    advice = advise(member(manager, "n", labels=labels), app("web", ["n"]))
    assert 0 < advice.hourly_cost_now < 0.7 * MANAGERS[manager][2]
    requirements = advice.proposal.manifests[1]["spec"]["template"]["spec"]["requirements"]
    assert {"key": CAPACITY_TYPE, "operator": "In", "values": ["spot"]} in requirements


def test_a_size_in_lower_case_is_priced():
    assert advise(member("aks", "n", labels={INSTANCE_TYPE: "standard_d8s_v5"})).hourly_cost_now == 0.46


def test_a_node_of_an_unknown_type_is_named_and_stays():
    advice = advise(member("eks", "odd", labels={INSTANCE_TYPE: "z99.huge"}), member("eks", "n"))
    assert advice.unpriced_nodes == [nodesmith.UnpricedNode("odd", "z99.huge")]
    assert advice.consolidation.removed_nodes == ["n"]
    assert "The priced nodes cost" in advice.to_markdown()


@each_manager
def test_consolidate_removes_no_node_of_a_group(manager):
    assert nodesmith.consolidate(nodesmith.load(node_groups(manager))).removed_nodes == []


@each_manager
def test_planning_with_the_proposed_pools_gives_their_stated_cost(manager):
    proposal = advise(node_groups(manager)).proposal
    assert proposal.groups == {"data": "data", "main": "main"}
    plan = solve(nodesmith.load(proposal.manifests, node_groups(manager, running=False)), keep_apart=True)
    assert not plan.unschedulable
    assert (plan.hourly_cost, len(plan.new_nodes)) == (proposal.hourly_cost, proposal.node_count)
    assert [node.pods for node in plan.new_nodes if node.node_pool == "data"] == [["default/db-0"]]


@each_manager
def test_a_lever_of_a_proposed_pool_saves_what_it_said(manager):
    objects = [*node_groups(manager), pdb("db")]
    advice = advise(objects)
    objects += advice.proposal.manifests
    assert advise(objects).hourly_cost_after == advice.hourly_cost_after
    assert {"spot", "pod-disruption-budget"} <= {lever.kind for lever in advice.levers}
    for lever in advice.to_dict()["levers"]:
        again = advise(patched(objects, lever["patches"]))
        assert advice.hourly_cost_after - again.hourly_cost_after == pytest.approx(
            lever["hourlySaving"], rel=0.01
        )
        assert ("the proposed NodePool" in lever["change"]) == lever["objects"][0].startswith("NodePool")


def test_the_group_that_runs_the_provisioner_stays():
    term = {"matchExpressions": [{"key": "karpenter.sh/nodepool", "operator": "DoesNotExist"}]}
    affinity = {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    }
    advice = advise(
        cloud_pool("ec2"), member("eks", "n", "system"), app("karpenter", ["n"], affinity=affinity)
    )
    assert advice.hourly_cost_after == advice.hourly_cost_now == 0.428
    assert "system stays as it is" in advice.proposal.notes[0]


def test_no_pool_is_proposed_that_its_provider_would_refuse():
    key = "kubernetes.azure.com/agentpool"
    advice = advise(member("aks", "n"), app("web", ["n"], nodeSelector={key: "main"}))
    assert advice.proposal.manifests == []
    assert key in advice.proposal.notes[0]
    with pytest.raises(ValueError, match="no NodePool is proposed"):
        advice.write_pools("unused.yaml")


def test_the_command_writes_the_pools(tmp_path):
    done = call(
        "advise",
        "-f",
        saved(tmp_path, node_groups("gke")),
        "--write-pools",
        tmp_path / "p.yaml",
        "-o",
        "json",
    )
    assert done.returncode == 0
    assert "no NodePool" not in done.stderr
    written = list(yaml.safe_load_all((tmp_path / "p.yaml").read_text()))
    assert written == json.loads(done.stdout)["proposal"]["manifests"]
    assert [entry["kind"] for entry in written] == ["GCENodeClass", "NodePool", "NodePool"]


def test_a_region_other_than_the_nodes_is_refused():
    with pytest.raises(nodesmith.InputError, match="Nodes are in eu-west-1, not in us-east-2"):
        advise(node_groups("eks"), region="us-east-2")


@each_manager
def test_a_simulation_replaces_node_groups(manager):
    run = nodesmith.simulate(
        nodesmith.load(node_groups(manager)), nodesmith.Trace(duration="6h"), compare=False
    )
    assert run.final_hourly_cost < 2 * MANAGERS[manager][2]
    assert not run.unschedulable
    assert run.to_dict()["priceNotes"]


def test_a_reserved_node_has_the_on_demand_price_and_its_removal_is_no_saving():
    labels = {
        CAPACITY_TYPE: "reserved",
        "karpenter.sh/nodepool": "default",
        "karpenter.sh/initialized": "true",
    }
    advice = advise(
        cloud_pool("ec2"), member("eks", "n", labels=labels | {ZONE: "us-east-1a"}), app("web", ["n"])
    )
    assert advice.hourly_cost_now == advice.hourly_cost_after == 0.384
    assert [blocker.code for blocker in advice.consolidation.kept[0].blockers] == ["Reserved"]


@pytest.mark.parametrize("key", ["safe-to-evict", "scale-down-disabled"])
def test_the_cluster_autoscalers_guards_keep_a_groups_node_and_are_a_lever(key):
    annotation = {f"cluster-autoscaler.kubernetes.io/{key}": "false" if key == "safe-to-evict" else "true"}
    node = member("eks", "n")
    node["metadata"]["annotations"] = annotation if key == "scale-down-disabled" else {}
    cluster = [node, *app("web", ["n"], annotations=annotation if key == "safe-to-evict" else None)]
    advice = advise(cluster)
    assert advice.hourly_cost_after == advice.hourly_cost_now
    assert key in json.dumps(advice.to_dict()["consolidation"]["kept"])
    assert any("do-not-disrupt" in note for note in advice.proposal.notes)
    [lever] = [lever for lever in advice.levers if lever.kind == "do-not-disrupt"]
    after = advise(patched(cluster, lever.to_dict()["patches"])).hourly_cost_after
    assert after == pytest.approx(advice.hourly_cost_after - lever.hourly_saving)


def test_two_nodes_of_the_system_pool_of_aks_stay():
    nodes = [member("aks", name, labels={"kubernetes.azure.com/mode": "system"}) for name in "abc"]
    assert advise(nodes).consolidation.removed_nodes == ["c"]


@pytest.mark.parametrize(
    ("custom", "twin"), [("n2-custom-4-16384", "n2-standard-4"), ("custom-16-106496", "n1-highmem-16")]
)
def test_a_custom_machine_type_is_estimated_from_its_family(custom, twin):
    own, predefined = (advise(member("gke", "n", labels={INSTANCE_TYPE: name})) for name in (custom, twin))
    assert own.hourly_cost_now == pytest.approx(1.05 * predefined.hourly_cost_now, rel=1e-3)
    assert (own.now.estimated_nodes, own.consolidation.removed_nodes) == (1, ["n"])


def test_a_node_with_attached_gpus_is_not_priced_without_them():
    labels = {INSTANCE_TYPE: "n1-standard-8", "cloud.google.com/gke-accelerator": "nvidia-tesla-t4"}
    assert [node.name for node in advise(member("gke", "n", labels=labels)).unpriced_nodes] == ["n"]


def test_a_region_other_than_the_nodes_is_refused_without_pools_too():
    with pytest.raises(nodesmith.InputError, match="Nodes are in eu-west-1, not in us-west-2"):
        nodesmith.load(member("eks", "n"), region="us-west-2")


def test_the_patch_of_a_proposed_pool_is_not_for_the_cluster():
    patches = [patch for lever in advise(node_groups("eks")).levers for patch in lever.patches]
    assert {(patch.kind, patch.dump_only) for patch in patches} == {("NodePool", True)}
