"""Simulations whose bills a reader can check: each pod of 1 CPU takes a `small` node at 0.1 an hour."""

import io
import json

import pytest
import yaml

import nodesmith
from nodesmith import Arrival, InputError, InputWarning, PriceChange, Scale, Shortage, Trace
from shared_data import SHARED, needs_shared
from support import (
    CAPACITY_TYPE,
    EXAMPLE,
    ROOT,
    deployment,
    instance_type,
    load,
    node_pool,
    one_of,
    run,
    single_spaced,
)

SMALL = [instance_type("small", 2, 0.1, spot_price=0.04)]
OBJECTS = [node_pool("default", one_of(CAPACITY_TYPE, "on-demand")), deployment("web", 2, namespace="shop")]
GROWTH = "time,workload,replicas\n5h,web,4\n"


def about(value):
    """Nodes come and go a few seconds after their pods."""
    return pytest.approx(value, rel=0.02)


def timeless(document):
    return {
        key: timeless(value) if key == "baseline" else value
        for key, value in document.items()
        if key != "stats"
    }


@pytest.fixture(scope="module")
def problem():
    return load(*OBJECTS, catalog=SMALL)


def simulate(problem, *events, **options):
    return nodesmith.simulate(problem, Trace(events, duration="10h"), **options)


def test_steady_load_costs_its_nodes_for_a_day(problem):
    result = nodesmith.simulate(problem)
    assert (result.seconds, result.policy, result.baseline.policy) == (86400, "nodesmith", "karpenter")
    assert (result.total_cost, result.mean_hourly_cost) == (about(4.8), about(0.2))
    assert (result.final_hourly_cost, result.mean_nodes) == (about(0.2), about(2))
    assert (result.pods_started, result.nodes_launched, result.peak_nodes, result.evictions) == (2, 2, 2, 0)
    assert result.cpu_utilisation == about(1 / 1.9)
    assert result.saving_percent == pytest.approx(0, abs=0.1)


def test_the_time_line_and_the_workloads_both_add_up_to_the_cost(problem):
    result = simulate(problem, Scale("5h", "web", 4), sample="1h")
    assert result.timeline.seconds == tuple(range(3600, 36001, 3600))
    assert result.timeline.hourly_cost == about((0.2,) * 5 + (0.4,) * 5)
    assert sum(result.timeline.hourly_cost) == pytest.approx(result.total_cost)
    [web] = result.cost_by_workload
    assert (web.namespace, web.workload) == ("shop", "web")
    assert web.cost + result.idle_cost == pytest.approx(result.total_cost)


def test_a_pod_pays_for_its_node_from_arrival_to_departure(problem):
    pods = [Arrival("1h", "job", {"cpu": 1}, end="6h"), Arrival("8h", "copy", like="web")]
    assert simulate(problem, *pods).total_cost == about(2 + 0.5 + 0.2)


def test_pods_wait_for_the_boot_time(problem):
    assert 300 <= simulate(problem, boot_time="5m").pending_seconds.p50 < 320
    assert 600 <= simulate(problem, boot_time=("10m", "11m")).pending_seconds.max < 680


def test_pods_wait_out_a_shortage(problem):
    result = simulate(problem, Shortage(0, {"instance-type": "small"}, end="2h"))
    assert 7200 < result.pending_seconds.max < 7200 + 600
    assert simulate(problem, Shortage(0)).total_cost == 0


def test_running_nodes_are_billed_at_a_changed_price(problem):
    assert simulate(problem, PriceChange("5h", 3, {"capacity-type": "on-demand"})).total_cost == about(1 + 3)


def test_only_spot_nodes_are_interrupted(problem):
    spot = load(node_pool("default", one_of(CAPACITY_TYPE, "spot")), OBJECTS[1], catalog=SMALL)
    assert 8 <= simulate(spot, interruption_rate=1).interruptions <= 40  # Of 20 to be expected.
    assert simulate(problem, interruption_rate=1).interruptions == 0


def test_a_pod_that_fits_nowhere_is_a_result(problem):
    [pod] = simulate(problem, Arrival("1h", "huge", {"cpu": 64})).unschedulable
    assert pod.name == "default/huge"
    assert "64" in pod.reason


def test_a_request_too_large_to_count_is_not_replaced_by_another(problem):
    large = load(OBJECTS[0], deployment("big", memory="7Ei"), deployment("vast", cpu="1e30"), catalog=SMALL)
    for result in nodesmith.solve(large), nodesmith.simulate(large, duration="10m", compare=False):
        assert sorted(pod.reason.partition(",")[0] for pod in result.unschedulable) == [
            "needs 7Ei memory",
            "needs more than 9E cpu",
        ]
    with pytest.raises(InputError, match="job: memory: 7Ei is more than any node has"):
        simulate(problem, Arrival(0, "job", {"memory": "7Ei"}))


def test_frames_have_the_rows_of_both_policies(problem):
    result = simulate(problem, Arrival("1h", "huge", {"cpu": 64}), sample="1h")
    line, summary = result.to_frame(), result.to_frame("summary").set_index("policy")
    assert line.policy.tolist() == ["nodesmith"] * 10 + ["karpenter"] * 10
    assert line.hourly_cost.tolist() == [*result.timeline.hourly_cost, *result.baseline.timeline.hourly_cost]
    assert summary.total_cost.to_dict() == {
        "nodesmith": result.total_cost,
        "karpenter": result.baseline.total_cost,
    }
    assert result.to_frame("workloads").iloc[0].tolist() == [
        "nodesmith",
        "shop",
        "web",
        result.cost_by_workload[0].cost,
    ]
    assert result.to_frame("unschedulable").pod.tolist() == ["default/huge"] * 2


def test_a_notebook_shows_both_policies_and_names_as_text(problem):
    shown = simulate(problem, Arrival("1h", "job", {"example.com/<img>": 1}))._repr_html_()
    assert "2.00 in 10h" in shown
    assert "Karpenter-like</th>" in shown
    assert "example.com/&lt;img&gt;" in shown


def test_the_seed_alone_decides_and_the_baseline_is_the_other_policy():
    shop = nodesmith.load(EXAMPLE)
    trace = nodesmith.daily_load(shop, "6h")

    def document(**options):
        return timeless(nodesmith.simulate(shop, trace, **options).to_dict())

    both = document(seed=1)
    assert both == document(seed=1, threads=2) != document(seed=2)
    assert both.pop("baseline") == document(seed=1, policy="karpenter")
    assert both.pop("sameWork")
    assert both == document(seed=1, compare=False)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "0,scale,web,1,,\n9,scale,shop/wep,1,,",
            "<trace>:3: there is no workload 'shop/wep'; did you mean shop/web",
        ),
        ("0,scale,store/web,1,,", "<trace>:2: .* did you mean shop/web"),
        ("0,pod,database,,job,", "<trace>:2: .* the manifests have shop/web"),
        ("0,shortage,,,,zone=a\n0,shortage,,,,zone=d", "<trace>:3: labels: no offering has .*zone=d"),
    ],
)
def test_what_the_problem_lacks_is_named_with_its_line(problem, rows, message):
    with pytest.raises(InputError, match=message):
        nodesmith.simulate(problem, io.StringIO("time,event,workload,replicas,pod,labels\n" + rows))


def test_a_name_in_two_namespaces_needs_one():
    twins = load(*OBJECTS, deployment("web", namespace="test"))
    with pytest.raises(InputError, match="may be shop/web or test/web"):
        simulate(twins, Scale(0, "web", 1))


def test_the_notes_of_a_file_are_not_lost(problem):
    with pytest.warns(InputWarning, match="ignored the columns why"):
        nodesmith.simulate(problem, io.StringIO("time,workload,replicas,why\n0,web,1,night"))


@pytest.mark.parametrize(
    "option",
    [
        {"duration": 0},
        {"policy": "best"},
        {"seed": 2**63},
        {"boot_time": (60, 30)},
        {"interruption_rate": -1},
        {"sample": "often"},
        {"pod_placement": "any"},
        {"min_saving": 101},
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_out_of_range_is_named(problem, option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must be"):
        nodesmith.simulate(problem, **option)


def test_the_command_prints_the_document_of_the_call(cluster, tmp_path):
    files = cluster(node_pool(), deployment("web", 30, "300m"), catalog=SMALL)
    problem = nodesmith.load(files.manifests, instance_types=files.catalog)
    trace = nodesmith.daily_load(problem, "8h", seed=3, low=0.2, step="10m") + Trace([Scale("5h", "web", 4)])
    expected = nodesmith.simulate(
        problem,
        trace,
        seed=3,
        boot_time=(60, 120),
        interruption_rate=0.1,
        headroom=10,
        keep_apart=False,
        evict_jobs=True,
    )
    flags = "--trace - --duration 8h --seed 3 --daily-low 20% --daily-step 10m --boot-time 1-2m --evict-jobs"
    flags += f" --interruption-rate 0.1 --headroom 10 --no-keep-apart --write-trace {tmp_path}/all.csv"
    for syntax, read in [("json", json.loads), ("yaml", yaml.safe_load)]:
        done = files.run("simulate", *flags.split(), "-o", syntax, stdin=GROWTH)
        assert (done.returncode, timeless(read(done.stdout))) == (0, timeless(expected.to_dict()))
        assert done.stdout.startswith("{") == (syntax == "json")
    assert nodesmith.read_trace(tmp_path / "all.csv") == trace
    assert expected.to_dict()["settings"] == {
        "bootSeconds": [60, 120],
        "interruptionRate": 0.1,
        "podPlacement": "bind",
        "keepApart": False,
        "headroom": 10,
        "minSaving": 5,
        "evictionCostSeconds": 3600,
        "steering": True,
        "spotToSpot": False,
        "evictJobs": True,
        "evictOwnerlessPods": False,
    }


def test_the_table_has_the_bill_both_policies_and_the_time_line(cluster):
    done = cluster(*OBJECTS, catalog=SMALL).run("simulate", "--trace", "-", "--duration", "10h", stdin=GROWTH)
    lines = single_spaced(done.stdout)
    assert lines[0].startswith("Cost $3.00 in 10h: $0.300 an hour")
    assert {"NODESMITH KARPENTER-LIKE", "Nodes, mean / peak 3.0 / 4 3.0 / 4"} <= set(lines)
    assert {"5h 2 0.0 2.0 53% 1% 0 0.200 0.200", "10h 4 0.0 4.0 53% 1% 0 0.400 0.400"} <= set(lines)
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_unschedulable_pods_set_the_exit_status(cluster):
    done = cluster(node_pool(), deployment("huge", 3, "64")).run(
        "simulate", "--duration", "10m", "--no-compare"
    )
    assert done.returncode == 3
    assert "3 pods" in done.stdout.partition("\nPods that could be given no node\n")[2]
    assert "KARPENTER" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--trace -", "<stdin>:2: there is no workload 'web'"),
        ("--trace - -f -", "only once"),
        ("--trace absent.csv", "absent.csv: cannot be read"),
        ("--duration 1y", "such as 90m or 7d"),
        ("--boot-time 2m-1m", "the least and the most"),
        ("--daily-workloads apl", "did you mean default/api"),
    ],
)
def test_bad_input_is_an_error_and_no_result(cluster, flags, message):
    done = cluster(node_pool(), deployment("api")).run("simulate", *flags.split(), stdin=GROWTH)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@needs_shared
def test_the_start_of_the_alibaba_trace_replays_with_its_credit():
    trace = SHARED / "data" / "alibaba-gpu-2023"
    done = run("simulate", "-f", EXAMPLE.parent / "gpu", "--trace", trace, "--duration", "20d", "-o", "json")
    document = json.loads(done.stdout)
    arrived = sum(pod.time < 20 * 86400 for pod in nodesmith.read_trace(trace))
    assert document["timeline"]["pods"][-1] == arrived > 0
    assert "Alibaba Group" in done.stderr


@pytest.mark.parametrize(("like", "setting"), [(None, "evict_ownerless_pods"), ("batch", "evict_jobs")])
def test_work_that_would_be_lost_is_moved_only_if_a_setting_allows_it(like, setting):
    job = deployment("batch", 0, restartPolicy="Never") | {"apiVersion": "batch/v1", "kind": "Job"}
    job["spec"] = {"parallelism": 0, "template": job["spec"]["template"]}
    catalog = [*SMALL, instance_type("large", 8, 0.4)]
    problem = load(OBJECTS[0], job, catalog=catalog)
    # It shares a large node with a pod that departs, and a small node would then do.
    pods = [Arrival(0, "stays", {"cpu": 1}, like=like), Arrival(0, "departs", {"cpu": 6}, end="1h")]

    spared = simulate(problem, *pods)
    assert (spared.evictions, spared.final_hourly_cost) == (0, about(0.4))
    assert spared.baseline.evictions == 1
    moved = simulate(problem, *pods, **{setting: True})
    assert (moved.evictions, moved.final_hourly_cost) == (1, about(0.1))


def test_the_charts_default_placement_costs_less_than_the_baseline():
    values = yaml.safe_load((ROOT / "deploy/chart/values.yaml").read_text())
    shop = nodesmith.load(EXAMPLE)
    day = nodesmith.daily_load(shop, "1d")
    assert nodesmith.simulate(shop, day, pod_placement=values["settings"]["podPlacement"]).saving_percent > 0


def test_do_not_disrupt_counts_on_a_workloads_template():
    catalog = [*SMALL, instance_type("large", 8, 0.4)]
    free, blocked = deployment("web"), deployment("web")
    blocked["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    neighbour = Arrival(0, "departs", {"cpu": 6}, end="1h")
    results = [simulate(load(OBJECTS[0], web, catalog=catalog), neighbour) for web in (free, blocked)]
    assert [result.evictions for result in results] == [1, 0]
