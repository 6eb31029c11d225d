"""One measurement of `nodesmith bench`: reads it pickled from standard input, and prints its figures."""

import json
import pickle
import re
import statistics
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from nodesmith._cli import status, steps, user_code
from nodesmith._engine import Totals
from nodesmith._input.settings import ReadSettings
from nodesmith._problem import Problem, read_problem
from nodesmith._repository import Rendered
from nodesmith._solve import run_solver


class Measurement(NamedTuple):
    args: Namespace
    manifests: Rendered
    settings: ReadSettings
    scale: float
    strategy: str
    threads: int


def _measure(measurement: Measurement) -> dict[str, Any]:
    problem = read_problem(measurement.manifests, measurement.settings)
    if measurement.scale != 1:
        problem = Problem(problem._loaded.scaled(measurement.scale))
    options = steps.options_of(measurement.args, measurement.strategy, measurement.threads)

    strategy = user_code.load_strategy(measurement.strategy)

    def solve() -> tuple[float, Totals]:
        plan = run_solver(problem, options, strategy=strategy)
        return plan.solve_seconds, plan._totals

    runs = [solve() for _ in range(measurement.args.runs)]
    seconds = statistics.median(seconds for seconds, _ in runs)
    # Plans differ only under a time limit.
    totals = sorted((totals for _, totals in runs), key=lambda totals: totals.hourly_cost)[len(runs) // 2]
    cost, bound = totals.hourly_cost, totals.lower_bound
    return {
        "pods": problem.pending_pod_count,
        "strategy": measurement.strategy,
        "threads": measurement.threads,
        "loadSeconds": problem._loaded.load_seconds,
        "solveSeconds": seconds,
        "podsPerSecond": problem.pending_pod_count / seconds if seconds else 0,
        "peakMemoryMiB": _peak_mebibytes(),
        "newNodes": totals.new_nodes,
        "unschedulable": totals.unschedulable,
        "hourlyCost": round(cost, 9),
        "lowerBound": round(bound, 9),
        "gapPercent": max(0, 100 * (cost / bound - 1)) if bound > 0 else None,
    }


def _peak_mebibytes() -> float:
    # getrusage would not do: its peak is inherited from the parent process.
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    try:
        with user_code.printing_aside():
            figures = _measure(pickle.load(sys.stdin.buffer))
        print(json.dumps(figures))
    except ValueError as error:
        if user_code.has_raised(error):
            raise
        print(error, file=sys.stderr)
        sys.exit(status.BAD_INPUT)
