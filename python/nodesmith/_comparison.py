"""`compare_policies`, which answers whether to leave Karpenter by simulating both on several seeds."""

import operator
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from typing import Any

from nodesmith._base.durations import HOUR, Duration, seconds_of
from nodesmith._base.worker import abandoned
from nodesmith._errors import require
from nodesmith._input.sources import File
from nodesmith._problem import Problem, require_problem
from nodesmith._report import Reportable
from nodesmith._results.comparison import ComparisonData, PolicyRuns
from nodesmith._results.fleet import nodes_of
from nodesmith._simulate import simulate
from nodesmith._simulation import Simulation
from nodesmith._traces.trace import Trace

__all__ = ["PolicyComparison", "PolicyRuns", "compare_policies"]

EVICTION_COSTS = (0.5 * HOUR, 1.0 * HOUR, 1.5 * HOUR, 3.0 * HOUR)
# Takes a seed, and an eviction cost or None for the Karpenter-like policy.
Run = Callable[[int, float | None], Simulation]


class PolicyComparison(ComparisonData, Reportable):
    """Our policy against the Karpenter-like one, as ranges over seeds. `compare_policies` makes one."""

    __module__ = "nodesmith"

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith simulate --seeds N -o html` prints."""
        from nodesmith._render.html.comparison import comparison_page
        from nodesmith._render.html.page import as_html

        return as_html(comparison_page(self), title)


def compare_policies(
    problem: Problem,
    trace: Trace | File | Callable[[int], Trace] | None = None,
    *,
    seeds: int = 3,
    eviction_cost: Duration = "1h",
    **options: Any,
) -> PolicyComparison:
    """Simulates the Karpenter-like policy, and ours at several eviction costs, on each seed.

    Args:
        problem: The cluster at the start.
        trace: As for `simulate`, or a function that makes one from a seed.
        seeds: How many, from 0 on.
        eviction_cost: The setting that the verdict is about. It runs beside 30m, 1h, 90m and 3h.
        options: Those of `simulate`, but for `policy`, `compare` and `seed`.

    Raises:
        InputError: As `simulate` does.
        ValueError: An option is out of range.
    """
    require_problem(problem)
    require(2 <= operator.index(seeds) <= 100, "seeds must be from 2 to 100")
    for name in ("policy", "compare", "seed"):
        require(name not in options, f"compare_policies sets {name} itself")
    traces = [trace(seed) if callable(trace) else trace for seed in range(seeds)]

    def run(seed: int, cost: float | None) -> Simulation:
        return simulate(
            problem,
            traces[seed],
            policy="karpenter" if cost is None else "nodesmith",
            compare=False,
            seed=seed,
            eviction_cost=cost or 0,
            **options,
        )

    return run_comparison(problem, run, range(seeds), seconds_of("eviction_cost", eviction_cost))


def run_comparison(
    problem: Problem,
    run: Run,
    seeds: Sequence[int],
    eviction_cost: float,
    watch: Callable[[int, int], None] = lambda done, runs: None,
) -> PolicyComparison:
    costs = sorted({*EVICTION_COSTS, eviction_cost})
    results = _run_all(run, [(seed, cost) for cost in (None, *costs) for seed in seeds], watch)
    baselines = [results[seed, None] for seed in seeds]

    def entry(cost: float | None) -> dict[str, Any]:
        runs = [results[seed, cost] for seed in seeds]
        return {
            "evictionCostSeconds": cost,
            "meanHourlyCost": [one.mean_hourly_cost for one in runs],
            "evictions": [one.evictions for one in runs],
            "pendingP90": [one.pending_seconds.p90 for one in runs],
            "unschedulable": [len(one.unschedulable) for one in runs],
            "sameWork": all(a._work().is_same_as(b._work()) for a, b in zip(runs, baselines, strict=True)),
        }

    prices = [node.price for node in nodes_of(problem._loaded) if node.price is not None]
    document = {
        "formatVersion": 1,
        "seeds": list(seeds),
        "seconds": baselines[0].seconds,
        "hourlyCostToday": sum(prices) if prices else None,
        "evictionCostSeconds": eviction_cost,
        "baseline": entry(None),
        "settings": [entry(cost) for cost in costs],
        "omitted": [asdict(entry) for entry in problem.omitted],
        "priceNotes": problem._price_notes(),
    }
    return PolicyComparison(problem, document)


def _run_all(
    run: Run, jobs: Sequence[tuple[int, float | None]], watch: Callable[[int, int], None]
) -> dict[tuple[int, float | None], Simulation]:
    is_over = threading.Event()
    results = {}
    with ThreadPoolExecutor(os.cpu_count(), "nodesmith", lambda: abandoned.set(is_over.is_set)) as pool:
        futures = {pool.submit(run, *job): job for job in jobs}
        try:
            for future in as_completed(futures):
                results[futures[future]] = future.result()
                watch(len(results), len(jobs))
        finally:
            is_over.set()
            pool.shutdown(cancel_futures=True)
    return results
