"""How much of its load a run served. A run that leaves pods without a node is cheap, but saves nothing."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

# Two policies notice the end of a shortage minutes apart, which makes neither's cost misleading.
_TOLERANCE = 0.01
# Longer than a node takes to start.
_LONG_WAIT_SECONDS = 600


class Work(NamedTuple):
    """Of one run, or the mean of several."""

    unschedulable: float = 0
    served_share: float | None = 1  # None if work may have been lost, and was not measured.
    unfinished_jobs: float = 0
    faults: float = 0  # Of an assignment.

    @staticmethod
    def of(runs: Sequence[Mapping[str, Any]], prefix: str = "") -> "Work":
        """From the figures that a sweep has for each run."""
        counts = [_figure(run, f"{prefix}unschedulable") for run in runs]
        shares = [_served_share(run, prefix) for run in runs]
        known = [share for share in shares if share is not None]
        return Work(
            fmean([count for count in counts if count is not None] or [0]),
            fmean(known) if len(known) == len(shares) else None,
            *(
                fmean([_figure(run, prefix + name) or 0 for run in runs])
                for name in ("unfinished_jobs", "faults")
            ),
        )

    def may_be_less_than(self, other: "Work") -> bool:
        if self.served_share is None or self.unschedulable > other.unschedulable:
            return True
        if self.unfinished_jobs > other.unfinished_jobs or self.faults > other.faults:
            return True
        return other.served_share is not None and self.served_share < (1 - _TOLERANCE) * other.served_share

    def is_same_as(self, other: "Work") -> bool:
        return not self.may_be_less_than(other) and not other.may_be_less_than(self)

    @property
    def is_whole(self) -> bool:
        return self.is_same_as(Work())


def share_text(share: float | None) -> str:
    """Rounded down, so that only all of the work is 100%."""
    return "unknown" if share is None else f"{math.floor(1000 * share + 1e-9) / 10:g}%"


def _served_share(run: Mapping[str, Any], prefix: str) -> float | None:
    share = _figure(run, f"{prefix}served_share")
    if share is not None:
        return share
    # In a simulation that was stored without the share, a long wait is the only sign of a loss.
    is_simulation = _figure(run, f"{prefix}pods_started") is not None
    return None if is_simulation and (_figure(run, f"{prefix}pending_max") or 0) > _LONG_WAIT_SECONDS else 1


def _figure(run: Mapping[str, Any], name: str) -> float | None:
    value = run.get(name)
    return value if isinstance(value, int | float) and math.isfinite(value) else None
