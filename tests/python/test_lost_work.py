"""Pods that a simulation could give no node, and savings that come only from leaving them out.

Each pod of 1 CPU takes a `small` node, of 2 CPUs, at 0.1 an hour.
"""

import json
import pickle
import shutil
from pathlib import Path

import pandas
import pytest

import nodesmith
from nodesmith import Arrival, Scale, Shortage, Trace
from support import deployment, instance_type, load, node_pool, single_spaced

SMALL = [instance_type("small", 2, 0.1)]
TRACE = "time,end,pod,cpu,memory,gpu\n0,2h,trainer,1,2Gi,1\n0,2h,report,1,2Gi,\n"
# Both are of ten_jobs(), and have no served share: with a limit of 2, and with the limits 400, 10 and 2.
STORED_SIMULATION = Path(__file__).with_name("simulation-v1.pickle")
STORED_SWEEP = Path(__file__).with_name("sweep-v1.jsonl")


def limited_pool(cpu):
    pool = node_pool()
    pool["spec"]["limits"] = {"cpu": cpu}
    return pool


def simulate(*events, pool=None, objects=(), catalog=SMALL, **options):
    problem = load(pool or node_pool(), *objects, catalog=catalog)
    return nodesmith.simulate(problem, Trace(events, duration="3h"), **{"compare": False} | options)


def jobs(count, end, start=0):
    return [Arrival(start, f"job-{at}", {"cpu": 1}, end=end) for at in range(count)]


def ten_jobs(limit, **options):
    return simulate(*jobs(10, "1h"), pool=limited_pool(limit), **options)


def test_a_pod_that_departs_without_a_node_is_named_and_sets_the_exit_status(cluster):
    files = cluster(node_pool(), catalog=SMALL)
    done = files.run("simulate", "--trace", "-", "-o", "json", stdin=TRACE)
    document = json.loads(done.stdout)
    assert done.returncode == 3
    for side in document, document["baseline"]:
        [pod] = side["unschedulable"]
        assert (pod["pod"], pod["departed"]) == ("default/trainer", 7200)
        assert "nvidia.com/gpu" in pod["reason"]
        # A CPU weighs 0.9, a GiB 0.1 and a GPU 9.
        assert side["servedShare"] == pytest.approx(1.1 / (1.1 + 10.1))
    assert document["sameWork"]

    table = single_spaced(files.run("simulate", "--trace", "-", stdin=TRACE).stdout)
    assert table[1] == "Left out 1 pod could be given no node, and 9.8% of the work was served"
    assert {"Unschedulable pods 1 1", "Work served 9.8% 9.8%", "default/trainer"} <= set(table)


def test_the_frame_tells_those_that_departed_from_those_that_still_wait():
    result = simulate(Arrival(0, "gone", {"cpu": 9}, end="1h"), Arrival(0, "waits", {"cpu": 9}))
    frame = result.to_frame("unschedulable").set_index("pod")
    assert frame.departed.fillna(-1).to_dict() == {"default/gone": 3600, "default/waits": -1}
    assert result.to_frame("summary").loc[0, ["unschedulable", "served_share"]].tolist() == [2, 0]


def test_replicas_that_are_scaled_away_without_a_node_count():
    events = [Scale("1h", "web", 3), Scale("2h", "web", 1)]
    result = simulate(*events, pool=limited_pool(2), objects=[deployment("web")])
    assert ["limit" in pod.reason for pod in result.unschedulable] == [True, True]
    assert result.served_share == pytest.approx(3 / 5, abs=0.001)


@pytest.mark.parametrize("policy", ["nodesmith", "karpenter"])
def test_pods_that_are_deleted_while_their_nodes_boot_do_not_count(policy):
    result = simulate(*jobs(30, "4m"), boot_time="5m", policy=policy)
    assert (result.pods_started, result.unschedulable, result.served_share) == (0, [], 1)


def test_nor_do_they_if_they_first_waited_out_a_shortage():
    result = simulate(Shortage(0, end="30m"), *jobs(30, "40m"), boot_time="12m")
    assert (result.pods_started, result.nodes_launched, result.unschedulable) == (0, 30, [])
    assert 0.1 < result.served_share <= 0.25


def test_every_pod_that_departs_in_a_shortage_counts_whenever_the_launch_is_tried_again():
    pods = [Arrival(0, f"job-{end}", {"cpu": 1}, end=end) for end in range(600, 1200, 20)]
    result = simulate(Shortage(0), *pods)
    assert (len(result.unschedulable), result.served_share) == (30, 0)


def test_a_pod_that_rules_out_every_pool_counts():
    term = {"matchExpressions": [{"key": "karpenter.sh/nodepool", "operator": "DoesNotExist"}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    result = simulate(objects=[deployment("system", affinity={"nodeAffinity": required})])
    assert [pod.name for pod in result.unschedulable] == ["default/system-0"]


def test_a_pod_that_gets_a_node_late_loses_the_time_until_then(show):
    # The one node serves the first for its 120 minutes, and the second for the last 60 of its 175.
    pods = [Arrival(0, "first", {"cpu": 1}, end="2h"), Arrival("5m", "second", {"cpu": 1})]
    result = simulate(*pods, pool=limited_pool(2))
    assert result.unschedulable == []
    assert result.served_share == pytest.approx(180 / 295, abs=0.005)
    assert "Pods waited while no node could be had" in show(result.to_html()).text(".alert")


@pytest.fixture(scope="module")
def unequal():
    """The limit allows two nodes of 4 CPUs. First fit needs three, and the best packing two."""
    sizes = ["1900m", "1500m", "1200m", "1200m", "1000m", "800m"]
    pods = [Arrival(0, f"job-{at}", {"cpu": cpu}, end="2h") for at, cpu in enumerate(sizes)]
    return simulate(*pods, pool=limited_pool(8), catalog=[instance_type("medium", 4, 0.2)], compare=True)


def test_there_is_no_saving_between_policies_that_ran_different_work(unequal, capsys):
    from nodesmith._render.terminal.simulation import print_simulation

    assert (len(unequal.unschedulable), len(unequal.baseline.unschedulable)) == (0, 1)
    assert (unequal.saving_percent, unequal.to_dict()["sameWork"]) == (None, False)
    assert "did not run the same work" in unequal._repr_html_()
    print_simulation(unequal)
    table = " ".join(capsys.readouterr().out.split())
    assert "Saving None is given. The two policies did not run the same work" in table
    assert "could be given no node under the Karpenter-like policy 1 pod" in table


def test_nor_is_there_one_in_the_report(unequal, show):
    report = show(unequal.to_html())
    assert report.text("h1") == "The costs of the two policies cannot be compared"
    assert "nodesmith served 100% with 0 pods unschedulable" in report.text(".alert")
    assert "Saving" not in report.text("header")
    assert "default/job-" in report.text("#unschedulable")
    report.assert_fits_every_width()


def test_a_saving_on_part_of_the_work_says_so(show):
    catalog = [instance_type("small", 2, 0.1), instance_type("large", 8, 0.9)]
    pods = [*jobs(4, "1h"), Arrival(0, "huge", {"cpu": 64}, end="1h")]
    report = show(simulate(*pods, catalog=catalog, compare=True).to_html())
    assert report.text("h1").startswith("nodesmith saves")
    assert report.text("h1").endswith("on the part of the work that ran")
    assert "1 pod could be given no node" in report.text(".alert")


def test_a_sweep_does_not_call_best_a_variant_that_ran_one_job_in_ten(show):
    frame = nodesmith.sweep(lambda limit: ten_jobs(limit), {"limit": [400, 10, 2]})
    assert frame.unschedulable.tolist() == [0, 5, 9]
    assert frame.served_share.tolist() == pytest.approx([1, 0.5, 0.1], abs=0.001)

    report = show(nodesmith.sweep_report(frame))
    assert report.text("h1").startswith("The best variant costs")
    assert "it is limit=400" in report.text(".summary")
    name, _, from_baseline, *_ = report.rows("Variants")[-1]
    assert name.splitlines() == ["limit=2", "9 unschedulable, 10% of the work served"]
    assert from_baseline == "\N{EN DASH}"
    assert "limit=2" not in report.text(".bars")


def variants(**figures):
    """Each is an hourly cost, a count of unschedulable pods and a served share."""
    rows = [(name, 0, *values) for name, values in figures.items()]
    return pandas.DataFrame(rows, columns=["pool", "seed", "hourly_cost", "unschedulable", "served_share"])


@pytest.mark.parametrize(
    ("frame", "headline", "best"),
    [
        (variants(a=(4, 0, 1), late=(1, 0, 0.6), b=(3, 0, 0.995)), "saves $730 a month (25.0%)", "b"),
        (variants(short=(4, 1, 0.9), whole=(3, 0, 1)), "costs $2,190 a month", "whole"),
        (variants(a=(4, 1, 0.01), less=(1, 1, 0.005)), "costs $2,920 a month", "a"),
    ],
    ids=["pods ran late", "the baseline ran less", "most of the work runs in neither"],
)
def test_a_sweep_compares_only_the_variants_that_ran_the_most(show, frame, headline, best):
    report = show(nodesmith.sweep_report(frame))
    assert report.text("h1") == f"The best variant {headline}"
    assert f"it is pool={best}." in report.text(".summary")


def test_a_sweep_has_no_best_if_each_variant_ran_less_than_another(show):
    report = show(nodesmith.sweep_report(variants(late=(1, 0, 0.5), short=(2, 1, 0.9), both=(0.5, 2, 0.4))))
    assert report.text("h1") == "No variant can be called the best"
    assert "best" not in report.text("#variants")


def test_a_simulation_that_was_pickled_without_the_served_share_opens(show):
    result = pickle.loads(STORED_SIMULATION.read_bytes())
    assert (result.pods_started, result.unschedulable, result.served_share) == (1, [], None)
    assert result.to_frame("summary").served_share.isna().all()
    assert "servedShare" not in result.to_dict()
    assert "may not have run the same work" in show(result.to_html()).text(".alert")


def test_a_checkpoint_without_the_served_share_resumes_and_gives_no_false_saving(show, tmp_path):
    checkpoint = shutil.copy(STORED_SWEEP, tmp_path)
    frame = nodesmith.sweep(
        lambda limit: ten_jobs(limit),
        {"limit": [400, 10, 2, 4]},
        checkpoint=checkpoint,
        trust_checkpoint=True,
    )
    assert frame.pods_started.tolist() == [10, 5, 1, 2]
    assert frame.served_share.isna().tolist() == [True, True, True, False]

    report = show(nodesmith.sweep_report(frame))
    assert report.text("h1").startswith("The best variant costs")
    assert "it is limit=400" in report.text(".summary")
    assert "pods waited long, and may not have run" in report.rows("Variants")[-1][0]
