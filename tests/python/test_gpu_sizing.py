"""Sizing a model server: the default pool for GPUs, NVIDIA's node labels, and what results say of GPUs."""

import html
import json
import warnings

import pytest

import nodesmith
from support import call, deployment, manifest, node, one_of, single_spaced, solve

GPU = "nvidia.com/gpu"
PRODUCT, MEMORY, COUNT = (f"{GPU}.{name}" for name in ("product", "memory", "count"))
TYPE = "node.kubernetes.io/instance-type"


def server(gpus=1, replicas=1, *requirements, **spec):
    if requirements:
        terms = {"nodeSelectorTerms": [{"matchExpressions": list(requirements)}]}
        spec["affinity"] = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    written = deployment("model", replicas, **spec)
    written["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {GPU: gpus}
    return written


def more_than(key, number):
    return {"key": key, "operator": "Gt", "values": [str(number)]}


def pool(*requirements, labels=None):
    node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    on_demand = one_of("karpenter.sh/capacity-type", "on-demand")
    spec = {"nodeClassRef": node_class, "requirements": [on_demand, *requirements]}
    template = {"metadata": {"labels": labels or {}}, "spec": spec}
    return manifest("karpenter.sh/v1", "NodePool", "gpu", spec={"template": template})


def load(*objects, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nodesmith.InputWarning)
        return nodesmith.load(*objects, **settings)


def types_of(problem, **options):
    return sorted(new.instance_type for new in solve(problem, **options).new_nodes)


def said(problem, text):
    return [notice for notice in problem.notices if text in notice.message]


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
@pytest.mark.parametrize(
    ("region", "smallest"),
    [("us-east-1", "g4dn.xlarge"), ("eastus", "Standard_NC4as_T4_v3"), ("us-central1", "g2-standard-4")],
)
def test_with_no_pool_a_gpu_pod_gets_a_whole_card_on_amd64(region, smallest, strategy):
    problem = load(server(), region=region)
    assert sorted(problem.node_pools) == ["default", "default-gpu"]
    assert types_of(problem, strategy=strategy) == [smallest]


@pytest.mark.parametrize(
    ("api_version", "kind", "spec"),
    [
        ("eks.amazonaws.com/v1", "NodeClass", {}),
        ("karpenter.k8s.gcp/v1alpha1", "GCENodeClass", {"autoGPUTaint": True}),
        ("cloud.google.com/v1", "ComputeClass", {"priorities": [{"machineFamily": "n2"}]}),
    ],
)
def test_the_default_gpu_pool_is_of_the_input_s_provider(api_version, kind, spec):
    [new] = solve(load(server(), manifest(api_version, kind, "own", spec=spec))).new_nodes
    assert new.node_pool == "default-gpu"


def test_the_default_gpu_pool_comes_and_stays_only_with_gpu_pods():
    problem = load(deployment("web", 3))
    assert list(problem.node_pools) == ["default"]
    both = problem.with_objects(server(nodeSelector={PRODUCT: "NVIDIA-L4"}))
    assert solve(both).unschedulable == []
    assert types_of(both.with_replicas({"default/model": 0})) == types_of(problem)


@pytest.mark.parametrize(
    ("region", "requirement", "expected"),
    [
        ("us-east-1", one_of(PRODUCT, "NVIDIA-A10G"), "g5.xlarge"),
        ("us-east-1", more_than(MEMORY, 40000), "g6e.xlarge"),
        ("us-east-1", one_of(COUNT, "4"), "g4dn.12xlarge"),
        ("us-east-1", {"key": PRODUCT, "operator": "NotIn", "values": ["Tesla-T4"]}, "g6.xlarge"),
        ("us-east-1", one_of(f"{GPU}.present", "true"), "g4dn.xlarge"),
        ("us-east-1", one_of(f"{GPU}.family", "ada-lovelace"), "g6.xlarge"),
        ("us-east-1", one_of(f"{GPU}.compute.major", "9"), "p5.4xlarge"),
        ("eastus", more_than(MEMORY, 40000), "Standard_NC24ads_A100_v4"),
        ("us-central1", one_of(PRODUCT, "NVIDIA-A100-SXM4-80GB"), "a2-ultragpu-1g"),
    ],
)
def test_feature_discovery_labels_select_types(region, requirement, expected):
    problem = load(server(1, 1, requirement), region=region)
    [new] = solve(problem).new_nodes
    assert new.instance_type == expected
    assert requirement["key"] in new.labels
    assert said(problem, "feature discovery is taken")


def test_a_misspelt_product_is_answered_with_those_that_there_are():
    problem = load(server(nodeSelector={PRODUCT: "A10G"}), pool(one_of(TYPE, "g4dn.xlarge", "g5.xlarge")))
    [pod] = solve(problem).unschedulable
    assert "NVIDIA-A10G" in pod.reason


def test_a_pool_s_own_label_outranks_feature_discovery():
    shared = {PRODUCT: "NVIDIA-A10G-SHARED"}
    problem = load(server(nodeSelector=shared), pool(one_of(TYPE, "g5.xlarge"), labels=shared))
    assert types_of(problem) == ["g5.xlarge"]


def test_time_slicing_does_not_change_the_count_of_cards():
    spec = {"requirements": [one_of(TYPE, "g5.xlarge")], "capacity": {GPU: "4"}}
    overlay = manifest("karpenter.sh/v1alpha1", "NodeOverlay", "sliced", spec=spec)
    problem = load(server(1, 2, nodeSelector={COUNT: "1"}), pool(one_of(TYPE, "g5.xlarge")), overlay)
    assert types_of(problem) == ["g5.xlarge"]


@pytest.mark.parametrize(("labels", "expected"), [({}, []), ({PRODUCT: "Tesla-T4"}, ["g5.xlarge"])])
def test_running_gpu_nodes_show_whether_feature_discovery_runs(labels, expected):
    own = {"karpenter.sh/nodepool": "gpu", "karpenter.sh/initialized": "true", TYPE: "g4dn.xlarge"}
    running = node("old", "4", **own, **labels)
    running["status"]["capacity"][GPU] = "1"
    problem = load(server(nodeSelector={PRODUCT: "NVIDIA-A10G"}), pool(), running)
    assert types_of(problem) == expected


def test_a_simulation_launches_for_a_discovered_label():
    problem = load(server(1, 2, nodeSelector={PRODUCT: "NVIDIA-L4"}))
    run = nodesmith.simulate(problem, duration="30m", compare=False)
    assert run.pods_started == 2
    assert run.final_hourly_cost == pytest.approx(solve(problem).hourly_cost)


def test_a_pod_that_leaves_the_model_open_is_warned_of():
    with pytest.warns(nodesmith.InputWarning) as caught:
        nodesmith.load(server(), pool(one_of(TYPE, "g4dn.xlarge", "g6.xlarge", "g6e.xlarge")))
    [warning] = caught
    assert "Deployment default/model" in str(warning.message)
    assert "from Tesla-T4 with 15360 MiB to NVIDIA-L40S with 46068 MiB" in str(warning.message)


@pytest.mark.parametrize(
    "objects",
    [
        [server(nodeSelector={"karpenter.k8s.aws/instance-gpu-name": "l4"})],
        [server(1, 1, more_than(MEMORY, 20000))],
        [server(), pool(more_than("karpenter.k8s.aws/instance-gpu-memory", 40000))],
        [server(), pool(one_of("karpenter.k8s.aws/instance-family", "g5", "m5"))],
        [server(4), pool(one_of(TYPE, "g4dn.xlarge", "g5.12xlarge"))],
        [server(1, 0)],
        [server(), nodesmith.NodePool(limits={"nodes": 0})],
    ],
)
def test_no_warning_where_the_choice_is_made(objects):
    assert said(load(*objects), "names no GPU model") == []


def test_results_show_each_node_s_gpu_its_memory_and_its_use(tmp_path):
    objects = [server(3, nodeSelector={PRODUCT: "Tesla-T4"}), pool(one_of(TYPE, "g4dn.12xlarge"))]
    path = tmp_path / "input.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    assert "g4dn.12xlarge Tesla-T4 15 3 of 4" in single_spaced(call("plan", "-f", path).stdout)
    assert "3 of 4 · Tesla-T4 · 15 GiB" in html.unescape(call("plan", "-f", path, "-o", "html").stdout)
    [row] = solve(load(*objects)).to_frame().itertuples()
    assert (row.gpu_model, row.gpu_memory_gib, row.gpus_requested) == ("Tesla-T4", 15, 3)
