"""A trace as CSV."""

import io
from collections.abc import Sequence

from nodesmith._base.csv import write_rows
from nodesmith._input.gpu_shares import GPU
from nodesmith._traces.events import Arrival, Event, PriceChange, Scale, Shortage
from nodesmith._traces.table import VERSION

_COLUMNS = [
    "time",
    "event",
    "workload",
    "replicas",
    "pod",
    "end",
    "run_time",
    "on_eviction",
    "like",
    "labels",
    "factor",
]


def as_csv(events: Sequence[Event], duration: float | None) -> str:
    rows = [_row(event) for event in events]
    if duration is not None:
        rows.append({"time": _seconds(duration), "event": "end"})
    used = {"time", "event"} | {column for row in rows for column, cell in row.items() if cell}
    columns = [column for column in _COLUMNS if column in used] + sorted(used.difference(_COLUMNS))
    text = io.StringIO()
    write_rows(text, columns, ([row.get(column) for column in columns] for row in rows))
    return f"# nodesmith trace v{VERSION}\n{text.getvalue()}"


def _row(event: Event) -> dict[str, str]:
    match event:
        case Scale():
            cells = {"event": "scale", "workload": event.workload, "replicas": str(event.replicas)}
        case Arrival():
            cells = {"event": "pod", "pod": event.pod, "end": _seconds(event.end), "like": event.like or ""}
            cells |= {
                "run_time": _seconds(event.run_time),
                "on_eviction": "resume" * (event.on_eviction == "resume"),
            }
            cells |= {"gpu" if resource == GPU else resource: amount for resource, amount in event.requests}
        case Shortage():
            cells = {"event": "shortage", "end": _seconds(event.end), "labels": _labels(event)}
        case PriceChange():
            cells = {"event": "price", "factor": repr(event.factor), "labels": _labels(event)}
    return {"time": _seconds(event.time), **cells}


def _seconds(time: float | None) -> str:
    """With the unit, so that it can never be taken for a date."""
    return "" if time is None else f"{time:.6f}".rstrip("0").rstrip(".") + "s"


def _labels(event: Shortage | PriceChange) -> str:
    return " ".join(f"{key}={value}" for key, value in event.labels)
