"""Signals, pipes, encodings, colours and hostile text."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import threading

import pytest

import nodesmith
from nodesmith._cli.bench_workloads import generate
from support import COMMAND, EXAMPLE, deployment, environment, instance_type, node_pool, run


@contextlib.contextmanager
def started(*arguments, env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], env=environment(**env or {}), **streams
    ) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@contextlib.contextmanager
def on_terminal(*arguments, streams=("stdout", "stderr"), env=None):
    """Gives the process, and a function that reads the terminal up to some text or to its end."""
    ours, theirs = pty.openpty()

    def read(until=None):
        shown = b""
        with contextlib.suppress(OSError):  # How Linux reports a terminal's end.
            while (until is None or until not in shown) and (piece := os.read(ours, 65536)):
                shown += piece
        return shown

    with started(*arguments, env=env, **dict.fromkeys(streams, theirs)) as process:
        os.close(theirs)
        yield process, read
    os.close(ours)


@pytest.fixture
def hard_workload(tmp_path):
    """One that no search proves optimal, so a time limit is used up."""
    path = tmp_path / "cluster.json"
    path.write_text("\n".join(map(json.dumps, generate("services", 3000, seed=1))))
    return path


def test_ctrl_c_stops_a_read_that_waits_on_a_pipe(tmp_path):
    fifo = tmp_path / "pipe.yaml"
    os.mkfifo(fifo)
    with started("plan", "-f", fifo) as process, fifo.open("w"):  # Opening waits for the reader.
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130


def test_ctrl_c_under_a_time_limit_prints_the_best_plan_so_far(hard_workload):
    arguments = ["plan", "-f", hard_workload, "--time-limit", "1h", "-o", "json"]
    with on_terminal(*arguments, streams=["stderr"]) as (process, read):
        assert b"Improving: the best plan costs $" in read(until=b" an hour")
        process.send_signal(signal.SIGINT)
        document = json.load(process.stdout)
        assert b"Traceback" not in read()
        assert process.wait() == 130
    assert document["stats"]["interrupted"]
    assert sum(len(node["pods"]) for node in document["newNodes"]) == 3000


def test_a_solve_lets_other_threads_run_and_returns_a_valid_plan_on_ctrl_c(hard_workload, monkeypatch):
    control = nodesmith._engine.SolveControl()
    monkeypatch.setattr(nodesmith._engine, "SolveControl", lambda: control)
    problem = nodesmith.load(hard_workload)
    finished = threading.Event()

    def interrupt_once_there_is_a_plan():
        while not finished.wait(0.01):
            if control.has_plan:
                signal.raise_signal(signal.SIGINT)
                return

    threading.Thread(target=interrupt_once_there_is_a_plan).start()
    try:
        plan = nodesmith.solve(problem, time_limit=120)
    finally:
        finished.set()

    assert plan.interrupted
    assert nodesmith.verify(problem, plan) == []


def test_a_terminal_gets_colour_unless_no_color_is_set(cluster):
    shop = cluster(deployment("huge", cpu="99"))

    def colours(**env):
        with on_terminal("plan", *shop.flags, env=env) as (_, read):
            shown = read()
        assert b"unschedulable" in shown
        return [code for code in (b"[31m", b";31m", b"[36m") if code in shown]

    assert len(colours()) == 3
    assert colours(NO_COLOR="1") == []


@pytest.mark.parametrize(
    "command", [["plan"], ["explain", "web"], ["plan", "-o", "json"], ["plan", "-o", "yaml"]]
)
def test_markup_in_names_stays_text(cluster, command):
    name = "[red]:fire:[/]"
    done = cluster(node_pool(), deployment("web"), catalog=[instance_type(name, 2, 0.1)]).run(*command)
    assert done.returncode == 0
    assert name in done.stdout


def with_price_note(cluster, note):
    return cluster(
        node_pool(), deployment("web"), catalog=[instance_type("small", 2, 0.1) | {"priceNote": note}]
    )


def test_control_characters_in_the_input_are_spelt_out(cluster):
    shop = with_price_note(cluster, "\x1b[2J\u202e\n")
    for done in (shop.run("plan"), run("catalog", "--instance-types", shop.catalog)):
        assert "\\x1b[2J\\u202e\\n" in done.stdout


def test_an_error_cannot_steer_the_terminal():
    done = run("plan", "-f", "absent\x1b[2J.yaml")
    assert "absent\\x1b[2J.yaml" in done.stderr


def test_a_terminal_that_is_not_utf8_gets_escapes(cluster):
    shop = with_price_note(cluster, "größe")
    done = shop.run("plan", env={"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0
    assert "gr\\xf6\\xdfe" in done.stdout


def test_json_output_does_not_pay_for_importing_rich():
    script = (
        "import sys; from nodesmith._cli import main; main(sys.argv[1:]); sys.exit('rich' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "plan", "-f", EXAMPLE, "-o", "json"], capture_output=True
    )
    assert done.returncode == 0


def test_a_simulation_shows_its_progress_and_ctrl_c_stops_it():
    arguments = ["simulate", "-f", EXAMPLE, "--daily-step", "6h", "--duration", "3000d"]
    with on_terminal(*arguments, streams=["stderr"]) as (process, read):
        assert b"Simulating: " in read(until=b" of 3000d")
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in read()
        assert (process.stdout.read(), process.wait()) == (b"", 130)
