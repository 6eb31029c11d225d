"""The reports of plans and consolidations, and what all reports share, in a browser."""

import json
import subprocess
import sys

import pytest

import nodesmith
from browsing import MARKUP, PHONE, TAGS, a_month, amount, cents
from support import (
    EXAMPLE,
    ROOT,
    ZONE,
    daemon_set,
    deployment,
    instance_type,
    load,
    node,
    node_pool,
    one_of,
    run,
    solve,
    template,
)

RUNNING = ROOT / "examples" / "running"


def printed(*arguments):
    """The command's page and its document."""
    return run(*arguments, "-o", "html").stdout, json.loads(run(*arguments, "-o", "json").stdout)


@pytest.fixture(scope="module")
def long_report():
    """Node n holds the one pod of workload n, which asks for 1010 + 10n millicores."""
    workloads = [deployment(f"app-{number}", cpu=f"{1010 + 10 * number}m") for number in range(30)]
    return solve(load(node_pool(), workloads, catalog=[instance_type("small", 2, 0.1)])).to_html()


def test_a_plans_totals_are_those_of_its_document(show):
    html, plan = printed("plan", "-f", EXAMPLE, "--compare")
    report = show(html)

    monthly, hourly = report.figure("Cost a month")
    assert (monthly, amount(hourly)) == (a_month(plan["hourlyCost"]), round(plan["hourlyCost"], 3))
    assert report.figure("Saving a month")[0] == a_month(plan["comparison"]["hourlySaving"])
    assert report.figure("Above the bound")[0] == round(
        100 * (plan["hourlyCost"] / plan["lowerBound"] - 1), 1
    )
    assert report.figure("Pods placed")[0] == sum(len(node["pods"]) for node in plan["newNodes"])
    assert report.amounts("New nodes", -1) == {
        node["name"]: a_month(node["price"]) for node in plan["newNodes"]
    }
    assert report.total("New nodes")[-1] == a_month(plan["hourlyCost"])
    for title in ("By namespace", "By workload"):
        assert sum(report.amounts(title, 1).values()) == pytest.approx(monthly, abs=0.04)
    assert "Prices: USD for Linux in us-east-1 on 20" in report.text("header")
    report.assert_fits_every_width()


def test_a_nodes_price_is_shared_by_requests_and_the_rest_is_idle(show):
    # Allocatable: 10 CPUs and 10 GiB, which weigh 9 and 1. The node costs $730 a month.
    only = instance_type("ten", 10, 1) | {"resources": {"cpu": "10100m", "memory": "10250Mi"}}
    objects = [deployment("web", 2, "2", "shop", memory="1Gi"), daemon_set("logs", "1"), node_pool()]
    objects[1]["spec"]["template"] = template("logs", "1", "1Gi")
    report = show(solve(load(objects, catalog=[only])).to_html())

    assert report.amounts("By workload", 1) == {"Idle": 730 * 0.52, "web": cents(730 * 0.38), "logs": 73}
    assert report.amounts("By namespace", 2) == {"Idle": 52, "shop": 38, "default": 10}
    assert [amount(cell) for cell in report.rows("New nodes")[0][1:]] == [2, 50, 30, 730]


def test_unschedulable_pods_are_announced_with_their_reason(cluster, show):
    made = cluster(node_pool(), deployment("web"), deployment("huge", 5, "100"))
    done = made.run("plan", "-o", "html")
    report = show(done.stdout)

    assert done.returncode == 3
    assert "5 pods get no node" in report.text(".alert")
    assert report.amounts("Pods", 1) == {made.solve().unschedulable[0].reason: 5}
    report.page.locator("#unschedulable summary").click()
    assert "default/huge-4" in report.text("#unschedulable")


@pytest.mark.parametrize(
    ("objects", "headline"),
    [
        ([node_pool()], "No new nodes are needed"),
        ([node_pool(), node("old", "4"), deployment("web")], "No new nodes are needed"),
        ([node_pool(), deployment("huge", cpu="100")], "No new node can help"),
        ([node_pool(), deployment("web")], "1 new node costs $73.00 a month"),
    ],
)
def test_the_headline_is_the_answer(show, objects, headline):
    assert show(solve(load(objects)).to_html()).text("h1") == headline


def test_a_plan_keeps_the_cost_of_running_nodes_apart(show):
    problem = nodesmith.load(RUNNING, deployment("big", cpu="30"))
    plan, report = solve(problem), show(solve(problem).to_html())

    assert report.figure("Running already") == (round(1.404 * 730), "a month, for 4 nodes")
    assert report.total("By workload")[0] == a_month(plan.hourly_cost)


def test_an_estimated_price_is_marked(show):
    spot = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "spot"}}
    node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    spec = {"nodeClassRef": node_class, "requirements": [one_of(ZONE, "eu-west-9a")]}
    problem = nodesmith.load(spot | {"spec": {"template": {"spec": spec}}}, deployment("web"))
    report = show(solve(problem).to_html())

    assert report.rows("New nodes")[0][-1].startswith("~$")
    assert "~ marks an estimated price" in report.text("#nodes")


def test_a_consolidations_totals_are_those_of_its_document(show):
    html, result = printed("consolidate", "-f", RUNNING)
    report = show(html)
    before, after = result["hourlyCostBefore"], result["hourlyCostAfter"]

    assert report.figure("Saving a month")[0] == a_month(before - after)
    assert report.figure("Cost an hour") == (round(after, 3), f"now ${before:.3f}")
    assert report.figure("Evictions")[0] == result["evictions"]
    assert report.total("By workload") == [a_month(before), a_month(after), a_month(after - before)]
    assert report.total("Nodes afterwards")[-1] == a_month(after)
    assert sorted(report.amounts("Nodes to remove, as they are now", 1)) == result["removedNodes"]
    assert amount(report.rows("Steps")[-1][-1]) == a_month(after)
    assert report.amounts("Nodes that stay", 1) == {result["kept"][0]["reason"]: 1}
    assert "Prices: USD for Linux in us-east-1 on 20" in report.text("header")
    report.assert_fits_every_width()


def test_a_cluster_with_nothing_to_remove_says_so(show):
    report = show(nodesmith.consolidate(load(node_pool(), node("old", "4"))).to_html())
    assert report.text("h1") == "No saving is worth making"


@pytest.mark.parametrize("command", ["plan", "consolidate"])
def test_markup_in_a_name_shows_as_text(cluster, show, command):
    marked = [deployment(f"app-{number}", 1, "1500m", MARKUP) for number in range(14)]
    made = cluster(
        node_pool(),
        *marked,
        deployment("huge", 1, "100", MARKUP),
        catalog=[instance_type(MARKUP, 2, 0.1) | {"priceNote": TAGS}],
    )
    report = show(made.run(command, "-o", "html").stdout)

    report.page.locator("#costs").get_by_role("button", name="Next").click()
    report.assert_shows_markup_as_text("#nodes", "#costs", "#unschedulable")
    report.assert_shows_markup_as_text(".prices", markup=TAGS)
    report.assert_fits_every_width()


def test_a_long_table_is_paged_sorted_and_searched_by_keyboard(show, long_report):
    report = show(long_report)
    table, keyboard = report.table("New nodes"), report.page.keyboard

    def cpu_shares():
        return [amount(row[2]) for row in report.rows("New nodes")]

    table.get_by_role("button", name="CPU").press("Enter")
    assert cpu_shares()[:3] == [68, 68, 67]
    assert table.locator("[aria-sort=descending]").inner_text() == "CPU"
    keyboard.press("Enter")
    assert cpu_shares()[:3] == [53, 54, 54]
    table.get_by_role("button", name="Next").focus()
    for _ in range(3):
        keyboard.press("Enter")
    assert (table.get_by_role("status").inner_text(), cpu_shares()[-1]) == ("25 to 30 of 30", 68)
    table.get_by_role("searchbox").press_sequentially("APP-29 small")
    assert (table.get_by_role("status").inner_text(), cpu_shares()) == ("1 to 1 of 1 found among 30", [68])
    keyboard.type("x")
    assert table.get_by_role("status").inner_text() == "None found among 30"


def test_the_histogram_counts_nodes_by_their_fullest_resource(show, long_report):
    report = show(long_report, width=PHONE)
    report.page.get_by_text("Show the numbers").click()

    counts = report.amounts("Nodes by how full they are", 1)
    assert {share: count for share, count in counts.items() if count} == {"50% to 60%": 13, "60% to 70%": 17}
    assert report.page.get_by_role("img", name="0 of 30 are at least 80% full").is_visible()
    report.assert_fits_every_width()


def test_without_scripts_the_first_rows_and_the_totals_show(show, long_report):
    report = show(long_report, java_script_enabled=False)

    assert report.table("New nodes").locator("tbody tr").count() == 12
    assert "1 to 12 of 30" in report.text("#nodes")
    assert "$2,190.00" in report.table("New nodes").locator("tfoot").inner_text()
    assert report.page.get_by_role("button").count() == 0


def test_printing_shows_more_than_a_page_of_rows(show, long_report):
    report = show(long_report)
    report.page.evaluate(
        "addEventListener('beforeprint', () => window.printed = document.querySelector('#nodes').innerText)"
    )
    report.page.pdf()

    assert "1 to 30 of 30" in report.page.evaluate("window.printed")
    assert len(report.rows("New nodes")) == 12


def test_rows_beyond_the_limit_are_left_out_but_counted(show, monkeypatch):
    monkeypatch.setattr("nodesmith._render.html.page.MOST_ROWS", 20)
    problem = load(node_pool(), deployment("web", 25, "1500m"), catalog=[instance_type("small", 2, 0.1)])
    report = show(solve(problem).to_html())

    assert "1 to 12 of 20" in report.text("#nodes")
    assert "first 20 of 25 rows" in report.text("#nodes")
    assert report.total("New nodes")[0] == 25


def test_python_and_the_command_give_the_same_page(tmp_path):
    nodesmith.solve(nodesmith.load(EXAMPLE)).write_html(tmp_path / "plan.html")
    assert (tmp_path / "plan.html").read_text() == run("plan", "-f", EXAMPLE, "-o", "html").stdout


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(nodesmith.InputError, match=r"absent/plan\.html: cannot be written"):
        solve(load(node_pool())).write_html(tmp_path / "absent" / "plan.html")


def test_a_plain_plan_imports_nothing_that_only_reports_need():
    script = f"import sys, nodesmith._cli as c; c.main(['plan', '-f', {str(EXAMPLE)!r}]); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "nodesmith._plan" in modules.split()
    unused = {"jinja2", "matplotlib", "nodesmith._render.html.page", "nodesmith._assignments", "csv"}
    assert unused.isdisjoint(modules.split())
