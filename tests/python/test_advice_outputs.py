"""An advice as text, Markdown, CSV and frames."""

import csv
import io
import json
import shlex
from dataclasses import replace

import pytest

from advice_samples import PATCH, lever, named, proposal, sample
from markdown_reader import Rendered
from nodesmith._base.frames import frame_of
from nodesmith._render import advice as render
from nodesmith._results.advice import Bill, CostShare, UnpricedNode
from nodesmith._views.advice import advice_view
from support import single_spaced

NOTHING = Bill(0, 0, 0, 0, 0, None, 0)
SAME = {"after": Bill(2, 1.2, 0.9, 0, 0, 0.02, 0)}
NO_LEVERS = {"levers": [], "hourly_saving_together": None}


def printed(advice, capsys):
    render.print_table(advice)
    return capsys.readouterr().out


def records(advice):
    return list(csv.DictReader(io.StringIO(render.to_csv(advice))))


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({}, "This cluster costs $876 a month, and could cost $146"),
        (SAME, "This cluster costs $876 a month, and other rules could save $102"),
        (SAME | NO_LEVERS, "This cluster costs $876 a month, and no saving was found"),
        (
            {"after": Bill(3, 1.4, 0, 0, 0, 0, 0)},
            "This cluster costs $876 a month, and waiting pods will add $146",
        ),
        ({"committed": 1}, "This cluster costs $876 a month, and could cost $730"),
        (
            {"unpriced_nodes": [UnpricedNode("x", "")]},
            "The priced nodes cost $876 a month, and could cost $146",
        ),
        ({"now": NOTHING}, "No node runs yet, and the pods need $146 a month"),
        ({"now": NOTHING, "after": NOTHING} | NO_LEVERS, "The input has no node"),
        (
            {"now": replace(NOTHING, nodes=2), "after": NOTHING} | NO_LEVERS,
            "No node of this cluster has a price",
        ),
    ],
)
def test_every_output_leads_with_the_same_answer(changes, headline, capsys):
    advice = sample(**changes)
    assert printed(advice, capsys).startswith(headline)
    assert Rendered(render.to_markdown(advice)).prose.startswith(headline)
    assert f"<h1>{headline}</h1>" in render.to_html(advice)
    assert headline.replace("$", "<span>$</span>") in render.to_notebook(advice)


def test_the_terminal_has_the_money_and_then_the_levers(capsys):
    output = printed(sample(proposal=proposal()), capsys)
    assert output.isascii()
    assert max(map(len, output.splitlines())) <= 80
    expected = [
        "Today $876 a month, for 2 nodes",
        "After consolidation $146 a month, for 2 nodes",
        "Lower bound $139 a month, under today's rules",
        "Prices USD for Linux in eu-west-1 on 2026-08-06",
        "Do not add these up: some overlap. Made together, they save $102 a month.",
        "1 Allow spot in NodePool general: $87.60 a month, high risk",
        "Change The change for spot.",
        "Overlaps with number 2",
        "Not measured 4 more changes that promised less",
        "Idle $657.00 $36.50 -$620.50",
        "Root disks $14.60 $14.60 $0.00",
        "shop $182.50 $87.60 -$94.90",
        "Replaced by 1 NodePool: general",
    ]
    assert list(dict.fromkeys(line for line in single_spaced(output) if line in expected)) == expected


def test_levers_that_were_not_measured_together_count_as_the_best_alone():
    view = advice_view(sample(hourly_saving_together=None))
    assert "a further $87.60 a month" in view.summary
    assert (view.bars[-1].label, view.bars[-1].text) == ("And the best rule change", "$58.40 a month")


def test_what_is_committed_and_not_used_is_a_line_of_the_bill(capsys):
    lines = single_spaced(printed(sample(committed=1, **NO_LEVERS), capsys))
    assert "$730 a month is committed" in " ".join(lines)
    assert {"Committed and not used $0.00 $584.00 +$584.00", "Total $876.00 $730.00 -$146.00"} <= set(lines)


def test_a_levers_commands_are_its_patches_but_for_those_of_a_rollout():
    pod = replace(PATCH, api_version="v1", kind="Pod", namespace="shop", name="web-0")
    patches = [PATCH, pod, replace(pod, dump_only=True)]
    view = advice_view(sample(levers=[lever("spot", "Spot", 0.1, "low", patches=patches)]))
    [listing] = view.sections[0].blocks[0].entries[0].listings
    commands = list(map(shlex.split, listing.lines))
    assert [words[:-1] for words in commands] == [
        ["kubectl", "patch", "nodepool.karpenter.sh/general", "--type=json", "-p"],
        ["kubectl", "patch", "pod/web-0", "--namespace=shop", "--type=json", "-p"],
    ]
    assert json.loads(commands[0][-1]) == PATCH.operations


def test_the_rows_of_the_csv_add_up_to_its_total():
    rows = records(sample())

    def total(column, *kinds):
        return sum(float(row[column]) for row in rows if {row["record"], row["name"]} & set(kinds))

    for column, whole in ("monthlyCostNow", 876), ("monthlyCostAfter", 146):
        for kinds in ["total"], ["part"], ["namespace", "Idle"], ["workload", "Idle"]:
            assert total(column, *kinds) == pytest.approx(whole)
    assert total("monthlyCostNow", "surcharge") == 14.6
    assert [(row["rank"], row["monthlySaving"], row["overlaps"]) for row in rows if row["rank"]] == [
        ("1", "87.6", "2"),
        ("2", "29.2", "1"),
        ("3", "7.3", ""),
    ]


def test_the_frames_hold_hourly_figures():
    tables = render.frames(sample(unpriced_nodes=[UnpricedNode("x", "m9.big")]))
    frames = {name: frame_of(name, tables) for name in tables}
    assert list(frames["levers"].hourly_saving) == [0.12, 0.04, 0.01]
    assert frames["bill"].groupby("is_surcharge").hourly_cost_now.sum().tolist() == pytest.approx([1.2, 0.02])
    for name in "namespaces", "workloads":
        assert frames[name].hourly_cost_after.sum() == pytest.approx(0.15)
    assert frames["unpriced"].to_dict("records") == [{"name": "x", "instance_type": "m9.big"}]


@pytest.mark.parametrize(
    "text",
    [
        "@team",
        "#1",
        "GH-1",
        "<img>&amp;",
        "[a](www.b.example)",
        "www.b.example",
        "a|b",
        "`a`@``b",
        "*a*\\",
        ":x:",
    ],
)
def test_text_from_the_input_stays_text_in_markdown(text):
    page = Rendered(render.to_markdown(named(text), text))
    assert page.tags.isdisjoint({"a", "del", "em", "img", "ol"})
    assert text.rstrip("):") in page.code
    assert text not in page.prose


def test_manifests_cannot_end_their_block_in_markdown():
    page = Rendered(render.to_markdown(sample(proposal=proposal("a\n```\n<img>"))))
    assert "img" not in page.tags
    assert any("kind:" in text and "<img>" in text for text in page.code)


def test_text_from_the_input_cannot_steer_a_terminal_or_a_spreadsheet(capsys):
    output = printed(named("\x1b[2J[red]x"), capsys)
    assert "\x1b" not in output
    assert "\\x1b[2J[red]x" in output
    cells = [cell for row in records(named("=1+1")) for cell in row.values() if "=1+1" in cell]
    assert len(cells) > 5
    assert not any(cell.startswith("=") for cell in cells)


def test_a_large_cluster_fits_a_screen_and_a_comment(capsys):
    names = [f"Deployment team-{number}/app-{number}" for number in range(5000)]
    advice = sample(
        levers=[
            lever("requests", f"Lever {n}", 0.001, "low", range(20), names, [PATCH] * 5000) for n in range(20)
        ],
        workloads=[CostShare(f"team-{n}", "Deployment", f"app-{n}", 1, 6e-5, 3e-5) for n in range(5000)],
        unpriced_nodes=[UnpricedNode(f"node-{n}", f"type-{n}") for n in range(3000)],
    )
    assert len(printed(advice, capsys).splitlines()) < 160
    assert len(render.to_markdown(advice)) < 20_000
    assert sum(row["record"] == "workload" for row in records(advice)) == 5000
