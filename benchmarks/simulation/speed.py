"""Times the simulator on one thread, and prints how many times faster than real time it runs."""

import argparse
import tempfile
from pathlib import Path

from inputs import SHARED, make_workload

import nodesmith

WORKLOADS = ["alibaba-8152", "services-1000", "services-10000"]
ROW = "{:<16}{:<11}{:>6}{:>9}{:>9}{:>10}{:>10}{:>11}"


def replay(name: str, folder: Path, args: argparse.Namespace) -> None:
    objects = make_workload(name, folder, args.seed)
    templates = [each for each in objects if each["kind"] != "Pod"]
    problem = nodesmith.load(templates, instance_types=folder / "catalog.json")
    if name.startswith("alibaba"):
        trace = nodesmith.read_trace(SHARED / "data" / "alibaba-gpu-2023")
    else:
        trace = nodesmith.daily_load(problem, args.duration, seed=args.seed)
    run = nodesmith.simulate(problem, trace, policy=args.policy, compare=False, seed=args.seed)
    speed = f"{run.seconds / run.simulate_seconds:,.0f}"
    figures = f"{run.simulate_seconds:.1f}", speed, f"{run.mean_hourly_cost:.2f}", run.evictions
    print(ROW.format(name, run.policy, f"{run.seconds / 86400:.0f}", len(trace), *figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument("--duration", default="7d", help="of the daily load")
    parser.add_argument("--policy", choices=["nodesmith", "karpenter"], default="nodesmith")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print(ROW.format("workload", "policy", "days", "events", "seconds", "speed-up", "$/hour", "evictions"))
    for name in args.workloads:
        with tempfile.TemporaryDirectory() as folder:
            replay(name, Path(folder), args)


if __name__ == "__main__":
    main()
