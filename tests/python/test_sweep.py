"""Grids, failures, executors and checkpoints. The experiments here are quick sums."""

import concurrent.futures
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import numpy
import pandas
import pytest

import nodesmith
from nodesmith import InputError
from support import EXAMPLE, deployment, environment, load, node_pool

GRID = {"size": [1, 2, 3], "colour": ["red", "blue"]}


def price(size, colour, seed):
    if (size, colour) == (2, "blue"):
        raise LookupError("sold out")
    return {"cost": size * 0.1 + seed, "count": numpy.int64(size)}


def test_a_row_for_each_variant_and_seed_in_the_grids_order():
    frame = nodesmith.sweep(price, GRID, seeds=[7, 3])
    assert list(frame.columns) == ["size", "colour", "seed", "cost", "count", "error"]
    assert frame.attrs["parameters"] == ["size", "colour"]
    assert len(frame) == 12
    assert frame.iloc[:3, :4].to_numpy().tolist() == [
        [1, "red", 7, 7.1],
        [1, "red", 3, 3.1],
        [1, "blue", 7, 7.1],
    ]


def test_a_failed_run_is_a_row_with_its_error():
    frame = nodesmith.sweep(price, GRID)
    assert frame.error.dropna().to_dict() == {3: "LookupError: sold out"}
    assert frame.cost.isna().tolist() == frame.error.notna().tolist()


@pytest.mark.parametrize(
    ("experiment", "error"),
    [
        (lambda size: None, "must return a Simulation"),
        (lambda size: {"nodes": []}, "the figure 'nodes' must be a number or text"),
        (lambda size: {"size": size + 1}, "has the name of another column"),
        (lambda size: sys.exit(2), "SystemExit: 2"),
    ],
)
def test_a_result_that_makes_no_row_is_an_error(experiment, error):
    assert error in nodesmith.sweep(experiment, {"size": [1]}).error[0]


def test_values_may_have_labels_and_variants_may_be_listed():
    problems = {f"{count} pods": load(node_pool(), deployment("web", count)) for count in (1, 3)}
    frame = nodesmith.sweep(nodesmith.solve, {"problem": problems})
    assert frame[["problem", "hourly_cost", "new_nodes"]].to_numpy().tolist() == [
        ["1 pods", 0.1, 1],
        ["3 pods", 0.3, 3],
    ]
    frame = nodesmith.sweep(lambda a, b=10: a + b, [{"a": 1}, {"a": 2, "b": 20}])
    assert (frame.attrs["parameters"], frame.value.tolist()) == (["a", "b"], [11, 22])


def test_a_simulation_gives_its_figures_and_its_baselines():
    problem = nodesmith.load(EXAMPLE)
    frame = nodesmith.sweep(lambda seed: nodesmith.simulate(problem, duration="10m", seed=seed), seeds=[4])
    alone = nodesmith.simulate(problem, duration="10m", seed=4)
    assert frame.loc[0, ["total_cost", "pending_p99", "baseline_total_cost", "saving_percent"]].tolist() == [
        alone.total_cost,
        alone.pending_seconds.p99,
        alone.baseline.total_cost,
        alone.saving_percent,
    ]
    assert "us-east-1" in frame.attrs["prices"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"sise": [1], "colour": ["red"]}}, "cannot be called with sise"),
        ({"grid": {"size": [1], "colour": "red"}}, "must be a list"),
        ({"grid": {"size": [], "colour": ["red"]}}, "has no values"),
        ({"grid": {"size": [1, 1], "colour": ["red"]}}, "look the same"),
        ({"grid": GRID | {"seed": [1]}}, "give seeds as seeds="),
        ({"grid": GRID, "seeds": 0}, "seeds must be"),
        ({"grid": GRID, "executor": concurrent.futures.ThreadPoolExecutor}, "expected an executor"),
        ({"experiment": lambda: 1, "seeds": 2}, "no parameter 'seed'"),
    ],
)
def test_a_mistake_that_would_fail_every_run_raises_at_once(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nodesmith.sweep(**{"experiment": price} | arguments)


def test_the_bar_counts_runs_and_failures_and_shows_only_when_asked_or_watched(capsys):
    nodesmith.sweep(price, GRID)
    assert capsys.readouterr() == ("", "")
    nodesmith.sweep(price, GRID, progress=True)
    assert f"\r[{'#' * 24}] 6/6 runs, 1 failed" in capsys.readouterr().err


def processes(count=2):
    return concurrent.futures.ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def test_a_pool_of_processes_takes_a_lambda_that_holds_a_problem():
    problem = nodesmith.load(EXAMPLE)
    arguments = lambda headroom: nodesmith.solve(problem, headroom=headroom), {"headroom": [0, 20, 200]}
    with processes() as pool:
        pandas.testing.assert_frame_equal(
            nodesmith.sweep(*arguments, executor=pool), nodesmith.sweep(*arguments)
        )
        assert pool.submit(abs, -1).result() == 1


def test_the_runs_before_a_pool_broke_are_kept():
    with processes(1) as pool:
        frame = nodesmith.sweep(lambda n: os._exit(1) if n == 2 else n, {"n": range(1100)}, executor=pool)
    assert frame.value.dropna().tolist() == [0, 1]
    assert frame.error[2:].str.startswith("BrokenProcessPool").all()


def test_ctrl_c_stops_the_simulations_that_are_running():
    problem = nodesmith.load(EXAMPLE)
    trace = nodesmith.daily_load(problem, "1000d", step="6h")
    ends = []

    def endless(seed):
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            nodesmith.simulate(problem, trace, interruption_rate=1)
        except KeyboardInterrupt:
            ends.append(seed)

    with concurrent.futures.ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        nodesmith.sweep(endless, seeds=5, executor=pool)
    assert ends == [0]


def test_a_sweep_resumes_with_the_runs_that_are_missing_or_failed(tmp_path):
    calls = []

    def logged(size, colour, seed):
        calls.append((size, colour))
        return price(size, colour, seed)

    file = tmp_path / "runs.jsonl"
    nodesmith.sweep(logged, GRID | {"size": [1, 2]}, checkpoint=file)
    frame = nodesmith.sweep(logged, GRID, checkpoint=file)
    assert sorted(calls[4:]) == [(2, "blue"), (3, "blue"), (3, "red")]
    pandas.testing.assert_frame_equal(frame, nodesmith.sweep(price, GRID), check_exact=True)


def test_a_checkpoint_may_be_torn_anywhere(tmp_path):
    file = tmp_path / "runs.jsonl"
    expected = nodesmith.sweep(price, GRID, checkpoint=file)
    whole = file.read_bytes()
    for length in range(0, len(whole), 13):
        file.write_bytes(whole[:length])
        pandas.testing.assert_frame_equal(nodesmith.sweep(price, GRID, checkpoint=file), expected)
        assert sorted(file.read_bytes().splitlines()) == sorted(whole.splitlines())


def test_a_damaged_line_is_named_and_another_kind_of_file_is_left_alone(tmp_path):
    file = tmp_path / "runs.jsonl"
    nodesmith.sweep(price, GRID, checkpoint=file)
    file.write_bytes(file.read_bytes().replace(b'"figures"', b"", 1))
    with pytest.raises(InputError, match=r"runs\.jsonl:3: is damaged"):
        nodesmith.sweep(price, GRID, checkpoint=file)
    file.write_text("my notes")
    with pytest.raises(InputError, match="is not a checkpoint"):
        nodesmith.sweep(price, GRID, checkpoint=file)
    assert file.read_text() == "my notes"


def holding(value):
    return lambda: bool(value) + 0


def calling(function):
    return lambda: function()


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [lambda: 1, lambda: 2][n - 1],
        lambda n: holding({"headroom": [n]}),
        lambda n: calling(holding(n)),
        lambda n: holding(load(node_pool(), deployment("web", cpu=n))),
        lambda n: holding(nodesmith.Trace([nodesmith.Scale(0, "web", n)])),
        lambda n: holding(numpy.arange(n, n + 1)),
    ],
    ids=["code", "settings", "another function", "problem", "trace", "array"],
)
def test_a_checkpoint_serves_only_its_own_experiment(make, tmp_path):
    file = tmp_path / "runs.jsonl"
    first = nodesmith.sweep(make(1), checkpoint=file)
    saved = file.read_bytes()
    nodesmith.sweep(make(1), checkpoint=file)
    with pytest.raises(InputError, match=r"another experiment: the .* has changed"):
        nodesmith.sweep(make(2), checkpoint=file)
    assert file.read_bytes() == saved
    assert nodesmith.sweep(make(2), checkpoint=file, trust_checkpoint=True).equals(first)


def test_a_checkpoint_notices_a_change_to_manifests_that_the_experiment_names(tmp_path):
    (folder := tmp_path / "manifests").mkdir()
    (folder / "web.yaml").write_text("replicas: 1")
    nodesmith.sweep(holding(str(folder)), checkpoint=tmp_path / "runs.jsonl")
    (folder / "web.yaml").write_text("replicas: 2")
    with pytest.raises(InputError, match="another experiment"):
        nodesmith.sweep(holding(str(folder)), checkpoint=tmp_path / "runs.jsonl")


def test_a_label_whose_value_changed_is_run_again(tmp_path):
    for value in (1, 2):
        frame = nodesmith.sweep(lambda n: n, {"n": {"now": value}}, checkpoint=tmp_path / "runs.jsonl")
        assert frame.value.tolist() == [value]


SCRIPT = """
import os, sys, time, nodesmith
problem = nodesmith.load(sys.argv[1])
wanted = {"a", "b", "c"}
def run(headroom):
    os.write(1, b".")
    time.sleep(float(os.environ["PAUSE"]) * (headroom >= 4) * len(wanted))
    return nodesmith.solve(problem, headroom=headroom)
print(nodesmith.sweep(run, {"headroom": range(6)}, checkpoint="runs.jsonl").hourly_cost.count())
"""


def test_a_killed_script_resumes_and_no_second_one_shares_its_checkpoint(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command, file = [sys.executable, "script.py", EXAMPLE], tmp_path / "runs.jsonl"
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(PAUSE="100"), stdout=subprocess.PIPE
    ) as first:
        try:
            while first.poll() is None and not (file.exists() and file.read_text().count('"run"') == 4):
                time.sleep(0.05)
            with pytest.raises(InputError, match="in use by another sweep"):
                nodesmith.sweep(price, GRID, checkpoint=file)
        finally:
            first.kill()
    assert subprocess.check_output(command, cwd=tmp_path, env=environment(PAUSE="0")) == b"..6\n"
