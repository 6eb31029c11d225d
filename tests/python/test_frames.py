"""Results as pandas frames, and as tables in a notebook."""

import sys
from xml.etree import ElementTree

import pytest

import nodesmith
from support import deployment, solve
from test_diff import SMALL, half_empty, side, without_its_pvc

MARKUP = "<!--$1&2$"


@pytest.fixture
def plan():
    return solve(side(deployment("web", 2), deployment("huge", cpu="9")))


def records(result, table, *columns):
    frame = result.to_frame(table)[list(columns)]
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def cells(result):
    """Parsed strictly, so that any markup that got through shows."""
    page = ElementTree.fromstring(result._repr_html_())
    tags = {"div", "p", "strong", "span", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in page.iter()} <= tags
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


def test_a_plans_frame_has_a_row_for_each_new_node(plan):
    assert list(plan.to_frame().name) == [node.name for node in plan.new_nodes]
    assert (
        records(plan, "nodes", "price", "pods", "cpu_requested", "cpu_allocatable") == [[0.1, 1, 1, 1.9]] * 2
    )


def test_each_pending_pod_has_its_node_or_its_reason(plan):
    [left] = plan.unschedulable
    placed = [[node.pods[0], node.name, None] for node in plan.new_nodes]
    assert records(plan, "pods", "pod", "node", "reason") == [*placed, [left.name, None, left.reason]]
    assert records(plan, "unschedulable", "pod", "reason") == [[left.name, left.reason]]


def test_workloads_have_their_share_of_the_prices(plan):
    share = (0.9 * 1 + 0.1 / 16) / (0.9 * 1.9 + 0.1 * (8 - 10 / 1024))
    assert records(plan, "workloads", "name", "pods", "unschedulable", "hourly_cost") == [
        ["web", 2, 0, pytest.approx(0.2 * share)],
        ["huge", 1, 1, 0],
    ]


def test_a_consolidations_frame_says_what_becomes_of_each_node():
    result = nodesmith.consolidate(half_empty(), max_evictions=0)
    assert records(result, "nodes", "action", "name", "reason") == [
        ["keep", node.name, node.reason] for node in result.kept
    ]
    prices = nodesmith.consolidate(half_empty(), keep_apart=False).to_frame().groupby("action").price.sum()
    assert prices.to_dict() == {"remove": 0.82, "launch": 0.21}


def test_a_diffs_frames_are_its_lists(plan):
    diff = nodesmith.diff(side(deployment("web"), deployment("old", cpu="9")), plan)
    assert list(diff.to_frame().name) == [row.name for row in diff.workloads]
    assert records(diff, "node_pools", "name", "nodes_before", "nodes_after") == [["default", 1, 2]]
    assert diff.to_frame("nodes").hourly_cost_change.sum() == pytest.approx(0.1)
    assert records(diff, "unschedulable", "pod", "change") == [
        ["default/huge-0", "added"],
        ["default/old-0", "removed"],
    ]


def test_a_frame_with_no_rows_keeps_its_columns_and_numbers(plan):
    for empty, full in [(solve(side()), plan), (nodesmith.diff(plan, plan), nodesmith.diff(None, plan))]:
        for table in ["nodes", "workloads", "unschedulable"]:
            assert empty.to_frame(table).empty
            assert list(empty.to_frame(table)) == list(full.to_frame(table))
            assert list(empty.to_frame(table).select_dtypes("number")) == list(
                full.to_frame(table).select_dtypes("number")
            )


def test_an_unknown_table_is_refused_with_the_known_ones(plan):
    with pytest.raises(ValueError, match=r"table must be 'nodes' or 'pods' or .*, not 'node'"):
        plan.to_frame("node")


def test_without_pandas_a_frame_says_what_to_install_and_a_notebook_still_shows_tables(plan, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    for result in [plan, nodesmith.diff(None, plan)]:
        with pytest.raises(ImportError, match="pip install pandas"):
            result.to_frame()
        assert cells(result)


def test_a_notebook_shows_a_consolidations_moves():
    assert cells(nodesmith.consolidate(half_empty(), keep_apart=False))[1:] == [
        ["remove", "default", "x8", "on-demand", "2", "2", "0.820"],
        ["launch", "default", "x4", "on-demand", "1", "2", "0.210"],
    ]


def test_a_notebook_shows_markup_as_text():
    objects = deployment("web"), without_its_pvc(MARKUP)
    plan = solve(side(*objects, catalog=[SMALL[0] | {"name": MARKUP}]))
    for result in [plan, nodesmith.diff(None, plan)]:
        texts = [text for row in cells(result) for text in row]
        assert MARKUP in texts
        assert any("laim" in text and MARKUP in text for text in texts)
        assert "$1" not in result._repr_html_()


def test_a_notebooks_tables_stay_small():
    unschedulable = [deployment(f"s{number}", nodeSelector={f"key{number}": "x"}) for number in range(100)]
    plan = solve(side(deployment("web", 1000), *unschedulable))
    assert cells(plan)[-1] == ["and 90 more"]
    assert len(cells(plan)) < 15
    assert len(cells(nodesmith.diff(None, plan))) < 45
