"""What if we allowed arm64? Usage: python examples/arm64.py [MANIFESTS...]"""

import sys
from pathlib import Path

import nodesmith

today = nodesmith.load(sys.argv[1:] or Path(__file__).with_name("shop"))
# Every image must be built for both architectures. Pods that select one stay on it.
clusters = {"as today": today, "with arm64": today.allowing(arch="arm64")}


def run(nodes: nodesmith.Problem, seed: int) -> nodesmith.Simulation:
    return nodesmith.simulate(nodes, nodesmith.daily_load(nodes, "1d", seed=seed), seed=seed, compare=False)


frame = nodesmith.sweep(run, {"nodes": clusters}, seeds=3)
print(frame.groupby("nodes", sort=False)[["mean_hourly_cost", "mean_nodes", "unschedulable"]].mean().round(2))
nodesmith.sweep_report(frame, "arm64.html", title="What if we allowed arm64?")
print("The report is arm64.html")
