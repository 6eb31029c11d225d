"""How much should run on spot? Usage: python examples/spot_ratio.py [MANIFESTS...]"""

import sys
from pathlib import Path

import nodesmith

either = nodesmith.load(sys.argv[1:] or Path(__file__).with_name("shop")).allowing(capacity_type="spot")


def run(spot_percent: int, seed: int) -> nodesmith.Simulation:
    problem = either.with_spread({"spot": spot_percent, "on-demand": 100 - spot_percent})
    load = nodesmith.daily_load(problem, "1d", seed=seed)
    # A bad day: a spot node lasts 20 hours on average.
    return nodesmith.simulate(problem, load, seed=seed, interruption_rate=0.05, compare=False)


frame = nodesmith.sweep(run, {"spot_percent": [0, 50, 80, 100]}, seeds=2)
figures = ["mean_hourly_cost", "interruptions", "evictions", "pending_p99"]
print(frame.groupby("spot_percent")[figures].mean().round(2))
nodesmith.sweep_report(frame, "spot_ratio.html", title="How much should run on spot?", figures=figures)
print("The report is spot_ratio.html")
