"""The report of a sweep, in a browser."""

import pandas
import pytest

import nodesmith
from browsing import TAGS, a_month, amount
from support import ROOT, deployment, load, node_pool, solve


def frame_of(*rows):
    """Without `attrs`, as one that was saved and read again."""
    return pandas.DataFrame(rows, columns=["arch", "seed", "hourly_cost", "unschedulable", "error"])


def test_the_totals_are_those_of_the_frame(show):
    def experiment(headroom, strategy, seed):
        problem = load(node_pool(), deployment("web", 10 + seed, "900m"))
        return solve(problem, strategy=strategy, headroom=headroom)

    grid = {"headroom": [20, 0, 10], "strategy": ["first-fit", "cheapest"]}
    frame = nodesmith.sweep(experiment, grid, seeds=2)
    means = frame.groupby(["headroom", "strategy"])["hourly_cost"].mean()
    report = show(nodesmith.sweep_report(frame))

    best, baseline = report.figure("Cost a month")
    assert (best, amount(baseline)) == (a_month(means.min()), a_month(means[20, "first-fit"]))
    assert amount(report.text("h1")) == round(730 * (means[20, "first-fit"] - means.min()))
    assert [amount(row[1]) for row in report.rows("Variants")] == [a_month(mean) for mean in sorted(means)]
    assert [[amount(cell) for cell in row] for row in report.numbers("Cost a month by headroom")] == [
        [headroom, a_month(means[headroom, "first-fit"]), a_month(means[headroom, "cheapest"])]
        for headroom in (0, 10, 20)
    ]
    assert report.figure("Runs") == (12, "none failed")
    assert "as written in <instance_types>" in report.text(".prices")
    report.assert_fits_every_width()


def test_a_variant_that_is_cheap_by_dropping_pods_does_not_win(show):
    frame = frame_of(("amd64", 0, 3, 0, None), ("none", 0, 0.1, 7, None), ("arm64", 0, 2, 0, None))
    report = show(nodesmith.sweep_report(frame))

    assert report.text("h1") == "The best variant saves $730 a month (33.3%)"
    assert report.rows("Variants")[-1][0].splitlines() == ["arch=none", "7 unschedulable"]
    assert "unschedulable in 1 of 3 variants" in report.text(".alert")


@pytest.mark.parametrize(("second_seed", "doubted"), [(2.95, False), (3.9, True)])
def test_a_saving_within_the_spread_of_the_seeds_is_doubted(show, second_seed, doubted):
    costs = [("amd64", 0, 3), ("amd64", 1, 4), ("arm64", 0, 2), ("arm64", 1, second_seed)]
    report = show(nodesmith.sweep_report(frame_of(*((*cost, 0, None) for cost in costs))))
    assert ("may be chance" in report.text(".summary")) == doubted


def test_the_baseline_and_the_figures_can_be_chosen(show, tmp_path):
    frame = frame_of(("amd64", 0, 3, 0, None), ("arm64", 0, 2, 0, None)).assign(score=[-1.5, 2.25])
    nodesmith.sweep_report(frame, tmp_path / "sweep.html", figures="score", baseline={"arch": "arm64"})
    report = show((tmp_path / "sweep.html").read_text())

    assert report.text("h1") == "Lowest score: \N{MINUS SIGN}1.5"
    assert report.amounts("Variants", 2) == {"arch=amd64 best": -3.75, "arch=arm64 baseline": 0}


def test_markup_in_a_label_a_column_or_an_error_shows_as_text(show):
    frame = frame_of((TAGS, 0, 1, 0, None), (TAGS, 1, None, None, TAGS), ("b", 0, 2, 0, None))
    frame = frame.rename(columns={"arch": TAGS}).assign(**{f"{TAGS}2": 1})
    report = show(nodesmith.sweep_report(frame, title=TAGS))

    report.assert_shows_markup_as_text(".kind", ".summary", "#variants", ".drawing", "#failures", markup=TAGS)
    assert "1 of 3 runs failed" in report.text(".alert")


def test_a_sweep_in_which_every_run_failed_lists_the_errors(show):
    report = show(nodesmith.sweep_report(nodesmith.sweep(lambda size: 1 / 0, {"size": [1, 2]})))
    assert report.amounts("Failed runs", 1) == {"ZeroDivisionError: division by zero": 2}


def test_a_large_grid_has_a_chart_for_each_parameter(show):
    frame = nodesmith.sweep(lambda a, b, c: a * b + len(c), {"a": range(4), "b": range(3), "c": ["x", "yy"]})
    report = show(nodesmith.sweep_report(frame))

    assert report.numbers("value by c") == [["x", "2.5"], ["yy", "3.5"]]
    assert report.page.get_by_role("img").count() == 3


def test_the_manuals_example_runs(show, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "docs" / "reports.md").read_text().split("```python\n")[1].split("```")[0], {})

    assert "headroom=20 (baseline)" in show((tmp_path / "headroom.html").read_text()).text(".bars")
    assert list(pandas.read_csv("headroom.csv")["headroom"]) == [0, 10, 20]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame[:0], {}, "no rows"),
        (lambda frame: frame.drop(columns="seed"), {}, "neither a column 'seed'"),
        (lambda frame: frame, {"figures": ["cost"]}, "no figure 'cost'; it has hourly_cost"),
        (lambda frame: frame, {"baseline": {"arch": "riscv"}}, "no variant .* 'riscv'"),
    ],
)
def test_a_mistake_is_named(change, options, message):
    with pytest.raises(ValueError, match=message):
        nodesmith.sweep_report(change(frame_of(("amd64", 0, 3, 0, None))), **options)
