"""How soon should we consolidate? Usage: python examples/consolidate_after.py [MANIFESTS...]"""

import sys
from pathlib import Path

import nodesmith

today = nodesmith.load(sys.argv[1:] or Path(__file__).with_name("shop"))


def run(consolidate_after: str, seed: int) -> nodesmith.Simulation:
    problem = today.with_pool(consolidate_after=consolidate_after)
    load = nodesmith.daily_load(problem, "1d", seed=seed)
    return nodesmith.simulate(problem, load, seed=seed, compare=False)


frame = nodesmith.sweep(run, {"consolidate_after": ["1m", "10m", "1h", "Never"]}, seeds=3)
figures = ["mean_hourly_cost", "evictions", "pending_p99"]
print(frame.groupby("consolidate_after", sort=False)[figures].mean().round(2))
nodesmith.sweep_report(frame, "consolidate_after.html", title="How soon should we consolidate?")
print("The report is consolidate_after.html")
