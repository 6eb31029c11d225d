"""Traces from CSV files: our own format, and that of Alibaba's GPU cluster trace."""

import os
import re
from pathlib import Path
from typing import Literal

from nodesmith._base.text import counted
from nodesmith._errors import InputError
from nodesmith._input.gpu_shares import GPU, GPU_SHARE, WHOLE_GPU
from nodesmith._input.sources import File, Source, single_source
from nodesmith._traces.events import (
    SHORT_LABELS,
    Arrival,
    Event,
    PriceChange,
    Scale,
    Shortage,
    SourceLocation,
    is_extended,
)
from nodesmith._traces.numbers import Numbers, split_unit
from nodesmith._traces.table import CsvCell, CsvRow, CsvTable, read_table
from nodesmith._traces.times import DATE_ORDERS, read_length, read_times
from nodesmith._traces.trace import Trace

_ALIBABA_FILE = "openb_pod_list_default.csv"
_ALIBABA_CREDIT = (
    'the format of Alibaba Group\'s GPU cluster trace of 2023 (Weng et al., "Beware of Fragmentation", '
    "USENIX ATC 2023)"
)
_KINDS = ("scale", "pod", "shortage", "price", "end")
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_KIND_BY_FIELD = {"replicas": "scale", "pod": "pod", "factor": "price"}


def read_trace(file: File, *, date_order: Literal["dmy", "mdy", "ymd"] | None = None) -> Trace:
    """Reads a CSV file of replica counts, pods, shortages and price changes.

    The pod list of Alibaba's GPU cluster trace of 2023 is known by its header.

    Args:
        file: A path or an open file; or the folder of Alibaba's trace.
        date_order: For dates such as 01/02/2026, where the file does not show which part is the day.

    Raises:
        InputError: The file cannot be read without guessing. The message names the line.
    """
    if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
        raise TypeError(f"expected a path or an open file, not {type(file).__name__}")
    if date_order not in (None, *DATE_ORDERS):
        raise ValueError(f"date_order must be 'dmy', 'mdy' or 'ymd', not {date_order!r}")
    return trace_from(single_source(file, "<trace>"), date_order)


def trace_from(source: Source, date_order: str | None) -> Trace:
    name, content = os.fsdecode(source.name), source.text
    if content is None:
        try:
            if (Path(name) / _ALIBABA_FILE).is_file():
                name = str(Path(name) / _ALIBABA_FILE)
            content = Path(name).read_bytes()
        except OSError as error:
            raise SourceLocation(name).error(f"cannot be read: {error.strerror}") from None
    return _Reader(read_table(name, content), date_order).trace()


class _Reader:
    def __init__(self, table: CsvTable, date_order: str | None) -> None:
        if "date" in table.fields:
            for row in table.rows:
                row.cells["time"] = " ".join(
                    row.cells[part] for part in ("date", "time") if part in row.cells
                )
        self._table = table
        self._resources = [
            field
            for field in table.fields
            if field in ("cpu", "memory", "ephemeral-storage") or is_extended(field)
        ]
        self._numbers = {field: Numbers(table.column(field), table.separator) for field in table.fields}
        self._kinds = [self._kind(row) for row in table.rows]
        times = [
            row.cell(field)
            for row, kind in zip(table.rows, self._kinds, strict=True)
            for field in ("time", "end")
            if field == "time" or (field in row.cells and kind in ("pod", "shortage"))
        ]
        self._times = read_times(times, table.separator, date_order)
        self._locations: dict[object, SourceLocation] = {}
        self._seen: dict[object, tuple[Event, SourceLocation]] = {}

    def trace(self) -> Trace:
        if "pod" in self._kinds and not self._table.is_alibaba:
            self._table.refuse_near_misses(["cpu", "memory", GPU])
        if {"pod", "shortage"} & set(self._kinds) and not {"duration", "run_time"} & set(self._table.fields):
            self._table.refuse_near_misses(["end", "duration", "run_time"])
        if "run_time" in self._table.fields:
            self._table.refuse_near_misses(["on_eviction"])
        if {"price", "shortage"} & set(self._kinds):
            self._table.refuse_near_misses(["labels"])
        ends = []
        for row, kind in zip(self._table.rows, self._kinds, strict=True):
            try:
                if kind == "end":
                    ends.append(Trace(duration=self._time(row)).duration)
                else:
                    self._add(self._event(row, kind), row.location)
            except InputError:
                raise
            except ValueError as error:
                raise row.location.error(str(error)) from None
        trace = Trace((event for event, _ in self._seen.values()), duration=max(ends, default=None))
        trace._locations = self._locations
        trace._notes = tuple(f"{self._table.header.file}: {note}" for note in self._notes())
        return trace

    def _notes(self) -> list[str]:
        table = self._table
        if table.is_alibaba:
            return [_ALIBABA_CREDIT] + ["the GPU models in gpu_spec are ignored"] * any(
                table.column("gpu_spec")
            )
        notes = [f"ignored the columns {', '.join(table.ignored)}"] if table.ignored else []
        events = [event for event, _ in self._seen.values()]
        bare = [dict(pod.requests) for pod in events if isinstance(pod, Arrival) and not pod.like]
        for resource in ("cpu", "memory"):
            if lacking := sum(resource not in requests for requests in bare):
                notes.append(f"no {resource} is given for {counted(lacking, 'pod')}")
        if any(isinstance(event, Shortage | PriceChange) and not event.labels for event in events):
            notes.append("a shortage or price change without labels holds for every node")
        return notes + ([] if table.rows else ["has no rows"])

    def _kind(self, row: CsvRow) -> str:
        if "event" in row.cells:
            if (kind := row.cells["event"].lower()) not in _KINDS:
                raise row.cell("event").unexpected(f"one of {', '.join(_KINDS)}")
            return kind
        possible = [field for field in _KIND_BY_FIELD if field in self._table.fields]
        given = [field for field in possible if field in row.cells]
        if len(given) > 1:
            raise row.location.error(
                f"has both {given[0]} and {given[1]}; say in a column 'event' which it is"
            )
        if not given:
            raise row.location.error("is missing", " or ".join(possible) or "event")
        return _KIND_BY_FIELD[given[0]]

    def _add(self, event: Event, location: SourceLocation) -> None:
        """A row may be repeated, but not contradicted: the order of the rows would then matter."""
        subject = (
            event.workload
            if isinstance(event, Scale)
            else (event.pod, event.end)
            if isinstance(event, Arrival)
            else (event.labels, getattr(event, "end", None))
        )
        earlier, earlier_location = self._seen.setdefault(
            (type(event), event.time, subject), (event, location)
        )
        if earlier != event:
            raise location.error(f"contradicts line {earlier_location.line}, which has the same time")
        if isinstance(event, Arrival):
            self._locations.setdefault(event, location)
        else:
            self._locations.setdefault(event.workload if isinstance(event, Scale) else event.labels, location)

    def _event(self, row: CsvRow, kind: str) -> Event:
        time = self._time(row)
        if kind == "scale":
            return Scale(time, _name(row, "workload"), self._whole(row.cell("replicas")))
        if kind == "shortage":
            return Shortage(time, self._labels(row), end=self._end(row))
        if kind == "price":
            if self._end(row) is not None:
                raise row.location.error("a price change has no end; add a row with the factor 1", "end")
            return PriceChange(time, self._factor(row.cell("factor")), self._labels(row))
        if row is self._table.rows[-1] and row.cells.get("pod", "").lower() in _TOTALS:
            raise row.location.error("looks like a row of totals; remove it, or give the pod's namespace")
        like = next((_name(row, field) for field in ("like", "workload") if field in row.cells), None)
        on_eviction = row.cells.get("on_eviction", "restart").lower()
        if on_eviction not in ("restart", "resume"):
            raise row.cell("on_eviction").unexpected("restart or resume")
        return Arrival(
            time,
            _name(row, "pod"),
            self._requests(row),
            end=self._end(row),
            like=like,
            run_time=self._length(row, "run_time"),
            on_eviction="resume" if on_eviction == "resume" else "restart",
        )

    def _time(self, row: CsvRow) -> float:
        return self._times[row.cells["time"]]

    def _end(self, row: CsvRow) -> float | None:
        if "end" in row.cells:
            return self._times.get(row.cells["end"], 0)
        length = self._length(row, "duration")
        return None if length is None else self._time(row) + length

    def _length(self, row: CsvRow, field: str) -> float | None:
        if field not in row.cells:
            return None
        if (length := read_length(row.cell(field), self._numbers[field])) is None:
            raise row.cell(field).unexpected("seconds, or a length such as 1h30m")
        return length

    def _whole(self, cell: CsvCell) -> int:
        number = self._numbers[cell.field].plain(cell)
        if number is None or not float(number).is_integer() or float(number) < 0:
            raise cell.unexpected("a whole number of 0 or more")
        return int(float(number))

    def _factor(self, cell: CsvCell) -> float:
        count, unit = split_unit(cell.text)
        number = self._numbers[cell.field].plain(cell._replace(text=count))
        # `+20%` is a change and `120%` a factor, and `20%` may be either.
        if number is None or unit.lower() not in ("", "x"):
            raise cell.unexpected("a number such as 1.2, for a fifth more")
        return float(number)

    def _requests(self, row: CsvRow) -> dict[str, str]:
        requests = {field: self._quantity(row.cell(field)) for field in self._resources if field in row.cells}
        if self._table.is_alibaba:
            requests["cpu"] = f"{self._whole(row.cell('cpu_milli'))}m"
            requests["memory"] = f"{self._whole(row.cell('memory_mib'))}Mi"
            if requests.get(GPU) == "0":
                del requests[GPU]
            elif "gpu_milli" in row.cells and 0 < (share := self._whole(row.cell("gpu_milli"))) < WHOLE_GPU:
                requests.pop(GPU, None)
                requests[GPU_SHARE] = str(share)
        return requests

    def _quantity(self, cell: CsvCell) -> str:
        count, unit = split_unit(cell.text)
        number = self._numbers[cell.field].plain(cell._replace(text=count))
        if number is None:
            raise cell.unexpected("a quantity, such as 4, 500m or 16Gi")
        if re.fullmatch("[kmgtp]ib?", unit.lower()):
            unit = f"{unit[0].upper()}i"
        elif re.fullmatch("[mgtp]b|[gtp]", unit.lower()):
            unit = unit[0].upper()
        return (number.rstrip("0").rstrip(".") or "0" if re.fullmatch(r"\d*\.\d*", number) else number) + unit

    def _labels(self, row: CsvRow) -> dict[str, str]:
        # Without its column, a shortage that was meant for one zone would hold everywhere.
        for heading in self._table.ignored:
            if (key := re.sub(r"[\W_]+", "-", heading.lower())) in SHORT_LABELS:
                raise self._table.header.error(f"put {heading!r} into the column 'labels', as {key}=VALUE")
        labels: dict[str, str] = {}
        for pair in re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", row.cells.get("labels", ""))):
            key, _, value = pair.partition("=")
            key = SHORT_LABELS.get(key.lower().replace("_", "-"), key)
            if key.lower() in SHORT_LABELS.values():
                key, value = key.lower(), value.lower()
            if not key or not value or key in labels:
                raise row.cell("labels").unexpected(
                    "one value for each key, as in zone=us-east-1a capacity-type=spot"
                )
            labels[key] = value
        return labels


def _name(row: CsvRow, field: str) -> str:
    """Kubernetes' names are in lower case."""
    name = row.cell(field).text
    if "/" not in name and "namespace" in row.cells:
        name = f"{row.cells['namespace']}/{name}"
    return name.lower()
