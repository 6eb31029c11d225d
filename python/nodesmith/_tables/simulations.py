"""The tables of a simulation."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from nodesmith._durations import spelled
from nodesmith._simulation import Simulation, Timeline, WorkloadCost
from nodesmith._tables import notebook
from nodesmith._tables.frames import Rows, frame_of, rows_of
from nodesmith._tables.plans import reason_table

if TYPE_CHECKING:
    import pandas

POLICY_NAMES = {"nodesmith": "nodesmith", "karpenter": "Karpenter-like"}
_FIGURES: dict[str, Callable[[Simulation], str]] = {
    "Cost, $": lambda run: f"{run.total_cost:,.2f}",
    "$/hour, mean / last": lambda run: f"{run.mean_hourly_cost:,.3f} / {run.final_hourly_cost:,.3f}",
    "Nodes, mean / peak": lambda run: f"{run.mean_nodes:,.1f} / {run.peak_nodes:,}",
    "Nodes launched": lambda run: f"{run.nodes_launched:,}",
    "CPU / memory requested": lambda run: f"{run.cpu_utilisation:.0%} / {run.memory_utilisation:.0%}",
    "Pods started": lambda run: f"{run.pods_started:,}",
    "Pending, p50 / p90": lambda run: _times(run.pending_seconds.p50, run.pending_seconds.p90),
    "Pending, p99 / most": lambda run: _times(run.pending_seconds.p99, run.pending_seconds.max),
    "Evictions": lambda run: f"{run.evictions:,}",
    "Spot interruptions": lambda run: f"{run.interruptions:,}",
    "Unschedulable at the end": lambda run: f"{len(run.unschedulable):,}",
}


def simulation_frame(result: Simulation, table: str) -> "pandas.DataFrame":
    def for_each_policy(rows: Callable[[Simulation], Rows]) -> Callable[[], Rows]:
        return lambda: Rows(
            {"policy": str, **rows(result).columns},
            ([run.policy, *row] for run in runs_of(result) for row in rows(run).values),
        )

    tables = {
        "timeline": _timeline,
        "summary": _summary,
        "workloads": lambda run: rows_of(WorkloadCost, run.cost_by_workload),
        "unschedulable": lambda run: Rows(
            {"pod": str, "reason": str}, map(dataclasses.astuple, run.unschedulable)
        ),
    }
    return frame_of(table, {name: for_each_policy(rows) for name, rows in tables.items()})


def simulation_html(result: Simulation) -> str:
    headline = f"${result.total_cost:,.2f} in {spelled(result.seconds)}"
    if (percent := result.saving_percent) is not None:
        headline += f", {abs(percent):.1f}% {'below' if percent >= 0 else 'above'} the Karpenter-like policy"
    rows = figure_rows(result)
    reasons = [(reason, len(pods)) for reason, pods in pods_by_reason(result)]
    return notebook.output(
        notebook.heading(headline),
        notebook.table(["", *(POLICY_NAMES[run.policy] for run in runs_of(result))], rows, most=len(rows)),
        reason_table("Unschedulable at the end", "Pods", reasons),
    )


def runs_of(result: Simulation) -> list[Simulation]:
    return [result, result.baseline] if result.baseline else [result]


def figure_rows(result: Simulation) -> list[list[str]]:
    """A name, and its figure under each policy."""
    return [[name, *map(figure, runs_of(result))] for name, figure in _FIGURES.items()]


def pods_by_reason(result: Simulation) -> list[tuple[str, list[str]]]:
    """The most common first."""
    groups = defaultdict(list)
    for pod in result.unschedulable:
        groups[pod.reason].append(pod.name)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _timeline(run: Simulation) -> Rows:
    columns = dict.fromkeys(Timeline.__slots__, float) | {"evictions": int}
    return Rows(columns, zip(*(getattr(run.timeline, name) for name in columns), strict=True))


def _summary(run: Simulation) -> Rows:
    figures = run._figures()
    return Rows({name: type(value) for name, value in figures.items()}, [list(figures.values())])


def _times(*seconds: float) -> str:
    return " / ".join(spelled(round(each)) for each in seconds)
