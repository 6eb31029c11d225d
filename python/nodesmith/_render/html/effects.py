"""Charts of what a sweep's parameters do to its figures."""

import math
from collections.abc import Sequence

from nodesmith._render.html import charts
from nodesmith._render.html.variants import Measure, RunRow, Sweep, grouped, label, name_of
from nodesmith._views.parts import Cell, Chart, Key, Section, Table
from nodesmith._views.wording import dollars, figure, percent, wait

_MOST_CHARTS = 4
_MOST_CATEGORIES = 10
_STYLES = (
    (charts.OURS, "solid"),
    (charts.OTHER, "dashed"),
    ("#12806a", "dotted"),
    ("#9a3fb0", "solid"),
    ("#3d4a57", "dashed"),
)


def effects_section(sweep: Sweep) -> Section:
    """Each figure along the parameter with the most values or, in a large grid, the first along each."""
    counts = {name: len(grouped(sweep.finished, [name])) for name in sweep.parameters}
    varied = [name for name in sweep.parameters if counts[name] > 1]
    drawable = [
        name for name in varied if counts[name] <= _MOST_CATEGORIES or _is_numeric(sweep.finished, name)
    ]
    blocks, introduction = [], ""
    if drawable:
        along = max(drawable, key=counts.__getitem__)
        others = [name for name in varied if name != along]
        if len(grouped(sweep.finished, others)) <= len(_STYLES):
            blocks = [
                _chart(sweep.finished, measure, along, others) for measure in sweep.measures[:_MOST_CHARTS]
            ]
            if len(sweep.finished) > len(sweep.variants):
                introduction = "Each value is the mean over the seeds, and its whisker spans them all."
        else:
            blocks = [_chart(sweep.finished, sweep.measures[0], name, []) for name in drawable]
            introduction = "Each value is the mean of all runs with that setting, and its whisker spans them."
    return Section("effects", "What the parameters do", introduction, blocks)


def _is_numeric(runs: Sequence[RunRow], name: str) -> bool:
    return all(type(run[name]) in (int, float) and math.isfinite(run[name]) for run in runs)


def _chart(runs: Sequence[RunRow], measure: Measure, along: str, others: Sequence[str]) -> Chart:
    places = [group[0][along] for group in grouped(runs, [along])]
    as_lines = len(places) > 2 and _is_numeric(runs, along)
    if as_lines:
        places.sort()
    sides = [(name_of(group[0], others) or "nodesmith", group, measure) for group in grouped(runs, others)]
    baseline = measure._replace(column=f"baseline_{measure.column}")
    if len(sides) == 1 and baseline.values(runs):
        sides.append(("Karpenter-like", list(runs), baseline))
    spreads = []
    for (name, group, read), (colour, line) in zip(sides, _STYLES, strict=False):
        found = {repr(part[0][along]): read.values(part) for part in grouped(group, [along])}
        key = Key(name if len(sides) > 1 else measure.label, colour, line if as_lines else "block")
        spreads.append(charts.Spread(key, [found.get(repr(place), []) for place in places]))
    labels = [label(place) for place in places]
    title = f"{measure.label} by {along}"
    ticks = {dollars: charts.dollar_tick, percent: charts.share_tick}.get(measure.write, charts.plain_tick)
    rows = [
        [Cell(name, at), *(figure(spread.means()[at], measure.write) for spread in spreads)]
        for at, name in enumerate(labels)
    ]
    return Chart(
        title,
        f"{title}, from {labels[0]} to {labels[-1]}. The numbers follow.",
        charts.draw(
            f"{measure.column} {along}",
            charts.lines_with_whiskers(places, spreads)
            if as_lines
            else charts.bars_with_whiskers(labels, spreads),
            charts.Axis(along, charts.plain_tick),
            charts.Axis("Seconds" if measure.write is wait else measure.label, ticks),
        ),
        [spread.key for spread in spreads] if len(spreads) > 1 else [],
        Table(title, [along, *(spread.key.label for spread in spreads)], rows),
    )
