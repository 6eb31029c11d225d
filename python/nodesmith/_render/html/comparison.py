"""The report of a comparison of policies."""

from statistics import fmean

from nodesmith._base.durations import spelled
from nodesmith._render.html import charts
from nodesmith._render.tables import comparison
from nodesmith._render.tables.simulation import MODEL_ERROR
from nodesmith._results.comparison import ComparisonData, PolicyRuns
from nodesmith._views import remarks
from nodesmith._views.parts import Bar, Cell, Chart, Key, Section, Table, View
from nodesmith._views.wording import duration, hourly, whole


def comparison_page(result: ComparisonData) -> View:
    rows = [[Cell(text) for text in row] for row in comparison.rows_of(result)]
    table = Table("Side by side", comparison.COLUMNS, rows, note=comparison.legend(result), sorts=False)
    seeds = f"{result.seeds[0]} to {result.seeds[-1]}"
    return View(
        kind="Comparison",
        inputs=remarks.inputs(result._problem),
        headline=comparison.headline(result),
        summary=f"{comparison.summary(result)} {MODEL_ERROR}.",
        bars=[] if result.verdict == "unequal work" else [_bar(result.baseline), _bar(result.chosen)],
        figures=[],
        alerts=[*remarks.omitted_alerts(result.omitted), *remarks.warning_alerts(result._problem)],
        prices=remarks.price_notes(result._problem),
        sections=[
            Section("figures", "Cost, evictions and waits", "", [table]),
            Section(
                "setting",
                "What the setting trades",
                "An eviction counts for as much as running an average pod for the time shown.",
                [_chart(result)],
            ),
            remarks.omitted_section(result.omitted),
            remarks.method_section(
                [
                    (
                        "Simulation",
                        f"the controller's own code, for {duration(result.seconds)}, with seeds {seeds}",
                    )
                ],
                result._problem,
            ),
        ],
    )


def _bar(runs: PolicyRuns) -> Bar:
    cost = fmean(runs.mean_hourly_cost)
    return Bar(
        comparison.name_of(runs),
        cost,
        f"{hourly(cost)} an hour",
        "other" if runs.eviction_cost is None else "ours",
    )


def _chart(result: ComparisonData) -> Chart:
    def cluster(runs: PolicyRuns) -> charts.Points:
        label = "" if runs.eviction_cost is None else spelled(runs.eviction_cost)
        return charts.Points(label, runs.evictions, runs.mean_hourly_cost)

    curves = {
        Key("nodesmith", charts.OURS): [cluster(runs) for runs in result.settings],
        Key("Karpenter-like", charts.OTHER, "block"): [cluster(result.baseline)],
    }
    return Chart(
        "Cost against evictions",
        "The hourly cost and the evictions of each run. The table above has their ranges.",
        charts.draw(
            "trade-off",
            charts.curves_through_points(curves),
            charts.Axis("Evictions", whole, True),
            charts.Axis("Dollars an hour", charts.dollar_tick),
            wide=True,
        ),
        list(curves),
        half=False,
    )
