"""`nodesmith.consolidate` and its command, on clusters whose numbers a reader can check."""

import copy
import datetime
import json
import math
import random
from collections import Counter

import pytest

import nodesmith
from support import (
    CAPACITY_TYPE,
    HOSTNAME,
    ZONE,
    deployment,
    instance_type,
    load,
    manifest,
    node,
    node_pool,
    run,
    single_spaced,
    spread,
    template,
)

CATALOG = [instance_type(f"x{cpu}", cpu, 0.05 * cpu + 0.01, 0.02 * cpu) for cpu in (2, 4, 8, 16)]


def pool(**disruption):
    written = node_pool("default")
    written["spec"]["disruption"] = disruption
    return written


def on_demand_pool(**disruption):
    written = pool(**disruption)
    written["spec"]["template"]["spec"]["requirements"] = [
        {"key": CAPACITY_TYPE, "operator": "In", "values": ["on-demand"]}
    ]
    return written


def managed(name, cpu, zone="a", capacity_type="on-demand"):
    labels = {
        "karpenter.sh/nodepool": "default",
        "karpenter.sh/initialized": "true",
        "node.kubernetes.io/instance-type": f"x{cpu}",
        ZONE: zone,
        CAPACITY_TYPE: capacity_type,
    }
    return node(name, f"{cpu * 1000 - 100}m", **labels)


def running(app, number, on, cpu="1", **spec):
    written = manifest("v1", "Pod", f"{app}-{number}", spec=template(app, cpu, nodeName=on, **spec)["spec"])
    written["metadata"]["labels"] = {"app": app}
    written["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet", "name": app, "controller": True}]
    return written


def pod_budget(app, **spec):
    return manifest(
        "policy/v1", "PodDisruptionBudget", app, spec={"selector": {"matchLabels": {"app": app}}, **spec}
    )


def consolidate(objects, keep_apart=False, **options):
    problem = load(objects, catalog=CATALOG)
    result = nodesmith.consolidate(problem, keep_apart=keep_apart, **options)
    assert nodesmith.verify(problem, result) == []
    return result


def thin_nodes(count, cpu=8):
    return [each for n in range(count) for each in (managed(f"n{n}", cpu), running("web", n, f"n{n}"))]


def sprawl(seed, nodes=30):
    """Half-full nodes in three zones, whose pods are spread, kept apart or neither."""
    rng = random.Random(seed)
    objects = [managed(f"n{n}", 16, "abc"[n % 3]) for n in range(nodes)]
    for app in (f"app{n}" for n in range(nodes // 2)):
        apart = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}}
        rules = rng.choice(
            [
                {},
                {"topologySpreadConstraints": [spread(app, ZONE)]},
                {
                    "affinity": {
                        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}
                    }
                },
            ]
        )
        cpu, first = rng.choice(["250m", "500m", "1"]), rng.randrange(nodes)
        objects += [
            running(app, n, f"n{(first + n) % nodes}", cpu, **rules) for n in range(rng.randint(2, 8))
        ]
        objects.append(pod_budget(app, maxUnavailable=1))
    return objects


def test_three_thin_nodes_become_one_smaller_node():
    result = consolidate([on_demand_pool(), *thin_nodes(3)])
    assert (result.hourly_cost_before, result.hourly_cost_after) == (1.23, 0.21)
    assert (result.removed_nodes, result.evictions, result.kept) == (["n0", "n1", "n2"], 3, [])
    assert [(len(step.launch), len(step.remove)) for step in result.steps] == [(1, 1), (0, 1), (0, 1)]
    assert repr(result) == "<Consolidation: 1.23/h to 0.21/h, 3 nodes removed, 1 launched, 3 evictions>"


def test_a_small_saving_is_named_with_its_size():
    result = consolidate([on_demand_pool(), *thin_nodes(1, cpu=4)], min_saving=50)
    assert result.kept == [
        nodesmith.KeptNode("n0", "replacing it would save only 0.1 an hour, or 48%; the minimum is 50%")
    ]


@pytest.mark.parametrize(("most", "cost"), [(0, 1.23), (1, 0.82), (2, 0.41), (3, 0.21)])
def test_each_allowed_eviction_buys_the_most_that_it_can(most, cost):
    result = consolidate([on_demand_pool(), *thin_nodes(3)], max_evictions=most)
    assert (result.evictions, result.hourly_cost_after) == (most, cost)


def test_a_balanced_pool_weighs_the_saving_against_the_pods():
    crowd = [managed("busy", 4), *(running("many", n, "busy", "50m") for n in range(30))]
    full = [managed("full", 16), running("big", 0, "full", "15900m")]
    assert consolidate([on_demand_pool(), *crowd, *full]).removed_nodes == ["busy"]
    result = consolidate([on_demand_pool(consolidationPolicy="Balanced"), *crowd, *full])
    assert result.removed_nodes == []
    assert "is Balanced, and the move would save 9.8% of its cost" in result.kept[0].reason


def test_spot_replaces_spot_only_with_the_feature_gate_and_for_one_node_only_with_many_types():
    one = [pool(), managed("n0", 16, capacity_type="spot"), running("web", 0, "n0")]
    two = [*one, managed("n1", 16, capacity_type="spot"), running("web", 1, "n1")]
    assert "SpotToSpotConsolidation" in consolidate(one).kept[0].reason
    assert "15 cheaper types would do, and 3 would" in consolidate(one, spot_to_spot=True).kept[0].reason
    assert consolidate(two).hourly_cost_after == 0.32
    assert consolidate(two, spot_to_spot=True).hourly_cost_after == 0.08


@pytest.mark.parametrize(("hour", "removed"), [(8, ["n0"]), (9, []), (16, []), (17, ["n0"])])
def test_a_budget_holds_during_its_schedule(hour, removed):
    budgets = [{"nodes": "0", "schedule": "0 9 * * mon-fri", "duration": "8h"}]
    result = consolidate(
        [on_demand_pool(budgets=budgets), *thin_nodes(1)], now=datetime.datetime(2026, 1, 5, hour)
    )
    assert result.removed_nodes == removed


@pytest.mark.parametrize(("hour", "removed"), [(1, []), (2, ["n0"])])
def test_do_not_disrupt_with_a_duration_runs_out(hour, removed):
    host, pod = thin_nodes(1)
    pod["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "2h"}
    pod["status"] = {"startTime": "2026-01-05T00:00:00Z"}
    assert (
        consolidate([on_demand_pool(), host, pod], now=datetime.datetime(2026, 1, 5, hour)).removed_nodes
        == removed
    )


def test_a_budget_that_cannot_be_read_is_named_and_keeps_every_node():
    with pytest.warns(nodesmith.InputWarning, match=r"NodePool default: spec.disruption.budgets\[0\].nodes"):
        result = consolidate([on_demand_pool(budgets=[{"nodes": "ten"}]), *thin_nodes(1)])
    assert "cannot be read" in result.kept[0].reason


def test_pending_pods_keep_their_capacity_and_are_in_the_written_state(tmp_path):
    result = consolidate([on_demand_pool(), *thin_nodes(2), deployment("api", replicas=4)])
    assert (result.hourly_cost_after, result.evictions) == (0.41, 1)
    result.write_state(tmp_path / "state.json")
    after = load(tmp_path / "state.json", catalog=CATALOG)
    assert (after.pending_pod_count, after.node_count) == (0, 1)


def test_the_written_state_has_no_secret_and_no_node_claim_of_a_removed_node(tmp_path):
    host, pod = thin_nodes(1)
    host["spec"] = {"providerID": "kwok://n0"}
    node_claim = manifest("karpenter.sh/v1", "NodeClaim", "claim", status={"providerID": "kwok://n0"})
    secret = manifest("v1", "Secret", "key", stringData={"password": "x"})
    consolidate([on_demand_pool(), node_claim, secret, host, pod]).write_state(tmp_path / "state.json")
    items = json.loads((tmp_path / "state.json").read_text())["items"]
    assert [(item["kind"], item["spec"].get("nodeName")) for item in items] == [
        ("NodePool", None),
        ("Pod", "default-1"),
        ("Node", None),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_consolidating_the_written_state_changes_nothing(seed, tmp_path):
    first = consolidate([on_demand_pool(), *sprawl(seed)], keep_apart=seed % 2)
    first.write_state(tmp_path / "state.json")
    again = consolidate(tmp_path / "state.json", keep_apart=seed % 2)
    assert first.hourly_cost_after < first.hourly_cost_before / 3
    assert (again.steps, again.hourly_cost_after) == ([], first.hourly_cost_after)


@pytest.mark.parametrize("seed", range(4))
def test_each_step_keeps_to_the_budget_and_leaves_every_pod_a_valid_place(seed):
    objects = [on_demand_pool(budgets=[{"nodes": "10%"}]), *sprawl(seed)]
    result = consolidate(objects)
    new_nodes = {each.name: each for each in result.new_nodes}
    places = {pod: each.name for each in (*result.new_nodes, *result.existing_nodes) for pod in each.pods}
    nodes = {each["metadata"]["name"]: each for each in objects if each["kind"] == "Node"}
    pods = copy.deepcopy([each for each in objects if each["kind"] == "Pod"])
    assert len(result.steps) > 5
    for step in result.steps:
        assert len(step.remove) <= math.ceil(len(nodes) / 10)
        for name in step.launch:
            nodes[name] = managed(name, int(new_nodes[name].instance_type[1:]), new_nodes[name].zone)
        for name in step.remove:
            del nodes[name]
        for pod in (each for each in pods if each["spec"]["nodeName"] in step.remove):
            pod["spec"]["nodeName"] = places[f"default/{pod['metadata']['name']}"]
        assert_valid(nodes, pods)
    assert set(nodes) == {each.name for each in (*result.kept, *result.new_nodes)}


def assert_valid(nodes, pods):
    used, on_node, in_zone = Counter(), Counter(), Counter()
    for pod in pods:
        spec, app = pod["spec"], pod["metadata"]["labels"]["app"]
        cpu = spec["containers"][0]["resources"]["requests"]["cpu"]
        used[spec["nodeName"]] += int(cpu[:-1]) if cpu.endswith("m") else 1000 * int(cpu)
        on_node[app, spec["nodeName"]] += "affinity" in spec
        in_zone[app, nodes[spec["nodeName"]]["metadata"]["labels"][ZONE]] += (
            "topologySpreadConstraints" in spec
        )
    assert all(cpu <= int(nodes[name]["status"]["allocatable"]["cpu"][:-1]) for name, cpu in used.items())
    assert max(on_node.values()) <= 1
    for app in {app for app, _ in in_zone}:
        counts = [in_zone[app, zone] for zone in "abc"]
        assert max(counts) - min(counts) <= 1


@pytest.mark.parametrize("options", [{"min_saving": 101}, {"min_saving": math.nan}, {"max_evictions": -1}])
def test_an_option_out_of_range_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        consolidate([pool()], **options)


def test_the_command_prints_the_bill_the_steps_and_why_nodes_stay(tmp_path):
    (tmp_path / "types.json").write_text(json.dumps(CATALOG))
    objects = [
        on_demand_pool(),
        *thin_nodes(2),
        managed("db", 2),
        running("db", 0, "db", "1900m"),
        pod_budget("db", minAvailable=1),
    ]
    flags = ["-f", "-", "--instance-types", tmp_path / "types.json", "--write-state", tmp_path / "state.json"]
    done = run("consolidate", *flags, "--no-keep-apart", stdin="\n".join(map(json.dumps, objects)))
    text = " ".join(single_spaced(done.stdout))
    assert done.returncode == 0
    assert "Now $0.930 an hour, $678.90 a month, for 3 managed nodes" in text
    assert "Saving $0.610 an hour, $445.30 a month (65.6%)" in text
    assert "1 launch default-1; remove n" in text
    assert "PodDisruptionBudget default/db allows no eviction of pod default/db-0" in text
    again = run("consolidate", "-f", tmp_path / "state.json", "--instance-types", tmp_path / "types.json")
    assert "none is worth making" in again.stdout


@pytest.mark.parametrize(
    ("flag", "value", "hint"),
    [
        ("--feature-gates", "SpotToSpotConsolidaton=true", "SpotToSpotConsolidation"),
        ("--now", "noon", "a time such as"),
    ],
)
def test_a_bad_flag_says_what_it_takes(flag, value, hint):
    done = run("consolidate", "-f", "-", flag, value)
    assert (done.returncode, hint in done.stderr) == (2, True)
