"""The four things that can happen in a trace."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from nodesmith import _engine
from nodesmith._base.durations import Duration, seconds_of
from nodesmith._errors import InputError, require, require_one_of
from nodesmith._input.gpu_shares import GPU, as_request
from nodesmith._input.requirements import ARCH, CAPACITY_TYPE, INSTANCE_TYPE, ZONE

MOST_REPLICAS = 1_000_000
_MEBIBYTE = 1 << 20
SHORT_LABELS = {"zone": ZONE, "capacity-type": CAPACITY_TYPE, "instance-type": INSTANCE_TYPE, "arch": ARCH}

Pairs: TypeAlias = tuple[tuple[str, str], ...]


class SourceLocation(NamedTuple):
    """Where in a file something is written."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def error(self, message: str, field: str = "") -> InputError:
        text = ": ".join(filter(None, [str(self), field, message]))
        return InputError(text, self.file, self.line, field=field)


Place = SourceLocation  # The name that stored pickles of traces have for it.


def _fill(event: object, **fields: Any) -> None:
    for name, value in fields.items():
        object.__setattr__(event, name, value)


@dataclass(frozen=True, slots=True, init=False)
class Scale:
    """From `time` on, a workload has so many replicas.

    Times are from the start: seconds, a timedelta, or text such as `1h30m`. A workload is `namespace/name`,
    or a name that only one namespace has.
    """

    time: float
    workload: str
    replicas: int

    def __init__(self, time: Duration, workload: str, replicas: int) -> None:
        if not 0 <= (count := operator.index(replicas)) <= MOST_REPLICAS:
            raise ValueError(f"replicas must be from 0 to {MOST_REPLICAS:,}, not {count}")
        _fill(self, time=seconds_of("time", time), workload=_name("workload", workload), replicas=count)


@dataclass(frozen=True, slots=True, init=False)
class Arrival:
    """A pod arrives at `time`, and departs at `end`, after its `run_time`, or never.

    If it is evicted, it is made again.

    Attributes:
        pod: `namespace/name`, or a name in the namespace of `like`, else in `default`.
        requests: Given as a mapping of quantities, as in a manifest. They replace those of `like`. Pods
            with a fraction of a GPU, as in `{"gpu": 0.5}`, share a card.
        like: A workload whose pod template it takes.
        run_time: It is a job, which is done when it has run for so long. Waiting delays it.
        on_eviction: Whether a job's successor starts over, or goes on where it was stopped.
    """

    time: float
    pod: str
    requests: Pairs
    end: float | None
    like: str | None
    run_time: float | None
    on_eviction: Literal["restart", "resume"]

    def __init__(
        self,
        time: Duration,
        pod: str,
        requests: Mapping[str, str | float] | Pairs = (),
        *,
        end: Duration | None = None,
        like: str | None = None,
        run_time: Duration | None = None,
        on_eviction: Literal["restart", "resume"] = "restart",
    ) -> None:
        require(end is None or run_time is None, f"pod {pod} has both an end and a run time")
        require_one_of("on_eviction", on_eviction, ("restart", "resume"))
        require(run_time is not None or on_eviction == "restart", f"pod {pod} has no run time to resume")
        if not requests and like is None:
            raise ValueError(
                f"pod {pod} needs requests, such as cpu and memory, or a workload that it is like"
            )
        start = seconds_of("time", time)
        _fill(
            self,
            time=start,
            pod=_name("pod", pod),
            requests=tuple(sorted(_request(*request) for request in dict(requests).items())),
            end=_end(start, end),
            like=None if like is None else _name("like", like),
            run_time=None if run_time is None else seconds_of("run_time", run_time),
            on_eviction=on_eviction,
        )


def _state_of_arrival(pod: Arrival) -> list[object]:
    state = [getattr(pod, name) for name in Arrival.__slots__]
    return state[:-2] if pod.run_time is None else state


def _restore_arrival(pod: Arrival, state: list[object]) -> None:
    _fill(
        pod,
        **{"run_time": None, "on_eviction": "restart"} | dict(zip(Arrival.__slots__, state, strict=False)),
    )


# Pickles and sweep checkpoints of format 1 have no run time. Python 3.10's `dataclass` would replace methods.
Arrival.__getstate__ = _state_of_arrival  # type: ignore[assignment,method-assign]
Arrival.__setstate__ = _restore_arrival  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True, init=False)
class Shortage:
    """From `time` until `end`, or for good, no node that has all these labels can be launched.

    Labels are given as a mapping. `zone`, `capacity-type`, `instance-type` and `arch` stand for the
    well-known labels. Without any, it holds for every offering.
    """

    time: float
    labels: Pairs
    end: float | None

    def __init__(
        self, time: Duration, labels: Mapping[str, str] | Pairs = (), *, end: Duration | None = None
    ) -> None:
        start = seconds_of("time", time)
        _fill(self, time=start, labels=_labels(labels), end=_end(start, end))


@dataclass(frozen=True, slots=True, init=False)
class PriceChange:
    """From `time` on, nodes that have all these labels cost the catalog's price times `factor`.

    That holds for running nodes too, and replaces earlier changes. Labels are as for a `Shortage`.
    """

    time: float
    factor: float
    labels: Pairs

    def __init__(self, time: Duration, factor: float, labels: Mapping[str, str] | Pairs = ()) -> None:
        if not 0 < factor < math.inf:
            raise ValueError(f"factor must be a number above 0, not {factor!r}")
        _fill(self, time=seconds_of("time", time), factor=float(factor), labels=_labels(labels))


Event: TypeAlias = Scale | Arrival | Shortage | PriceChange


def _name(argument: str, name: str) -> str:
    if not isinstance(name, str) or not name.isprintable() or not all(name.split("/")):
        raise ValueError(f"{argument} must be a name or namespace/name, not {name!r}")
    return name


def _end(start: float, end: Duration | None) -> float | None:
    if end is None:
        return None
    if (seconds := seconds_of("end", end)) < start:
        raise ValueError(f"the end is {start - seconds:,g} s before the start")
    return seconds


def _request(resource: str, given: str | float) -> tuple[str, str]:
    resource, quantity = as_request(GPU if resource == "gpu" else resource, str(given))
    if resource not in ("cpu", "memory", "ephemeral-storage") and not is_extended(resource):
        raise ValueError(f"{resource!r} is no resource: expected cpu, memory, gpu or a name such as {GPU}")
    amount = _engine.parse_amount(resource, quantity) if quantity.isascii() else None
    if amount is None or amount < 0:
        raise ValueError(f"{resource} must be a quantity, such as 4, 500m or 16Gi, not {given!r}")
    if resource == "cpu" and quantity[-1].isupper():
        raise ValueError(
            f"cpu {quantity} is more than any node has; did you mean {quantity.rstrip('KMGi')}m?"
        )
    if resource == "memory" and 0 < amount < _MEBIBYTE:
        raise ValueError(f"memory {quantity} is under a mebibyte; give its unit, as in 512Mi or 16Gi")
    return resource, quantity


def is_extended(resource: str) -> bool:
    domain, _, name = resource.partition("/")
    return resource.startswith("hugepages-") or bool("." in domain and name and " " not in resource)


def _labels(given: Mapping[str, str] | Pairs) -> Pairs:
    labels = {}
    for key, value in dict(given).items():
        if not all(isinstance(text, str) and text.split() == [text] for text in (key, value)):
            raise ValueError(f"a label must be a key and one value, without spaces, not {key!r}: {value!r}")
        labels[SHORT_LABELS.get(key.replace("_", "-"), key)] = value
    return tuple(sorted(labels.items()))
