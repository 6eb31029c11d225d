"""Each experiment runs as the README says, on the package's own files, and shows what it should."""

import re
import subprocess
import sys

import pytest

import nodesmith
from support import ROOT, environment, run

COMMANDS = re.findall(r"^python (examples/\S+)$", (ROOT / "README.md").read_text(), re.MULTILINE)


def lines_of(name, folder):
    """Runs an example in an empty folder."""
    assert f"examples/{name}.py" in COMMANDS
    assert run("examples", cwd=folder).returncode == 0
    command = [sys.executable, "-W", "error", f"examples/{name}.py"]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def costs_in(lines):
    return [float(cost) for cost in re.findall(r"at ([\d.]+)/h", "\n".join(lines))]


@pytest.fixture
def table_of(tmp_path):
    """An example's table: by variant, the figures by name."""

    def table(name):
        header, _, *lines, last = lines_of(name, tmp_path)
        assert last == f"The report is {name}.html"
        report = (tmp_path / f"{name}.html").read_text()
        assert "The best variant" in report
        assert 'id="failures"' not in report
        columns = header.split()
        rows = [line.rsplit(maxsplit=len(columns)) for line in lines]
        return {variant: dict(zip(columns, map(float, cells), strict=True)) for variant, *cells in rows}

    return table


def test_the_readme_lists_every_example():
    assert sorted(COMMANDS) == sorted(f"examples/{path.name}" for path in (ROOT / "examples").glob("*.py"))


def test_arm64_is_cheaper(table_of):
    table = table_of("arm64")
    assert table["with arm64"]["mean_hourly_cost"] < 0.95 * table["as today"]["mean_hourly_cost"]
    assert table["with arm64"]["unschedulable"] == 0


def test_more_spot_is_cheaper_and_is_interrupted(table_of):
    table = table_of("spot_ratio")
    costs = [table[percent]["mean_hourly_cost"] for percent in ("0", "50", "80", "100")]
    assert costs == sorted(costs, reverse=True)
    assert table["0"]["interruptions"] == 0 < table["100"]["interruptions"]


def test_consolidating_later_costs_more_and_evicts_less(table_of):
    table = table_of("consolidate_after")
    assert (
        table["1m"]["mean_hourly_cost"] < table["1h"]["mean_hourly_cost"] < table["Never"]["mean_hourly_cost"]
    )
    assert table["1m"]["evictions"] > table["1h"]["evictions"] > table["Never"]["evictions"] == 0


def test_best_fit_lies_between_first_fit_and_our_search(tmp_path):
    first_fit, best_fit, improved, ours = costs_in(lines_of("best_fit", tmp_path))
    assert first_fit > best_fit > max(improved, ours)
    assert (tmp_path / "best_fit.png").exists()


def test_first_fit_costs_the_same_in_python(tmp_path):
    built_in, in_python = costs_in(lines_of("first_fit", tmp_path))
    assert built_in == in_python


def test_the_exact_model_is_valid_and_is_not_beaten(tmp_path):
    lines = lines_of("exact_highs", tmp_path)
    assert lines[0].endswith("faults: none")
    assert costs_in(lines)[0] == min(costs_in(lines))
    assert (tmp_path / "exact_highs.png").exists()


def test_minding_fragmentation_allocates_the_most_gpus(tmp_path):
    aware, best_fit, at_random = (
        float(line.split()[1]) for line in lines_of("gpu_fragmentation", tmp_path)[1:4]
    )
    assert aware > best_fit > at_random
    assert (tmp_path / "gpu_fragmentation.png").exists()


def test_the_examples_use_only_public_names():
    for path in (ROOT / "examples").glob("*.py"):
        assert set(re.findall(r"\bnodesmith\.(\w+)\b(?!/)", path.read_text())) <= set(nodesmith.__all__)
        assert not re.search(r"(?<!self)\._[a-z]", path.read_text())


def test_copying_the_examples_again_keeps_what_was_changed(tmp_path):
    run("examples", tmp_path)
    (tmp_path / "arm64.py").write_text("mine")
    (tmp_path / "shop" / "nodepool.yaml").unlink()
    assert "arm64.py differs" in run("examples", tmp_path).stderr
    assert (tmp_path / "arm64.py").read_text() == "mine"
    assert (tmp_path / "shop" / "nodepool.yaml").exists()
