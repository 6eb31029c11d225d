"""Plans vector bin packing instances, and prints the nodes beside the published optimum and best heuristic.

Each instance becomes one instance type at a price of 1, and a pod for each item. Exits with 1 if a plan is
invalid, leaves a pod out, or contradicts the published optimum.
"""

from __future__ import annotations

import argparse
import csv
import random
import sys
from collections.abc import Sequence
from pathlib import Path

import nodesmith

INSTANCES = Path(__file__).resolve().parents[2] / "shared" / "data" / "binpacking"
ROW = "{:<32}{:>6}{:>7}{:>9}{:>11}{:>8}"


def resources(sizes: Sequence[int]) -> dict[str, str]:
    return {f"example.com/dimension-{number}": str(size) for number, size in enumerate(sizes)}


def pod(number: int, sizes: Sequence[int]) -> dict[str, object]:
    limits = {"cpu": "1m", "memory": "1Mi", **resources(sizes)}
    container = {"name": "item", "image": "item", "resources": {"limits": limits}}
    metadata = {"name": f"item-{number}"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}


def load_instance(path: Path, seed: int) -> nodesmith.Problem:
    lines = [[int(word) for word in line.split()] for line in path.read_text().splitlines() if line.strip()]
    _, capacity, _, *rows = lines
    items = [sizes for *sizes, copies in rows for _ in range(copies)]
    # Some files list their items in an optimal order.
    random.Random(seed).shuffle(items)
    bin_type = {
        "name": "bin",
        "architecture": "amd64",
        "operatingSystems": ["linux"],
        "resources": {"cpu": "1000", "memory": "1Ti", "pods": str(len(items)), **resources(capacity)},
        "offerings": [{"capacityType": "on-demand", "zone": "a", "price": 1}],
    }
    return nodesmith.load([pod(*item) for item in enumerate(items)], instance_types=[bin_type])


def errors_of(problem: nodesmith.Problem, plan: nodesmith.Plan, optimum: int) -> list[str]:
    errors = list(nodesmith.verify(problem, plan))
    if plan.unschedulable:
        errors.append(f"{len(plan.unschedulable)} pods were not placed")
    if not plan.lower_bound - 1e-6 <= optimum <= len(plan.new_nodes):
        errors.append("the optimum is not between the bound and the plan")
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=INSTANCES, help="with optima.csv and .vbp files"
    )
    parser.add_argument("--time-limit", type=float, default=5, metavar="SECONDS", help="0 for a plain solve")
    parser.add_argument("--seed", type=int, default=1, help="of the shuffle")
    arguments = parser.parse_args()
    optima = arguments.folder / "optima.csv"
    if not optima.is_file():
        parser.error(f"{optima} does not exist")

    print(ROW.format("instance", "pods", "nodes", "optimum", "heuristic", "bound"))
    results, errors = [], []
    for row in csv.DictReader(optima.read_text().splitlines()):
        name, optimum = Path(row["file"]).stem, int(row["optimum"])
        problem = load_instance(arguments.folder / row["file"], arguments.seed)
        plan = nodesmith.solve(problem, time_limit=arguments.time_limit or None)
        counts = (problem.pending_pod_count, len(plan.new_nodes), optimum, int(row["best_heuristic"]))
        print(ROW.format(name, *counts, f"{plan.lower_bound:.1f}"), flush=True)
        results.append((*counts, plan.lower_bound))
        errors += [f"{name}: {error}" for error in errors_of(problem, plan, optimum)]
    *totals, bound = map(sum, zip(*results, strict=True))
    print(ROW.format("total", *totals, f"{bound:.1f}"))
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
