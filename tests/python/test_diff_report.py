"""The report of a diff, in a browser, and its workloads as CSV."""

import csv
import json

import pytest

import nodesmith
from browsing import MARKUP, a_month, amount
from support import CATALOG, deployment, load, node_pool, run


@pytest.fixture
def command(tmp_path):
    """`web` grows, `old` goes, and two workloads come, of which one fits nowhere."""
    files = {
        "before": [node_pool(), deployment("web", 2, "1500m"), deployment("old", 1, "1500m", "=1+1")],
        "after": [
            node_pool(),
            deployment("web", 15, "1500m"),
            deployment("new", 1, "1200m", MARKUP),
            deployment("huge", 2, "100", MARKUP),
        ],
    }
    for name, objects in files.items():
        (tmp_path / f"{name}.json").write_text(
            json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        )
    (tmp_path / "types.json").write_text(json.dumps(CATALOG))
    flags = ["before.json", "after.json", "--instance-types", "types.json"]
    return lambda *more: run("diff", *flags, *more, cwd=tmp_path)


def test_the_totals_are_those_of_the_document(command, show):
    diff = json.loads(command("-o", "json").stdout)
    done = command("-o", "html", "--max-increase", "5%")
    report = show(done.stdout)
    before, after = (a_month(diff[side]["hourlyCost"]) for side in ("before", "after"))
    rise = a_month(diff["hourlyCostChange"])

    assert (amount(report.text("h1")), report.figure("Change a month")[0]) == (rise, rise)
    cost, earlier = report.figure("Cost a month")
    assert (amount(earlier), cost) == (before, after)
    assert report.figure("Nodes") == (diff["after"]["nodes"], f"before: {diff['before']['nodes']}")
    assert report.total("By workload") == [before, after, rise]
    assert report.amounts("Workloads that change", 3) == {
        **{f"{row['name']} {row['change']}": a_month(row["hourlyCostChange"]) for row in diff["workloads"]},
        "Idle": a_month(diff["after"]["idleCost"] - diff["before"]["idleCost"]),
    }
    assert report.amounts("Newly unschedulable", 1) == {diff["newlyUnschedulable"][0]["reason"]: 2}
    assert (done.returncode, report.text(".summary")[:33]) == (4, "The rise is over the limit of 5%.")
    assert "as written in types.json" in report.text(".prices")
    report.assert_shows_markup_as_text("#changes", "#costs", "#unschedulable")
    report.assert_fits_every_width()


@pytest.mark.parametrize(
    ("sides", "headline"),
    [
        (("web", "web"), "No change in nodes, cost or unschedulable pods"),
        ((None, "web"), "The cost rises by $73.00 a month"),
        (("web", None), "The cost falls by $73.00 a month (100.0%)"),
        ((None, None), "No change in nodes, cost or unschedulable pods"),
    ],
)
def test_a_side_may_be_the_same_or_empty(show, sides, headline):
    problems = (name and load(node_pool(), deployment(name)) for name in sides)
    report = show(nodesmith.diff(*problems).to_html())

    assert report.text("h1") == headline
    assert report.text(".alert") == ""


def test_the_csvs_rows_add_up_to_the_change(command):
    rows = list(csv.DictReader(command("-o", "csv").stdout.splitlines()))
    change = json.loads(command("-o", "json").stdout)["hourlyCostChange"]

    assert sum(float(row["hourlyCostChange"]) for row in rows) == pytest.approx(change)
    [removed] = [row for row in rows if row["change"] == "removed"]
    assert (removed["namespace"], removed["hourlyCostChange"][:4]) == ("'=1+1", "-0.0")
