"""A sweep's frame as variants and their figures."""

import math
import numbers
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nodesmith._base.csv import rows_of
from nodesmith._base.text import HOURS_A_MONTH
from nodesmith._results.work import Work
from nodesmith._views.wording import Format, dollars, number, percent, significant, wait

RunRow = Mapping[str, Any]
_MOST_MEASURES = 5
_SAVED_INDEX = "Unnamed: 0"  # What pandas reads back of the index that it wrote to a CSV file.


class Measure(NamedTuple):
    column: str
    label: str
    write: Format
    less_is_better: bool | None = True
    factor: float = 1

    def values(self, runs: Iterable[RunRow]) -> list[float]:
        found = (run.get(self.column, math.nan) for run in runs)
        return [self.factor * float(value) for value in found if _is_number(value) and math.isfinite(value)]

    def mean(self, runs: Iterable[RunRow]) -> float | None:
        values = self.values(runs)
        return statistics.fmean(values) if values else None


# The figures of our own results that a report shows, the most telling first.
_SHOWN = (
    Measure("mean_hourly_cost", "Cost a month", dollars, factor=HOURS_A_MONTH),
    Measure("hourly_cost_after", "Cost a month", dollars, factor=HOURS_A_MONTH),
    Measure("hourly_cost", "Cost a month", dollars, factor=HOURS_A_MONTH),
    Measure("total_cost", "Total cost", dollars),
    Measure("lower_bound", "Lower bound a month", dollars, factor=HOURS_A_MONTH),
    Measure("mean_completion", "Completion, mean", wait),
    Measure("makespan", "Makespan", wait),
    Measure("evictions", "Evictions", number),
    Measure("pending_p99", "Wait (p99)", wait),
    Measure("saving_percent", "Saving on Karpenter-like", percent, False, 0.01),
    Measure("mean_nodes", "Mean nodes", number),
    Measure("new_nodes", "New nodes", number),
    Measure("removed_nodes", "Nodes removed", number, None),
    Measure("cpu_utilisation", "CPU requested", percent, False),
)
_SHOWN_ON_REQUEST = (
    Measure("unschedulable", "Unschedulable", number),
    Measure("served_share", "Work served", percent, False),
    Measure("final_hourly_cost", "Cost a month at the end", dollars, factor=HOURS_A_MONTH),
    Measure("hourly_cost_before", "Cost a month before", dollars, factor=HOURS_A_MONTH),
    Measure("pending_p50", "Wait, median", wait),
    Measure("pending_p90", "Wait (p90)", wait),
    Measure("pending_max", "Longest wait", wait),
    Measure("interruptions", "Spot interruptions", number),
    Measure("nodes_launched", "Nodes launched", number),
    Measure("peak_nodes", "Nodes, at most", number),
    Measure("memory_utilisation", "Memory requested", percent, False),
    Measure("pods_started", "Pods started", number, None),
    Measure("completed_jobs", "Jobs completed", number, False),
    Measure("unfinished_jobs", "Jobs unfinished", number),
    Measure("mean_wait", "Job wait, mean", wait),
    Measure("completion_p99", "Completion (p99)", wait),
    Measure("faults", "Faults", number),
)
_KNOWN = {measure.column: measure for measure in (*_SHOWN, *_SHOWN_ON_REQUEST)}


class Sweep:
    """The runs of a frame, which may have been filtered, or saved and read again."""

    def __init__(self, frame: Any, figures: Sequence[str] | None) -> None:
        names, rows = rows_of(frame)
        columns = [str(name) for name in names]
        self.runs: list[RunRow] = [
            _without_false_saving(dict(zip(columns, row, strict=True))) for row in rows
        ]
        if not self.runs:
            raise ValueError("the frame has no rows")
        if "parameters" in frame.attrs:
            self.parameters = [name for name in frame.attrs["parameters"] if name in columns]
        elif "seed" in columns:
            self.parameters = [name for name in columns[: columns.index("seed")] if name != _SAVED_INDEX]
        else:
            raise ValueError(
                "the frame has neither a column 'seed' after its parameters, nor attrs['parameters']"
            )
        self.varied = [name for name in self.parameters if len(grouped(self.runs, [name])) > 1]
        self.prices = [str(note) for note in frame.attrs.get("prices", []) if note]
        self.failed = [run for run in self.runs if run.get("error")]
        self.finished = [run for run in self.runs if not run.get("error")]
        self.variants = grouped(self.finished, self.parameters)
        numeric = [
            name
            for name in columns
            if name not in (*self.parameters, "seed", _SAVED_INDEX)
            and any(_is_number(run[name]) for run in self.finished)
        ]
        if self.finished and (missing := [name for name in figures or () if name not in numeric]):
            raise ValueError(f"the frame has no figure {missing[0]!r}; it has {', '.join(numeric) or 'none'}")
        self.measures = [
            _KNOWN.get(name) or Measure(name, name, significant, None)
            for name in figures or _telling(numeric)
        ]

    def name_of(self, run: RunRow) -> str:
        return name_of(run, self.varied or self.parameters) or "The only variant"


def grouped(runs: Iterable[RunRow], names: Sequence[str]) -> list[list[RunRow]]:
    """By their values in these columns, in the frame's order."""
    groups = defaultdict(list)
    for run in runs:
        groups[tuple(repr(run[name]) for name in names)].append(run)
    return list(groups.values())


def name_of(run: RunRow, parameters: Sequence[str]) -> str:
    return ", ".join(f"{name}={label(run[name])}" for name in parameters)


def label(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else "none" if value is None else str(value)


def _without_false_saving(run: RunRow) -> RunRow:
    """A stored run may hold a saving against a Karpenter-like policy that ran other work."""
    if "baseline_unschedulable" not in run or Work.of([run]).is_same_as(Work.of([run], "baseline_")):
        return run
    return {**run, "saving_percent": math.nan}


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _telling(columns: Sequence[str]) -> list[str]:
    """A cost, then the experiment's own figures, then the others of ours."""
    ours = [measure.column for measure in _SHOWN if measure.column in columns]
    # With jobs, a run lasts until they are done, so a slower one would look cheaper by the hour.
    costs = (
        ["total_cost"]
        if "completed_jobs" in columns and "total_cost" in columns
        else [name for name in ours if "cost" in name][:1]
    )
    own = [name for name in columns if name.removeprefix("baseline_") not in _KNOWN]
    return [*costs, *own, *(name for name in ours if "cost" not in name)][:_MOST_MEASURES] or list(
        columns[:1]
    )
