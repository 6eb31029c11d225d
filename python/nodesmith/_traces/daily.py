"""Load that rises and falls with the day."""

import math
import operator
import random
from collections.abc import Iterable, Iterator, Sequence

from nodesmith._base.durations import DAY, HOUR, Duration, seconds_of
from nodesmith._errors import require
from nodesmith._problem import Problem, require_problem, split_list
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

    A count changes only when the load has moved more than a tenth away from it, and stays at 1 or more.

    Args:
        problem: Its workloads' replicas are what `low` and `high` multiply.
        duration: Seconds, a timedelta, or text such as `7d`.
        seed: Gives each workload its noise, whatever other workloads there are.
        low: The load half a day after the peak.
        high: The load at the peak.
        noise: The standard deviation of each workload's load, as a share of it. It drifts over about an hour.
        step: How often the counts are reconsidered.
        workloads: Those to rescale. By default all that have replicas.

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
    curve = [
        low + (high - low) * (1 + math.cos(2 * math.pi * index * interval / DAY)) / 2
        for index in range(math.ceil(seconds / interval))
    ]
    events = (
        event
        for name in names
        if known.replicas[name]
        for event in _autoscale(name, known.replicas[name], curve, interval, noise, operator.index(seed))
    )
    return Trace(events, duration=seconds)


def _autoscale(
    workload: str, base: int, curve: Sequence[float], interval: float, noise: float, seed: int
) -> Iterator[Scale]:
    gauss = random.Random(f"{seed} {workload}").gauss
    kept = math.exp(-interval / _NOISE_MEMORY_SECONDS)
    fresh = noise * math.sqrt(1 - kept**2)
    replicas, deviation = base, 0.0
    for index, level in enumerate(curve):
        load = base * level * (1 + deviation)
        if abs(load - replicas) > _TOLERANCE * replicas:
            wanted = min(max(round(load), 1), MOST_REPLICAS)
            if wanted != replicas:
                replicas = wanted
                yield Scale(index * interval, workload, replicas)
        deviation = kept * deviation + gauss(0, fresh)
