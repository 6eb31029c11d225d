"""Each experiment runs as the README says, on the package's own files, and shows what it should."""

import re
import subprocess
import sys

import pytest

from support import ROOT, environment, run

COMMANDS = re.findall(r"^python (examples/\S+)$", (ROOT / "README.md").read_text(), re.MULTILINE)


@pytest.fixture
def table_of(tmp_path):
    """Runs an example in an empty folder, and gives its table: by variant, the figures by name."""

    def table(name):
        assert f"examples/{name}.py" in COMMANDS
        assert run("examples", cwd=tmp_path).returncode == 0
        command = [sys.executable, "-W", "error", f"examples/{name}.py"]
        done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        header, _, *lines, last = done.stdout.splitlines()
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


def test_copying_the_examples_again_keeps_what_was_changed(tmp_path):
    run("examples", tmp_path)
    (tmp_path / "arm64.py").write_text("mine")
    (tmp_path / "shop" / "nodepool.yaml").unlink()
    assert "arm64.py differs" in run("examples", tmp_path).stderr
    assert (tmp_path / "arm64.py").read_text() == "mine"
    assert (tmp_path / "shop" / "nodepool.yaml").exists()
