"""The report of a simulation."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nodesmith._base.durations import DAY, HOUR, MINUTE
from nodesmith._base.text import SAME_COST, counted
from nodesmith._render.html import charts
from nodesmith._render.tables.simulation import (
    MODEL_ERROR,
    job_rows,
    policy_name,
    unequal_work,
    unschedulable_by_title,
    work_left_out,
)
from nodesmith._results.fleet import WorkloadKey
from nodesmith._results.simulation import SimulationData
from nodesmith._results.work import share_text
from nodesmith._views import remarks
from nodesmith._views.costs import Bill, costs_section
from nodesmith._views.parts import Alert, Bar, Cell, Chart, Figure, Key, Section, Table, View
from nodesmith._views.wording import (
    Format,
    a_month,
    change,
    dollars,
    duration,
    figure,
    hourly,
    in_brackets,
    monthly,
    number,
    percent,
    points,
    round_dollars,
    tone_of_saving,
    wait,
    whole,
)

_MOST_POINTS = 720
_MODEL = (
    "a model of Karpenter's decisions (first fit, and its way of consolidating), and not Karpenter itself"
)


class _Line(NamedTuple):
    field: str  # Of Timeline.
    title: str
    axis: charts.Axis
    write: Format


_SHARE = charts.Axis("Share of allocatable", charts.share_tick)
_LINES = (
    _Line("hourly_cost", "Cost", charts.Axis("Dollars an hour", charts.dollar_tick), hourly),
    _Line("nodes", "Nodes", charts.Axis("Nodes", whole, True), number),
    _Line("pods", "Pods", charts.Axis("Pods", whole, True), number),
    _Line("cpu_utilisation", "CPU requested", _SHARE, percent),
    _Line("memory_utilisation", "Memory requested", _SHARE, percent),
    _Line("pending_pods", "Pods that wait for a node", charts.Axis("Pods", charts.plain_tick), number),
    _Line("evictions", "Evictions", charts.Axis("Evictions so far", whole, True), whole),
)

# A name, how to read it, how to write it, and whether less is better.
_MEASURES: Sequence[tuple[str, Callable[[SimulationData], float], Format, bool | None]] = (
    ("Total cost", lambda run: run.total_cost, dollars, True),
    ("Mean cost an hour", lambda run: run.mean_hourly_cost, hourly, True),
    ("Cost an hour at the end", lambda run: run.final_hourly_cost, hourly, True),
    ("CPU requested", lambda run: run.cpu_utilisation, percent, False),
    ("Memory requested", lambda run: run.memory_utilisation, percent, False),
    ("Nodes, on average", lambda run: run.mean_nodes, number, None),
    ("Nodes, at most", lambda run: run.peak_nodes, whole, None),
    ("Nodes launched", lambda run: run.nodes_launched, whole, None),
    ("Pods started", lambda run: run.pods_started, whole, None),
    ("Evictions", lambda run: run.evictions, whole, True),
    ("Spot interruptions", lambda run: run.interruptions, whole, True),
    ("Wait for a node, median", lambda run: run.pending_seconds.p50, wait, True),
    ("Wait, 90th percentile", lambda run: run.pending_seconds.p90, wait, True),
    ("Wait, 99th percentile", lambda run: run.pending_seconds.p99, wait, True),
    ("Longest wait", lambda run: run.pending_seconds.max, wait, True),
    ("Unschedulable pods", lambda run: len(run.unschedulable), whole, True),
)


def simulation_page(run: SimulationData) -> View:
    sides = [run] if run.baseline is None else [run.baseline, run]
    return View(
        kind="Simulation",
        inputs=remarks.inputs(run._problem),
        headline=_headline(run),
        summary=_summary(run) + ("" if run.saving_percent is None else f" {MODEL_ERROR}."),
        bars=[
            Bar(
                policy_name(side),
                side.total_cost,
                round_dollars(side.total_cost),
                "ours" if side is run else "other",
            )
            for side in sides
            if run.baseline and not run._work_differs()
        ],
        figures=list(_figures(run)),
        alerts=_alerts(run),
        prices=remarks.price_notes(run._problem),
        sections=[
            _timeline_section(run),
            Section(
                "figures", "Side by side" if run.baseline else "In figures", "", _measure_tables(run, sides)
            ),
            costs_section("Over the whole time.", [_bill(side) for side in sides]),
            remarks.unschedulable_section(
                {title: side.unschedulable for title, side in unschedulable_by_title(run).items()}
            ),
            remarks.omitted_section(run.omitted),
            remarks.method_section(_settings(run), run._problem),
        ],
    )


def _headline(run: SimulationData) -> str:
    span = duration(run.seconds)
    if run.baseline is None:
        return f"The nodes cost {round_dollars(run.total_cost)} in {span}"
    if run._work_differs():
        return "The costs of the two policies cannot be compared"
    saving = run.baseline.total_cost - run.total_cost
    if abs(saving) <= SAME_COST:
        return f"Both policies cost {round_dollars(run.total_cost)} in {span}"
    amount = round_dollars(abs(saving)) + in_brackets(saving, run.baseline.total_cost)
    outcome = f"saves {amount}" if saving > 0 else f"costs {amount} more"
    caveat = "" if run._work().is_whole else ", on the part of the work that ran"
    return f"{run.policy} {outcome} in {span}{caveat}"


def _summary(run: SimulationData) -> str:
    rate = f"At that rate the nodes cost {a_month(run.mean_hourly_cost)}"
    if run.baseline is None:
        return f"Simulated under the {policy_name(run)} policy. {rate}."
    return (
        f"The same load was simulated under {run.policy} and under a Karpenter-like policy. {rate}, "
        f"against {a_month(run.baseline.mean_hourly_cost)}. "
        f"{run.policy} makes {counted(run.evictions, 'eviction')}, against {run.baseline.evictions:,}."
    )


def _figures(run: SimulationData) -> Iterator[Figure]:
    def beside(label: str, write: Callable[[SimulationData], str]) -> Figure:
        return Figure(label, write(run), f"Karpenter-like: {write(run.baseline)}" if run.baseline else "")

    yield beside("Total cost", lambda side: dollars(side.total_cost))
    if run._work_differs():
        yield beside("Work served", lambda side: share_text(side._work().served_share))
    elif run.baseline:
        saving = run.baseline.mean_hourly_cost - run.mean_hourly_cost
        yield Figure("Saving a month", monthly(saving), f"{hourly(saving)} an hour", tone_of_saving(saving))
    yield beside("CPU requested", lambda side: f"{side.cpu_utilisation:.0%}")
    yield beside("Evictions", lambda side: whole(side.evictions))
    yield beside("Wait for a node (p99)", lambda side: wait(side.pending_seconds.p99))


def _alerts(run: SimulationData) -> list[Alert]:
    left_out = work_left_out(run)
    texts = [
        f"{left_out}. The cost leaves out what did not run." if left_out else "",
        unequal_work(run) if run._work_differs() else "",
    ]
    section = "unschedulable" if unschedulable_by_title(run) else "time"
    alerts = [Alert(text, section) for text in texts if text]
    return [*alerts, *remarks.omitted_alerts(run.omitted), *remarks.warning_alerts(run._problem)]


def _measure_tables(run: SimulationData, sides: Sequence[SimulationData]) -> list[Table]:
    rows = []
    # With less work, a lower figure is no better.
    has_changes = run.baseline is not None and not run._work_differs()
    for name, read, write, less_is_better in _MEASURES:
        values = [read(side) for side in sides]
        row = [Cell(name), *(figure(value, write) for value in values)]
        if has_changes:
            row.append(change(values[0], values[1], points if write is percent else write, less_is_better))
        rows.append(row)
    rows += [[*map(Cell, texts), *[Cell("")] * has_changes] for texts in job_rows(sides)]
    columns = [
        "Measure",
        *(policy_name(side) for side in sides),
        *(["Change"] if has_changes else []),
    ]
    return [
        Table(title, columns, part, half=True, sorts=False)
        for title, part in (("Cost and nodes", rows[:8]), ("Disruption and waiting", rows[8:]))
    ]


def _bill(run: SimulationData) -> Bill:
    parts = {WorkloadKey(entry.namespace, entry.workload): entry.cost for entry in run.cost_by_workload}
    return Bill(policy_name(run), run.total_cost, parts)


def _settings(run: SimulationData) -> Iterator[tuple[str, str]]:
    yield (
        "Simulation",
        f"the controller's own code, for {duration(run.seconds)} of virtual time, with seed {run.seed}",
    )
    if run.baseline or run.policy == "karpenter":
        yield "Karpenter-like", _MODEL
    settings = run._document["settings"]
    boot = " to ".join(dict.fromkeys(map(duration, settings["bootSeconds"])))
    yield "Nodes", f"each is paid for from its launch, and takes pods after {boot}"
    rate = settings["interruptionRate"]
    taken = f"is taken back after {duration(HOUR / rate)}, on average" if rate else "is never taken back"
    yield "Spot", f"a node {taken}"
    yield from remarks.resilience_settings(settings["keepApart"], settings["headroom"])
    if settings["minSaving"]:
        yield "Moves", f"each must save {settings['minSaving']:g}% of the price of the nodes that it removes"
    if cost := settings.get("evictionCostSeconds"):
        yield "Evictions", f"each counts for as much as running an average pod for {duration(cost)}"


def _timeline_section(run: SimulationData) -> Section:
    ends = run.timeline.seconds
    if not ends:
        return Section("time", "Over time", "", [])
    stride = math.ceil(len(ends) / _MOST_POINTS)
    edges = [0, *ends[stride - 1 : -1 : stride], ends[-1]]
    sides = [run] if run.baseline is None else [run, run.baseline]
    introduction = f"Each step of a line is the mean of {duration(edges[1])}. Evictions are added up."
    return Section("time", "Over time", introduction, [_chart(line, sides, edges) for line in _LINES])


def _chart(line: _Line, sides: Sequence[SimulationData], edges: Sequence[float]) -> Chart:
    span = edges[-1]
    unit, length = (
        ("Days", DAY) if span > 3 * DAY else ("Hours", HOUR) if span > 3 * HOUR else ("Minutes", MINUTE)
    )
    styles = [(charts.OURS, "solid"), (charts.OTHER, "dashed")]
    series = [
        charts.Series(Key(policy_name(side), *style), _resampled(side, line.field, edges))
        for side, style in zip(sides, styles, strict=False)
    ]
    rows = [
        [Cell(f"Until {_clock(end, span)}", end), *(figure(values[at], line.write) for _, values in series)]
        for at, end in enumerate(edges[1:])
    ]
    ranges = (
        f"{key.label} from {line.write(min(values))} to {line.write(max(values))}" for key, values in series
    )
    is_main = line is _LINES[0]
    return Chart(
        line.title,
        f"{line.title} over {duration(span)}: {'; '.join(ranges)}.",
        charts.draw(
            line.field,
            charts.steps([edge / length for edge in edges], series),
            charts.Axis(f"{unit} from the start", charts.plain_tick),
            line.axis,
            wide=is_main,
        ),
        [key for key, _ in series] if len(series) > 1 else [],
        Table(line.title, ["Time", *(key.label for key, _ in series)], rows),
        follows_pointer=True,
        half=not is_main,
    )


def _resampled(run: SimulationData, field: str, edges: Sequence[float]) -> list[float]:
    """The mean between each two edges, or for evictions the count until the later."""
    ends, values = run.timeline.seconds, getattr(run.timeline, field)
    cuts = [bisect.bisect_right(ends, edge) for edge in edges]
    if field == "evictions":
        so_far = [0, *itertools.accumulate(values)]
        return [so_far[cut] for cut in cuts[1:]]
    areas = [value * (end - start) for value, start, end in zip(values, (0, *ends), ends, strict=False)]
    return [
        sum(areas[first:last]) / (end - start)
        for (first, last), (start, end) in zip(
            itertools.pairwise(cuts), itertools.pairwise(edges), strict=True
        )
    ]


def _clock(seconds: float, span: float) -> str:
    """`2 d 05:30`, or `05:30:10` in a short run."""
    days, rest = divmod(round(seconds), DAY)
    time = f"{rest // HOUR:02}:{rest % HOUR // MINUTE:02}"
    return f"{days} d {time}" if span >= DAY else f"{time}:{rest % MINUTE:02}"
