import subprocess
import sys

import pytest

from nodesmith._cli import values
from support import EXAMPLE, run

PLAN = ["plan", "-f", EXAMPLE]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "command"),
        (["plan"], "-f"),
        (["plan", "-f", "absent.yaml"], "absent.yaml"),
        (["plan", "-f", "-", "--instance-types", "-"], "only once"),
        ([*PLAN, "--instance-types", "absent.json"], "absent.json"),
        ([*PLAN, "--strat", "cheapest"], "--strat"),
        ([*PLAN, "--strategy", "best"], "cheapest, first-fit"),
        ([*PLAN, "-o", "xml"], "table, json, yaml"),
        ([*PLAN, "--threads", "0"], "--threads"),
        ([*PLAN, "--seed", "1.5"], "--seed"),
        ([*PLAN, "--time-limit", "soon"], "--time-limit"),
        ([*PLAN, "--time-limit", "0s"], "--time-limit"),
        ([*PLAN, "--headroom", "100"], "--headroom"),
        ([*PLAN, "--node-cost", "nan"], "--node-cost"),
        ([*PLAN, "--zones", ","], "--zones"),
        (["explain", "-f", EXAMPLE], "POD"),
        (["catalog", "--min-memory", "16GB"], "16Gi"),
        (["catalog", "-l", "a!=b"], "KEY=VALUE"),
        (["catalog", "--provider", "kwok", "--zones", "a"], "--zones"),
        (["catalog", "--provider", "kwok", "--instance-types", "types.json"], "not both"),
        (["bench", "--scale", "2"], "-f"),
        (["bench", "-f", EXAMPLE, "--pods", "5"], "--scale"),
        (["bench", "-f", EXAMPLE, "--scale", "1e9"], "pending pods"),
    ],
)
def test_a_mistake_gives_status_2_and_one_line_that_names_it(arguments, named):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("note: ")]
    assert line.startswith("error: ")
    assert named in line


@pytest.mark.parametrize(
    ("text", "seconds"), [("5", 5), ("5s", 5), ("1.5s", 1.5), ("250ms", 0.25), ("1m30s", 90), ("2h", 7200)]
)
def test_a_time_may_be_written_as_kubectl_takes_it(text, seconds):
    assert values.duration(text) == seconds


@pytest.mark.parametrize("command", ["plan", "explain", "catalog", "snapshot", "bench"])
def test_each_command_has_help(command):
    done = run(command, "--help")
    assert done.returncode == 0
    assert done.stdout.startswith(f"usage: nodesmith {command} ")


def test_every_public_name_is_there_though_some_are_imported_only_when_used():
    script = (
        "import sys, nodesmith\n"
        "assert 'nodesmith._traces' not in sys.modules\n"
        "assert all(name in dir(nodesmith) and getattr(nodesmith, name) for name in nodesmith.__all__)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
