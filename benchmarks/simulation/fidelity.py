"""Simulates what `measure_live.py --stagger 20 --churn` did, and compares the cost of each phase.

Ours is held against the live controller's, and the Karpenter-like policy against Karpenter's recorded
figures. A simulated cost is the median of several seeds. Exits with 1 if one is too far off.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Literal

from inputs import Json, make_workload, read_objects

import nodesmith

Policy = Literal["nodesmith", "karpenter"]

PHASES = ("scaleUp", "settle", "churn")
# From ../shared/README.md, for seed 1.
KARPENTER = {"services-1000": (84.24, 67.13, 38.77), "capped-1000": (61.37, 51.35, 24.09)}
MOST_PERCENT: dict[Policy, float] = {"nodesmith": 5, "karpenter": 15}
QUIET_SECONDS = 90
LONGEST_PHASE = 1500
SEEDS = 5


def replicas_of(objects: list[Json]) -> dict[str, int]:
    return {
        f"{each['metadata'].get('namespace', 'default')}/{each['metadata']['name']}": each["spec"]["replicas"]
        for each in objects
        if each["kind"] == "Deployment"
    }


def end_of_quiet(costs: list[float], start: int) -> int:
    """The first second from `start` on by which the bill has long been the same."""
    ends = range(start + QUIET_SECONDS, len(costs))
    return next((end for end in ends if len(set(costs[end - QUIET_SECONDS : end + 1])) == 1), len(costs) - 1)


def phase_costs(
    problem: nodesmith.Problem, before: dict[str, int], after: dict[str, int], policy: Policy, seed: int
) -> list[float]:
    def play(churn_at: int) -> nodesmith.Timeline:
        events = [nodesmith.Scale(0, name, count) for name, count in before.items()]
        events += [nodesmith.Scale(churn_at, name, count) for name, count in after.items()]
        trace = nodesmith.Trace(events, duration=churn_at + LONGEST_PHASE)
        return nodesmith.simulate(
            problem, trace, policy=policy, compare=False, seed=seed, boot_time=(1, 21), sample=1
        ).timeline

    first = play(LONGEST_PHASE)
    bound = list(first.pending_pods).index(0)
    settled = end_of_quiet(list(first.hourly_cost[:LONGEST_PHASE]), bound)
    costs = list(play(settled + 1).hourly_cost)
    return [costs[bound], costs[settled], costs[end_of_quiet(costs, settled + 1)]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="a file with what measure_live.py printed")
    parser.add_argument("logs", type=Path, help="its --logs")
    args = parser.parse_args()
    live = json.loads(args.result.read_text())
    shrunk = read_objects(args.logs / "churn-cluster.json")
    with tempfile.TemporaryDirectory() as folder:
        before = replicas_of(make_workload(live["workload"], Path(folder), live["seed"]))
    problem = nodesmith.load(shrunk, instance_types=args.logs / "catalog.json")

    real: dict[Policy, tuple[float, ...]] = {"nodesmith": tuple(live[name]["hourlyCost"] for name in PHASES)}
    if live["seed"] == 1 and live["workload"] in KARPENTER:
        real["karpenter"] = KARPENTER[live["workload"]]
    status = 0
    for policy, wanted in real.items():
        runs = [phase_costs(problem, before, replicas_of(shrunk), policy, seed) for seed in range(SEEDS)]
        for phase, cost, costs in zip(PHASES, wanted, zip(*runs, strict=True), strict=True):
            median = statistics.median(costs)
            percent = 100 * (median / cost - 1)
            status |= abs(percent) > MOST_PERCENT[policy]
            print(
                f"{live['workload']} {policy:<10}{phase:<8} real {cost:6.2f}, simulated {median:6.2f} "
                f"({percent:+.1f}%; {min(costs):.2f} to {max(costs):.2f})"
            )
    return status


if __name__ == "__main__":
    sys.exit(main())
