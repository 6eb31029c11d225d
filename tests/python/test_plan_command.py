import json

import pytest
import yaml

import nodesmith
from support import (
    EXAMPLE,
    ZONE,
    capacity_buffer,
    deployment,
    instance_type,
    manifest,
    node_pool,
    one_of,
    run,
    without_stats,
)


def types_of(document):
    return sorted(node["instanceType"] for node in document["newNodes"])


def test_the_document_has_the_keys_that_scripts_depend_on(cluster):
    document = cluster(node_pool(), deployment("web")).document()

    assert document["formatVersion"] == 1
    assert document.keys() >= {"hourlyCost", "lowerBound", "newNodes", "existingNodes", "unschedulable"}
    assert document["stats"].keys() >= {"loadSeconds", "solveSeconds"}
    [node] = document["newNodes"]
    assert node.keys() >= {
        "name",
        "nodePool",
        "instanceType",
        "price",
        "instanceTypeOptions",
        "minValuesRelaxed",
    }
    assert node["pods"] == ["default/web-0"]
    assert "kubernetes.io/hostname" not in node["labels"]


def test_yaml_holds_the_same_values_as_json(cluster):
    catalog = [instance_type("no", 2, 0.00001, zones=["1e3"])]
    shop = cluster(node_pool("null"), deployment("web"), deployment("huge", cpu="9"), catalog=catalog)
    flags = ["--with-order", "--compare"]

    as_yaml = yaml.safe_load(shop.run("plan", "-o", "yaml", *flags).stdout)

    assert without_stats(as_yaml) == without_stats(shop.document(*flags, with_order=True))


@pytest.mark.parametrize("output", ["table", "json", "yaml"])
@pytest.mark.parametrize(
    ("objects", "status"),
    [([deployment("web")], 0), ([deployment("huge", cpu="99")], 3), (capacity_buffer("vast", 1, "99"), 0)],
    ids=["placed", "unschedulable", "only-a-buffer-is-left"],
)
def test_only_an_unschedulable_pod_gives_status_3(cluster, objects, status, output):
    done = cluster(node_pool(), *objects).run("plan", "-o", output)
    assert done.returncode == status
    assert done.stdout


def test_bad_input_gives_status_2_and_no_plan(cluster):
    shop = cluster(deployment("good"), deployment("web", cpu="lots"))
    done = shop.run("plan", "-o", "json")

    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {shop.manifests}:1: Deployment ")
    assert "resources.requests.cpu" in done.stderr


def test_notes_and_skipped_kinds_go_to_standard_error(cluster):
    done = cluster(deployment("web"), manifest("v1", "ConfigMap", "settings")).run("plan", "-o", "json")

    assert types_of(json.loads(done.stdout)) == ["small"]
    assert "NodePool" in done.stderr
    assert "note: skipped 1 object by kind: 1 ConfigMap\n" in done.stderr


def test_standard_input_a_folder_and_a_list_of_files_give_one_plan():
    files = sorted(EXAMPLE.glob("*.yaml"))
    text = "---\n".join(file.read_text() for file in files)
    runs = [
        run("plan", "-f", EXAMPLE, "-o", "json"),
        run("plan", "-f", "-", "-o", "json", stdin=text),
        run("plan", "-f", *files, "-o", "json"),
        run("plan", "-f", files[0], "-f", files[1], "-o", "json"),
    ]
    first, *others = (without_stats(json.loads(done.stdout)) for done in runs)
    assert first["newNodes"]
    assert others == [first] * 3


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
def test_compare_gives_both_costs_and_the_saving(cluster, strategy):
    # A pod fills a small node, and first fit grows one node for all four.
    shop = cluster(node_pool(), deployment("web", 4, "1500m"))

    document = shop.document("--compare", "--strategy", strategy, strategy=strategy)

    assert document["hourlyCost"] == {"cheapest": 0.4, "first-fit": 0.6}[strategy]
    assert document["comparison"] == {
        "cheapest": {"hourlyCost": 0.4, "nodeCost": 0, "newNodes": 4, "unschedulable": 0},
        "firstFit": {"hourlyCost": 0.6, "nodeCost": 0, "newNodes": 1, "unschedulable": 0},
        "hourlySaving": 0.2,
        "savingPercent": pytest.approx(100 / 3),
    }


def test_a_node_cost_favours_fewer_nodes_and_stays_out_of_the_price(cluster):
    document = cluster(node_pool(), deployment("web", 4, "1500m")).document(
        "--node-cost", "0.1", node_cost=0.1
    )
    assert (types_of(document), document["hourlyCost"], document["nodeCost"]) == (["large"], 0.6, 0.1)


@pytest.mark.parametrize("spelling", ["25", "25%"])
def test_headroom_leaves_a_share_of_the_node_free(cluster, spelling):
    document = cluster(node_pool(), deployment("web", cpu="1500m")).document(
        "--headroom", spelling, headroom=25
    )
    assert types_of(document) == ["large"]


def test_keep_apart_gives_a_workload_two_zones(cluster):
    document = cluster(node_pool(), deployment("web", 2, "100m")).document("--keep-apart", keep_apart=True)
    assert len({node["labels"][ZONE] for node in document["newNodes"]}) == 2


def test_with_order_lists_the_placed_pods(cluster):
    shop = cluster(node_pool(), deployment("web", 2), deployment("huge", cpu="99"))
    order = shop.document("--with-order", with_order=True)["placementOrder"]
    assert sorted(order) == ["default/web-0", "default/web-1"]


@pytest.mark.parametrize(("policy", "expected"), [("Respect", "large"), ("Ignore", "small")])
def test_the_preference_policy_decides_whether_a_preference_is_paid_for(cluster, policy, expected):
    preference = {
        "weight": 1,
        "preference": {"matchExpressions": [one_of("node.kubernetes.io/instance-type", "large")]},
    }
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}}
    shop = cluster(node_pool(), deployment("web", affinity=affinity))
    assert types_of(shop.document("--preference-policy", policy, preference_policy=policy)) == [expected]


@pytest.mark.parametrize(("policy", "relaxed"), [("Strict", []), ("BestEffort", [True])])
def test_the_min_values_policy_decides_whether_too_few_options_will_do(cluster, policy, relaxed):
    three_types = {"key": "node.kubernetes.io/instance-type", "operator": "Exists", "minValues": 3}
    shop = cluster(node_pool("default", three_types), deployment("web"))
    document = shop.document("--min-values-policy", policy, min_values_policy=policy)
    assert [node["minValuesRelaxed"] for node in document["newNodes"]] == relaxed


def test_a_scheduler_config_adds_default_spreads(cluster, tmp_path):
    constraint = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    config = tmp_path / "scheduler.yaml"
    config.write_text(yaml.safe_dump({"podTopologySpread": {"defaultConstraints": [constraint]}}))
    shop = cluster(node_pool(), deployment("web", 3, "100m"))

    document = json.loads(shop.run("plan", "--scheduler-config", config, "-o", "json").stdout)

    assert sorted(node["labels"][ZONE] for node in document["newNodes"]) == ["a", "b", "c"]


def test_zones_choose_where_ec2_nodes_are_bought():
    done = run("plan", "-f", "-", "--zones", "us-east-1f", "-o", "json", stdin=json.dumps(deployment("web")))
    assert [node["labels"][ZONE] for node in json.loads(done.stdout)["newNodes"]] == ["us-east-1f"]


def test_the_version_is_the_packages():
    assert run("--version").stdout == f"nodesmith {nodesmith.__version__}\n"
