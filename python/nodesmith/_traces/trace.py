"""`Trace`: the events that a simulation replays, in order of time."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from nodesmith._base.durations import HOUR, MOST_SECONDS, Duration, seconds_of, spelled
from nodesmith._base.files import save
from nodesmith._base.text import counted
from nodesmith._traces.events import Arrival, Event, PriceChange, Scale, Shortage, SourceLocation
from nodesmith._traces.writing import as_csv

_NOUNS = {Scale: "scaling", Arrival: "pod", Shortage: "shortage", PriceChange: "price change"}


class Trace:
    """What happens to a cluster over time. It never changes, and `a + b` has the events of both.

    Args:
        events: `Scale`, `Arrival`, `Shortage` and `PriceChange`, in any order. Of two for the same thing at
            the same time, the later one in this list holds.
        duration: How long it lasts. By default, until an hour after the last thing that happens, or for
            as long as jobs then still run.
    """

    __module__ = "nodesmith"

    def __init__(self, events: Iterable[Event] = (), *, duration: Duration | None = None) -> None:
        self._events = tuple(sorted(events, key=_order))
        self._duration = None if duration is None else seconds_of("duration", duration, above_zero=True)
        # Where a file first has a workload, a pod or some labels: whether they exist shows only later.
        self._locations: dict[object, SourceLocation] = {}
        self._notes: tuple[str, ...] = ()

    @property
    def events(self) -> tuple[Event, ...]:
        """In order of time."""
        return self._events

    @property
    def duration(self) -> float:
        """In seconds."""
        if self._duration is not None:
            return self._duration
        ends = (
            getattr(event, "end", None) or event.time + (getattr(event, "run_time", None) or 0)
            for event in self
        )
        last = max(ends, default=0)
        return min(last + HOUR, MOST_SECONDS)

    @property
    def notes(self) -> list[str]:
        """What to know about how its file was read."""
        return list(self._notes)

    def to_csv(self) -> str:
        """The text that `read_trace` reads back as an equal trace."""
        return as_csv(self._events, self._duration)

    def write(self, file: str | os.PathLike[str]) -> None:
        """Saves `to_csv()`. Raises InputError if it cannot."""
        save(file, self.to_csv().encode())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_places" in state:  # The key that stored pickles have for `_locations`.
            self._locations = vars(self).pop("_places")

    def __add__(self, other: "Trace") -> "Trace":
        """A duration that was stated holds, and of two the longer."""
        if not isinstance(other, Trace):
            return NotImplemented
        stated = [trace._duration for trace in (self, other) if trace._duration is not None]
        both = Trace(self._events + other._events, duration=max(stated, default=None))
        both._locations = other._locations | self._locations
        both._notes = tuple(dict.fromkeys(self._notes + other._notes))
        return both

    def __iter__(self) -> Iterator[Event]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and (self._events, self._duration) == (other._events, other._duration)

    def __hash__(self) -> int:
        return hash((self._events, self._duration))

    def __repr__(self) -> str:
        counts = Counter(map(type, self))
        parts = [counted(counts[kind], noun) for kind, noun in _NOUNS.items() if counts[kind]]
        return f"<Trace of {spelled(self.duration)}: {', '.join(parts) or 'no events'}>"


def _order(event: Event) -> tuple[Any, ...]:
    """Total but for contradictions, so that the order of a file's rows cannot change a result."""
    match event:
        case Scale():
            return event.time, 3, event.workload
        case Arrival():
            return event.time, 2, event.pod, event.end is None, event.end, event.run_time or 0
        case Shortage():
            return event.time, 1, event.labels, event.end is None, event.end
        case PriceChange():
            return event.time, 0, len(event.labels), event.labels  # The narrower change holds.
    raise TypeError(f"expected a Scale, Arrival, Shortage or PriceChange, not {type(event).__name__}")
