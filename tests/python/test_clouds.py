"""Each cloud's labels, allocatable amounts, own pods and prices. The figures are the clouds' own."""

import json
import pickle

import pytest

import nodesmith
from advised import INSTANCE_TYPE
from clouds import cloud_pool
from nodesmith import _engine
from support import CAPACITY_TYPE, EXAMPLE, ZONE, call, daemon_set, deployment, manifest, one_of, run, solve

pytestmark = pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")

MI = 2**20
COMPUTE_CLASS = "cloud.google.com/compute-class"


def only_node(*objects, **settings):
    [node] = solve(nodesmith.load(*objects, **settings)).new_nodes
    return node


def node_of(cloud, name, *more, region=None, **class_spec):
    pool = cloud_pool(cloud, one_of(INSTANCE_TYPE, name), **class_spec)
    return only_node(pool, deployment("web", cpu="100m"), *more, region=region)


def amounts(resources):
    return {name: _engine.amount_of(name, text) for name, text in resources.items()}


def compute_class(name, *priorities, **spec):
    spec = {"priorities": list(priorities), "nodePoolAutoCreation": {"enabled": True}, **spec}
    return manifest("cloud.google.com/v1", "ComputeClass", name, spec=spec)


@pytest.mark.parametrize(
    ("cloud", "name", "millicores", "mebibytes", "pods", "storage"),
    [
        ("azure", "Standard_D4s_v5", 3860, 11743.2, 250, 128 * 10**9),
        ("azure", "Standard_D8s_v5", 7820, 30310.4 - 3645 - 750, 250, 128 * 10**9),
        ("gcp", "e2-standard-8", 7910, 26893.08, 110, 49 * 2**30),
        ("ec2", "m5.large", 1930, 6903, 29, 17 * 2**30),
    ],
)
def test_allocatable_follows_the_providers_rule(cloud, name, millicores, mebibytes, pods, storage):
    found = amounts(node_of(cloud, name).allocatable)
    assert (found["cpu"], found["pods"], found["ephemeral-storage"]) == (millicores, pods, storage)
    assert found["memory"] / MI == pytest.approx(mebibytes, abs=0.01)


def test_gkes_own_nodes_have_gkes_rule():
    node = only_node(
        compute_class("c", {"machineType": "e2-standard-8"}),
        deployment("web", nodeSelector={COMPUTE_CLASS: "c"}),
    )
    assert amounts(node.allocatable)["memory"] // MI == 28412


def test_a_shared_core_keeps_940m():
    assert node_of("gcp", "e2-medium").allocatable["cpu"] == "940m"


def test_auto_mode_has_its_own_labels_reservations_and_fee():
    pool = cloud_pool("auto", one_of(INSTANCE_TYPE, "c6a.large"))
    plan = solve(nodesmith.load(pool, deployment("web")))
    [node] = plan.new_nodes
    assert (node.allocatable["cpu"], node.allocatable["pods"], node.requested["pods"]) == ("1780m", "27", "1")
    assert node.labels["eks.amazonaws.com/instance-family"] == "c6a"
    assert not [key for key in node.labels if key.startswith("karpenter.k8s.aws/instance")]
    assert plan.hourly_cost == 0.0765
    assert plan.prices.auto_mode_fee == pytest.approx(0.12 * 0.0765)
    assert plan.prices.root_disk_cost * 730 == pytest.approx(6.40)


@pytest.mark.parametrize("name", ["t3.small", "c7a.medium", "m3.large"])
def test_auto_mode_lacks_some_types(name):
    pool = cloud_pool("auto", one_of(INSTANCE_TYPE, name))
    assert solve(nodesmith.load(pool, deployment("web", cpu="100m"))).unschedulable


@pytest.mark.parametrize(
    ("cloud", "name", "prefix", "labels"),
    [
        (
            "azure",
            "Standard_NC24ads_A100_v4",
            "karpenter.azure.com/sku-",
            {"family": "N", "series": "NCads_v4", "version": "4", "gpu-count": "1", "gpu-name": "A100"},
        ),
        (
            "gcp",
            "c4a-standard-8-lssd",
            "karpenter.k8s.gcp/instance-",
            {"family": "c4a", "shape": "standard", "size": "8", "generation": "4", "cpu": "8"},
        ),
        ("gcp", "e2-medium", "karpenter.k8s.gcp/instance-", {"shape": "medium", "size": "medium"}),
    ],
)
def test_a_type_has_its_providers_labels(cloud, name, prefix, labels):
    found = node_of(cloud, name).labels
    assert {key: found[prefix + key] for key in labels} == labels


@pytest.mark.parametrize(
    ("cloud", "name", "cpu", "pods"),
    [
        ("ec2", "m5.large", "250m", "3"),
        ("azure", "Standard_D4s_v5", "450m", "7"),
        ("gcp", "e2-standard-8", "339m", "6"),
    ],
)
def test_a_new_node_has_room_for_the_clouds_own_pods(cloud, name, cpu, pods):
    requested = node_of(cloud, name).requested
    assert (requested["cpu"], requested["pods"]) == (cpu, pods)


@pytest.mark.parametrize(
    ("cloud", "name", "cpu"), [("ec2", "m5.large", "110m"), ("gcp", "e2-standard-8", "210m")]
)
def test_the_inputs_daemon_sets_take_their_place_but_for_gkes_static_proxy(cloud, name, cpu):
    assert node_of(cloud, name, daemon_set("logs", "10m")).requested["cpu"] == cpu


def test_a_class_sets_pods_and_disk():
    azure = node_of("azure", "Standard_D4s_v5", maxPods=30, osDiskSizeGB=256).allocatable
    assert (azure["pods"], amounts(azure)["ephemeral-storage"]) == ("30", 256 * 10**9)
    gcp = node_of(
        "gcp", "e2-standard-8", kubeletConfiguration={"maxPods": 32}, disks=[{"boot": True, "sizeGiB": 200}]
    )
    assert (gcp.allocatable["pods"], gcp.allocatable["ephemeral-storage"]) == ("32", "104Gi")


def test_a_bad_class_names_its_field():
    with pytest.raises(nodesmith.InputError) as raised:
        node_of("azure", "Standard_D4s_v5", maxPods=5)
    assert (raised.value.object, raised.value.field) == ("AKSNodeClass default", "spec.maxPods")


@pytest.mark.parametrize(
    ("cloud", "name", "limit"),
    [("ec2", "m5.large", 26), ("azure", "Standard_D4s_v5", 8), ("gcp", "c4d-standard-4", 7)],
)
def test_a_node_attaches_only_so_many_disks(cloud, name, limit):
    driver = {"ec2": "ebs.csi.aws.com", "azure": "disk.csi.azure.com", "gcp": "pd.csi.storage.gke.io"}[cloud]
    storage = manifest(
        "storage.k8s.io/v1",
        "StorageClass",
        "disks",
        provisioner=driver,
        volumeBindingMode="WaitForFirstConsumer",
    )

    def nodes_for(replicas):
        workload = deployment("db", replicas, "1m") | {"kind": "StatefulSet"}
        workload["spec"]["volumeClaimTemplates"] = [
            {"metadata": {"name": "d"}, "spec": {"storageClassName": "disks"}}
        ]
        pool = cloud_pool(cloud, one_of(INSTANCE_TYPE, name))
        return len(solve(nodesmith.load(pool, storage, workload)).new_nodes)

    assert (nodes_for(limit), nodes_for(limit + 1)) == (1, 2)


@pytest.mark.parametrize(("cloud", "fraction"), [("ec2", "g6f.large"), ("azure", "Standard_NV6ads_A10_v5")])
def test_a_fraction_of_a_gpu_is_bought_only_by_name(cloud, fraction):
    def wanting(**spec):
        workload = deployment("model", cpu="100m", **spec)
        workload["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": 1}
        return only_node(cloud_pool(cloud), workload)

    whole, named = wanting(), wanting(nodeSelector={INSTANCE_TYPE: fraction})
    assert named.instance_type == fraction != whole.instance_type
    assert named.price < whole.price


def test_a_compute_class_tries_its_priorities_in_order():
    classes = compute_class(
        "c", {"machineFamily": "c3", "spot": True, "minCores": 8}, {"machineFamily": "n2"}
    )
    node = only_node(classes, deployment("web", nodeSelector={COMPUTE_CLASS: "c"}))
    assert (node.instance_type, node.capacity_type) == ("c3-highcpu-8", "spot")
    spec = {COMPUTE_CLASS: "c", CAPACITY_TYPE: "on-demand"}
    assert only_node(classes, deployment("web", nodeSelector=spec)).instance_type.startswith("n2-")


@pytest.mark.parametrize(("fallback", "families"), [("DoNotScaleUp", []), ("ScaleUpAnyway", ["e2"])])
def test_a_compute_class_falls_back_only_if_it_says_so(fallback, families):
    classes = compute_class("c", {"machineType": "n2-standard-2"}, whenUnsatisfiable=fallback)
    plan = solve(nodesmith.load(classes, deployment("web", cpu="6", nodeSelector={COMPUTE_CLASS: "c"})))
    assert [node.labels["cloud.google.com/machine-family"] for node in plan.new_nodes] == families


@pytest.mark.parametrize(
    ("region", "start"),
    [("eu-west-1", "c"), ("westeurope", "Standard_"), ("West Europe", "Standard_"), ("us-central1", "")],
)
def test_a_region_chooses_the_cloud_and_its_prices(region, start):
    plan = solve(nodesmith.load(deployment("web", 3), region=region))
    name = region.lower().replace(" ", "")
    assert all(node.zone.startswith(name) and node.instance_type.startswith(start) for node in plan.new_nodes)
    [note] = plan.prices.notes
    assert f"in {name} on 20" in note
    assert plan.to_dict()["prices"]["notes"] == [note]


def test_a_zone_tells_the_region():
    pool = cloud_pool("ec2", one_of(INSTANCE_TYPE, "m5.4xlarge"), one_of(ZONE, "eu-west-1b"))
    assert only_node(pool, deployment("web")).price == 0.856


@pytest.mark.parametrize(
    ("region", "cause"), [("eu-west-11", "did you mean eu-west-1"), ("eu-west-1a", "is a zone, not a region")]
)
def test_a_region_that_is_none_is_refused(region, cause):
    done = call("plan", "-f", EXAMPLE, "--region", region)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_discount_lowers_the_prices_of_its_capacity_type():
    def price(capacity_type, discount):
        pool = cloud_pool("ec2", one_of(INSTANCE_TYPE, "m5.large"), capacity_type=capacity_type)
        return only_node(pool, deployment("web"), discount=discount).price

    assert price("on-demand", 25) == 0.072
    assert price("spot", 25) == price("spot", None)
    assert price("spot", {"spot": 50}) == pytest.approx(price("spot", None) / 2)
    with pytest.raises(ValueError, match="percentage"):
        price("spot", 100)


@pytest.fixture
def refreshed(tmp_path, monkeypatch):
    file = tmp_path / "aws" / "eu-west-1.json"
    file.parent.mkdir()
    fields = {
        "formatVersion": 1,
        "cloud": "aws",
        "region": "eu-west-1",
        "source": "a mirror",
        "date": "2031-02-03",
    }
    file.write_text(json.dumps(fields | {"prices": {"m5.large": {"onDemand": 0.5}}}))
    monkeypatch.setenv("NODESMITH_PRICE_FOLDER", str(tmp_path))
    return file


def in_ireland(name):
    return nodesmith.load(
        cloud_pool("ec2", one_of(INSTANCE_TYPE, name)), deployment("web"), region="eu-west-1"
    )


@pytest.mark.usefixtures("refreshed")
def test_refreshed_prices_replace_the_built_in_ones_and_the_rest_are_estimates():
    listed, other = solve(in_ireland("m5.large")), solve(in_ireland("m5.4xlarge"))
    assert (listed.hourly_cost, listed.prices.estimated_cost) == (0.5, 0)
    assert "on 2031-02-03, from a mirror" in listed.prices.notes[0]
    assert (other.hourly_cost, other.prices.estimated_cost) == (0.856, 0.856)


def test_a_stored_problem_keeps_its_prices_through_an_edit(refreshed):
    stored = pickle.dumps(in_ireland("m5.large"))
    refreshed.unlink()
    assert solve(pickle.loads(stored).with_replicas("web", 2)).hourly_cost == 1


def test_a_damaged_price_file_is_named(refreshed):
    refreshed.write_text(refreshed.read_text()[:-9])
    with pytest.raises(nodesmith.InputError, match=r"eu-west-1\.json"):
        in_ireland("m5.large")


@pytest.mark.parametrize("provider", ["ec2", "eks-auto-mode", "azure", "gcp", "gke"])
def test_an_export_plans_as_its_catalog_does(provider, tmp_path):
    region = {"azure": "westeurope", "gcp": "us-central1", "gke": "us-central1"}.get(provider, "eu-west-1")
    name = {"westeurope": "Standard_D4s_v5", "us-central1": "n2-standard-4"}.get(region, "m5.xlarge")
    export = tmp_path / "types.json"
    export.write_text(run("catalog", name, "--provider", provider, "--region", region, "-o", "json").stdout)
    pools = {"ec2": "ec2", "eks-auto-mode": "auto", "azure": "azure", "gcp": "gcp"}
    if provider in pools:
        objects = [cloud_pool(pools[provider], one_of(INSTANCE_TYPE, name)), deployment("web", 7)]
    else:
        objects = [compute_class("default", {"machineType": name}), deployment("web", 7)]
    own = solve(nodesmith.load(*objects, region=region))
    exported = solve(nodesmith.load(deployment("web", 7), instance_types=export))
    assert (own.hourly_cost, own.prices) == (exported.hourly_cost, exported.prices)
    assert [node.requested for node in own.new_nodes] == [node.requested for node in exported.new_nodes]
