"""CSV that a spreadsheet opens without running anything."""

import csv
import io
import json

import pandas
import pytest

import nodesmith
from nodesmith._base.csv import write_rows
from support import ROOT, deployment, instance_type, node_pool, run

FORMULA_TYPE = instance_type("=1+1", 2, 0.1)


def written(*cells):
    text = io.StringIO()
    write_rows(text, ["name"], [cells])
    return text.getvalue().removeprefix("name\n")


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\tx", "\rx", "\nx", " =1", "\uff1d1"])
def test_text_that_would_be_a_formula_gets_a_quote(name):
    assert parsed(written(name)) == [[f"'{name}"]]


def test_a_header_is_escaped_too():
    text = io.StringIO()
    write_rows(text, ["=a", "b"], [])
    assert text.getvalue() == "'=a,b\n"


def test_numbers_and_ordinary_text_stay_as_they_are():
    assert written(-1, -0.25, "a-b=c", None, float("nan"), True) == "-1,-0.25,a-b=c,,,True\n"


@pytest.mark.parametrize("separator", ",;\t\r\n")
def test_a_formula_behind_a_separator_stays_inside_its_cell(separator):
    assert written(f"a{separator}=1", -2) == f'"a{separator}=1",-2\n'


def records(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_plan_has_a_row_for_each_new_node(cluster):
    made = cluster(
        node_pool(), deployment("web", 2, "1500m"), deployment("huge", cpu="99"), catalog=[FORMULA_TYPE]
    )
    done = made.run("plan", "-o", "csv")

    assert done.returncode == 3
    assert "leaves out 1 unschedulable pod" in done.stderr
    shown = [
        (row["name"], row["instanceType"], float(row["price"]), float(row["cpuRequested"]))
        for row in records(done.stdout)
    ]
    assert shown == [(node.name, "'=1+1", 0.1, 1.5) for node in made.solve().new_nodes]


def test_a_consolidation_says_what_happens_to_each_node():
    command = ["consolidate", "-f", ROOT / "examples" / "running", "-o"]
    rows, result = records(run(*command, "csv").stdout), json.loads(run(*command, "json").stdout)

    def cost_without(action):
        return sum(float(row["price"]) for row in rows if row["action"] != action)

    assert [row["name"] for row in rows if row["action"] == "remove"] == result["removedNodes"]
    assert [row["reason"] for row in rows if row["action"] == "keep"] == [result["kept"][0]["reason"]]
    assert cost_without("launch") == pytest.approx(result["hourlyCostBefore"])
    assert cost_without("remove") == pytest.approx(result["hourlyCostAfter"])


def test_a_frame_keeps_its_numbers_and_its_named_index(tmp_path):
    frame = pandas.DataFrame(
        {"=name": ["-x", None], "change": [-1.5, None], "count": pandas.array([-2, None], "Int64")},
        pandas.Index(["@a", "b"], name="variant"),
    )
    nodesmith.write_csv(frame, tmp_path / "sweep.csv")
    assert (tmp_path / "sweep.csv").read_text() == "variant,'=name,change,count\n'@a,'-x,-1.5,-2\nb,,,\n"
