"""Load that rises and falls with the day."""

import math
import operator
import random
from collections.abc import Iterable, Iterator, Sequence

from nodesmith._base.durations import DAY, HOUR, Duration, seconds_of
from nodesmith._errors import require
from nodesmith._input.settings import split_list
from nodesmith._problem import Problem, require_problem
from nodesmith._traces.events import MOST_REPLICAS, Scale
from nodesmith._traces.names import ScalableWorkloads
from nodesmith._traces.trace import Trace

# A HorizontalPodAutoscaler's default: it leaves the count alone while the load is within a tenth of it.
_TOLERANCE = 0.1
_NOISE_MEMORY_SECONDS = HOUR
_MOST_STEPS = 10_000_000


def daily_load(
    problem: Problem,
    duration: Duration = "1d",
    *,
    seed: int = 0,
    low: float = 0.4,
    high: float = 1,
    noise: float = 0.05,
    step: Duration = "5m",
    workloads: str | Iterable[str] | None = None,
) -> Trace:
    """Rescales workloads as an autoscaler would, under a load that is highest at the start of each day.

    A workload with an autoscaler moves between its minimum and its maximum. Any other moves between `low`
    and `high` times its replicas, and stays at 1 or more. A count changes only when the load has moved more
    than a tenth away from it.

    Args:
        problem: It has the workloads, and their autoscalers.
        duration: Seconds, a timedelta, or text such as `7d`.
        seed: Gives each workload its noise, whatever other workloads there are.
        low: The load half a day after the peak.
        high: The load at the peak.
        noise: The standard deviation of each workload's load, as a share of it. It drifts over about an hour.
        step: How often the counts are reconsidered.
        workloads: Those to rescale. By default all that have replicas or an autoscaler.

    Raises:
        ValueError: An argument is out of range, or a workload does not exist.
    """
    require_problem(problem)
    seconds = seconds_of("duration", duration, above_zero=True)
    interval = seconds_of("step", step, above_zero=True)
    require(0 <= low <= high < math.inf, f"low must be from 0 to high, not {low:g} with high at {high:g}")
    require(0 <= noise <= 1, "noise must be a share from 0 to 1")
    require(seconds / interval <= _MOST_STEPS, "step is too short for this duration")
    known = ScalableWorkloads(problem)
    chosen = split_list(workloads) if isinstance(workloads, str) else workloads
    names = known.replicas if chosen is None else dict.fromkeys(map(known.find, chosen))
    # From 0 at night to 1 at the peak.
    day = [
        (1 + math.cos(2 * math.pi * index * interval / DAY)) / 2
        for index in range(math.ceil(seconds / interval))
    ]
    ranges = problem._loaded.ranges

    def events_of(name: str) -> Iterator[Scale]:
        # The sets of a LeaderWorkerSet follow one load, a gang at a time.
        size, follows = known.gangs.get(name, (1, name))
        base = known.replicas[name] // size
        if name in ranges:
            least, most = bounds = ranges[name][0] // size, ranges[name][1] // size
            loads = [least + (most - least) * level for level in day]
        else:
            bounds = 1, MOST_REPLICAS // size
            loads = [base * (low + (high - low) * level) for level in day]
        counts = _autoscale(base, loads, bounds, interval, noise, seed=f"{operator.index(seed)} {follows}")
        return (Scale(index * interval, name, count * size) for index, count in counts)

    scaled = (name for name in names if known.replicas[name] or name in ranges)
    return Trace((event for name in scaled for event in events_of(name)), duration=seconds)


def _autoscale(
    replicas: int,
    loads: Sequence[float],
    bounds: tuple[int, int],
    interval: float,
    noise: float,
    *,
    seed: str,
) -> Iterator[tuple[int, int]]:
    """The steps at which the count changes, each with the new count."""
    gauss = random.Random(seed).gauss
    kept = math.exp(-interval / _NOISE_MEMORY_SECONDS)
    fresh = noise * math.sqrt(1 - kept**2)
    least, most = bounds
    deviation = 0.0
    for index, expected in enumerate(loads):
        load = expected * (1 + deviation)
        if abs(load - replicas) > _TOLERANCE * replicas:
            wanted = min(max(round(load), least), most)
            if wanted != replicas:
                replicas = wanted
                yield index, replicas
        deviation = kept * deviation + gauss(0, fresh)
