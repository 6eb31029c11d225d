"""The report of a simulation, in a browser, and its time line as CSV."""

import csv
import json

import pytest

import nodesmith
from browsing import MARKUP, a_month, amount, cents
from support import deployment, load, node_pool

SHORT_DAY = ["--daily-load", "--duration", "4h", "--sample", "30m"]


@pytest.fixture
def shop(cluster):
    return cluster(node_pool(), deployment("web", 12, "900m"), deployment("api", 3, "500m", MARKUP))


def test_the_totals_and_time_lines_are_those_of_the_document(shop, show):
    ours = json.loads(shop.run("simulate", *SHORT_DAY, "-o", "json").stdout)
    theirs = ours["baseline"]
    report = show(shop.run("simulate", *SHORT_DAY, "-o", "html").stdout)

    total, beside = report.figure("Total cost")
    assert (total, amount(beside)) == (cents(ours["totalCost"]), cents(theirs["totalCost"]))
    assert report.figure("Saving a month")[0] == a_month(theirs["meanHourlyCost"] - ours["meanHourlyCost"])
    assert report.figure("Evictions")[0] == ours["evictions"]
    assert report.amounts("By workload", 2) == {
        "Idle": cents(ours["idleCost"]),
        **{entry["workload"]: cents(entry["cost"]) for entry in ours["costByWorkload"]},
    }
    for column, side in enumerate((ours, theirs), 1):
        shown = [amount(row[column]) for row in report.numbers("Cost")]
        assert shown == pytest.approx(side["timeline"]["hourlyCost"], abs=0.00051)
        assert amount(report.numbers("Evictions")[-1][column]) == side["evictions"]
    assert "Hours from the start" in report.text("#time")
    assert f"as written in {shop.catalog}" in report.text(".prices")
    report.assert_shows_markup_as_text("#costs")
    report.assert_fits_every_width()


def test_the_pointer_reads_off_a_long_time_line_that_was_thinned(show):
    # One node at $0.10 from the first seconds on.
    problem = load(node_pool(), deployment("web"), deployment("huge", cpu="100"))
    report = show(nodesmith.simulate(problem, duration=2000, sample=1, compare=False).to_html())

    plot = report.page.locator(".plot:visible").first
    plot.hover(position={"x": plot.bounding_box()["width"] * 0.76, "y": 20}, force=True)
    moment, cost = report.text(".rule:visible").splitlines()
    assert (moment[:11], cost) == ("Until 00:25", "nodesmith: $0.100")
    assert "mean of 3 seconds" in report.text("#time")
    assert report.text("h1") == "The nodes cost $0.06 in 33 minutes 20 seconds"
    assert "1 pod could be given no node" in report.text(".alert")
    assert "default/huge" in report.text("#unschedulable")


def test_the_csv_has_both_time_lines(shop):
    ours = json.loads(shop.run("simulate", *SHORT_DAY, "-o", "json").stdout)
    rows = list(csv.DictReader(shop.run("simulate", *SHORT_DAY, "-o", "csv").stdout.splitlines()))

    for name, values in ours["timeline"].items():
        assert [float(row[name]) for row in rows] == values
    assert [float(row["baselineNodes"]) for row in rows] == ours["baseline"]["timeline"]["nodes"]
