"""A simulation for people to read."""

import bisect
import functools
import math
import operator
from collections.abc import Iterator, Sequence

from nodesmith._base.durations import DAY, HOUR, MINUTE, spelled
from nodesmith._render.tables.simulation import (
    MODEL_ERROR,
    figure_rows,
    policy_name,
    runs_of,
    unequal_work,
    unschedulable_by_title,
    work_left_out,
)
from nodesmith._render.terminal.layout import Row, Terminal, hourly, hourly_and_monthly, reason_rows
from nodesmith._results.reasons import reasons_of
from nodesmith._results.simulation import SimulationData

_MOST_PERIODS = 14
_PERIODS = (
    MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    *(n * DAY for n in (1, 7, 14, 28, 365)),
)
_MOST_WORKLOADS = 5
_MOST_REASONS = 10


def print_simulation(result: SimulationData) -> None:
    terminal = Terminal()
    terminal.facts(_bill(result))
    terminal.line()
    policies = [policy_name(run).upper() for run in runs_of(result)]
    terminal.table(["", *policies], map(Row, figure_rows(result)), text_columns=1)
    terminal.line()
    header = ["UNTIL", "PODS", "PENDING", "NODES", "CPU", "MEM", "EVICTED", "$/HOUR"]
    terminal.table(header + policies[1:], _periods(result), text_columns=1)
    if result.total_cost:
        terminal.line()
        terminal.table(["WORKLOAD", "$", "SHARE"], _workloads(result), text_columns=1)
    for title, run in unschedulable_by_title(result).items():
        reasons = reasons_of(((pod.name, pod.reason) for pod in run.unschedulable), examples=1)
        terminal.section(title, reason_rows(reasons, "pod", _MOST_REASONS), "bold red")
    terminal.omitted(result.omitted)


def _bill(result: SimulationData) -> Iterator[Row]:
    rate = hourly_and_monthly(result.mean_hourly_cost)
    yield Row(["Cost", f"${result.total_cost:,.2f} in {spelled(result.seconds)}: {rate}"], "bold")
    if left_out := work_left_out(result):
        yield Row(["Left out", left_out], "red")
    if result._work_differs():
        yield Row(["Saving", f"None is given. {unequal_work(result)}"], "bold")
    elif result.baseline and (percent := result.saving_percent) is not None:
        difference = abs(result.baseline.total_cost - result.total_cost)
        sentence = f"${difference:,.2f} ({abs(percent):.1f}%) against the Karpenter-like policy"
        yield Row(["Saving" if percent >= 0 else "Increase", sentence], "bold")
        yield Row(["Model", MODEL_ERROR])
    for note in result._problem._price_notes():
        yield Row(["Prices", note])


def _periods(result: SimulationData) -> Iterator[Row]:
    """The time line's points, gathered into a few round periods."""
    line = result.timeline
    period = next(length for length in _PERIODS if result.seconds / length <= _MOST_PERIODS)
    lengths = [end - start for start, end in zip((0, *line.seconds), line.seconds, strict=False)]
    first = 0
    while first < len(lengths):
        part = slice(
            first, bisect.bisect_right(line.seconds, math.ceil(line.seconds[first] / period) * period)
        )
        mean = functools.partial(_mean, lengths, part)
        cells = [
            spelled(line.seconds[part][-1]),
            f"{mean(line.pods):,.0f}",
            f"{mean(line.pending_pods):,.1f}",
            f"{mean(line.nodes):,.1f}",
            f"{mean(line.cpu_utilisation):.0%}",
            f"{mean(line.memory_utilisation):.0%}",
            f"{sum(line.evictions[part]):,}",
            hourly(mean(line.hourly_cost)),
        ]
        yield Row(cells + ([hourly(mean(result.baseline.timeline.hourly_cost))] if result.baseline else []))
        first = part.stop


def _mean(lengths: Sequence[float], part: slice, values: Sequence[float]) -> float:
    return math.fsum(map(operator.mul, values[part], lengths[part])) / sum(lengths[part])


def _workloads(result: SimulationData) -> Iterator[Row]:
    by_cost = sorted(result.cost_by_workload, key=lambda entry: -entry.cost)
    shares = [
        (f"{entry.namespace}/{entry.workload or '(no workload)'}", entry.cost)
        for entry in by_cost[:_MOST_WORKLOADS]
    ]
    if rest := by_cost[_MOST_WORKLOADS:]:
        shares.append((f"{len(rest):,} more", sum(entry.cost for entry in rest)))
    for name, cost in [*shares, ("Idle", result.idle_cost)]:
        yield Row([name, f"{cost:,.2f}", f"{cost / result.total_cost:.0%}"])
