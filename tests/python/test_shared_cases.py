"""The cases of ../shared, by their own runner and by our verifier."""

import shlex
import subprocess
import sys

import pytest
import yaml

from shared_data import SHARED, catalog_of, needs_shared
from support import COMMAND, load, solve

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")]

each_file = pytest.mark.parametrize(
    "file",
    sorted([*SHARED.glob("cases/plan/*.yaml"), *SHARED.glob("cases/field/plan.yaml")]),
    ids=lambda file: file.stem,
)


def check_cases(file, *command):
    runner = [sys.executable, "-B", SHARED / "tools" / "run_cases.py"]
    done = subprocess.run(
        [*runner, "--command", shlex.join([*COMMAND, *command]), file], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@each_file
def test_every_case_gives_the_expected_answer(file):
    check_cases(file, "plan")


@each_file
@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
def test_every_plan_passes_the_verifier(file, strategy, subtests):
    for case in yaml.safe_load(file.read_text()):
        with subtests.test(case["name"]):
            flags = case.get("flags", [])
            options = {
                flag[2:].replace("-", "_"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)
            }
            solve(load(case["objects"], catalog=catalog_of(case)), strategy=strategy, **options)


@pytest.mark.parametrize(
    "file",
    sorted([*SHARED.glob("cases/consolidate/*.yaml"), *SHARED.glob("cases/field/consolidate.yaml")]),
    ids=lambda file: file.stem,
)
def test_every_consolidation_case_gives_the_expected_answer(file):
    check_cases(file, "consolidate", "--no-keep-apart")


@pytest.mark.parametrize("name", ["advice", "clouds", "false-savings", "operating", "rules"])
def test_every_scenario_gives_the_expected_answer(name):
    runner = [sys.executable, "-B", SHARED / "tools" / "run_scenarios.py"]
    file = SHARED / "cases" / "scenarios" / f"{name}.yaml"
    done = subprocess.run([*runner, "--program", shlex.join(COMMAND), file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
