"""The report of an advice, in a browser."""

import pytest
import yaml

from advice_samples import PATCH, lever, named, proposal, sample
from browsing import PHONE, TAGS, amount
from nodesmith._render.advice import to_html
from nodesmith._results.advice import Bill, CostShare, UnpricedNode


def test_the_money_comes_first_and_every_table_adds_up_to_it(show):
    report = show(to_html(sample(now=Bill(2, 1.2, 0.9, 0, 0, None, 0.144)), "The shop"))
    assert [report.figure(label)[0] for label in ("Today", "After consolidation", "Lower bound")] == [
        876,
        146,
        139,
    ]
    assert report.figure("Saving") == (730, "a month, or $8,760 a year")
    for title in "Instance prices", "By namespace", "By workload":
        assert report.total(title) == [876, 146, -730]
        assert sum(report.amounts(title, 1).values()) == pytest.approx(876)
        assert report.amounts(title, 2)["Idle"] == 36.5
    assert report.total("Nodes by type, and their cost a month") == [2, 2, 876, 146]
    assert [row[:3] for row in report.rows("Surcharges")] == [
        ["Root disks", "\N{EN DASH}", "$14.60"],
        ["EKS Auto Mode's fee, estimated", "$105.12", "$0.00"],
    ]
    assert "on 2026-08-06. After consolidation, $73.00 a month for 1 node is an estimate." in report.text(
        "header"
    )


def test_levers_are_ranked_with_their_risk_and_never_added_up(show):
    report = show(to_html(sample()))
    assert list(map(amount, report.page.locator(".amount b").all_inner_texts())) == [87.6, 29.2, 7.3]
    assert report.text(".amount mark") == "high risk medium risk low risk"
    first = report.text(".ranking li:first-child")
    for part in (
        "Allow spot",
        "the cloud's spare ones",
        "The change for spot.",
        "The risk of spot.",
        "number 2",
    ):
        assert part in first
    assert "Made together, they save $102 a month" in report.text("#levers")
    assert "$124" not in report.text()  # Their sum.


def test_the_proposed_pools_unfold_as_manifests(show):
    report = show(to_html(sample(proposal=proposal())))
    assert "Install the provisioner first" in report.text("#way")
    report.page.get_by_text("The proposed NodePools").click()
    assert list(yaml.safe_load_all(report.text("#way pre"))) == proposal().manifests


def test_a_banner_leads_to_the_nodes_with_no_price(show):
    report = show(
        to_html(sample(unpriced_nodes=[UnpricedNode("old-1", "m9.big"), UnpricedNode("old-2", "")]))
    )
    assert "2 nodes have no known price, and the costs leave them out." in report.text(".alert")
    assert report.page.locator(".alert a").get_attribute("href") == "#unpriced"
    assert [row[0] for row in report.rows("Unpriced nodes")] == [
        "no price is known for m9.big\nold-1",
        "no label names its type\nold-2",
    ]


def test_text_from_the_input_stays_text_and_fits_a_phone(show):
    report = show(to_html(named(TAGS + "x" * 200), TAGS), width=PHONE)
    report.page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    places = ".title", ".prices", ".ranking h3", ".more .facts", ".more pre", "#costs", "#way", "#unpriced"
    report.assert_shows_markup_as_text(*places, "#method", markup=TAGS)
    report.assert_fits_every_width()


def test_without_scripts_and_on_paper_it_keeps_the_answer_and_the_levers(show):
    report = show(to_html(sample(proposal=proposal())), java_script_enabled=False)
    report.page.emulate_media(media="print")
    assert report.page.locator(".ranking li:visible").count() == 3
    assert report.page.locator("nav:visible, .listing:visible").count() == 0
    assert report.total("By workload")[0] == 876


def test_five_thousand_workloads_can_be_mailed_and_searched(show):
    names = [f"Deployment team-{number % 50}/app-{number}" for number in range(5000)]
    advice = sample(
        levers=[lever("requests", f"Lever {n}", 0.001, "low", [], names, [PATCH] * 5000) for n in range(20)],
        workloads=[CostShare(f"team-{n % 50}", "Deployment", f"app-{n}", 1, 6e-5, 3e-5) for n in range(5000)],
        unpriced_nodes=[UnpricedNode(f"node-{n}", "m9.big") for n in range(3000)],
    )
    html = to_html(advice)
    assert len(html) < 3_000_000
    report = show(html)
    assert len(report.rows("By workload")) == 10
    report.page.get_by_label("Search: By workload").fill("app-4999")
    assert report.amounts("By workload", 1) == {"app-4999": 0.04}
    report.assert_fits_every_width()
