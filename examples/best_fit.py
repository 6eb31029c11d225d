"""Best fit decreasing, against ours and the bound. Usage: python examples/best_fit.py [MANIFESTS...]"""

import random
import sys

import matplotlib.pyplot as plt
import numpy as np

import nodesmith


def best_fit(state: nodesmith.PlacementState) -> None:
    weights = 1 / np.vstack([state.allocatable, state.free]).max(axis=0, initial=1)  # Of each resource.
    for pod_class in np.argsort(-(state.requests @ weights)):
        while state.waiting[pod_class]:
            room = state.fits(pod_class)
            if room.any():
                node = int(np.where(room > 0, state.free @ weights, np.inf).argmin())
                state.place(pod_class, node, room[node])
                continue
            room = state.fits_new(pod_class)
            if not room.any():
                break
            # The offering that holds these pods for the least each.
            offering = np.where(room > 0, state.prices / room.clip(1), np.inf).argmin()
            state.place(pod_class, state.open(offering), room[offering])


def services(count: int) -> list[nodesmith.Workload]:
    draw = random.Random(0).choice
    return [
        nodesmith.Workload(
            f"service-{number}",
            draw([2, 3, 5, 10, 30]),
            cpu=draw(["100m", "250m", "500m", "1", "2", "4"]),
            memory=draw(["256Mi", "1Gi", "2Gi", "8Gi"]),
            spread_over=draw([[], [], ["zone"]]),
        )
        for number in range(count)
    ]


if __name__ == "__main__":
    problem = nodesmith.load(sys.argv[1:] or services(100))
    plans = {
        "first fit": nodesmith.solve(problem, "first-fit"),
        "best fit decreasing": nodesmith.solve(problem, best_fit),
    }
    plans["best fit, then our search"] = nodesmith.solve(problem, start=plans["best fit decreasing"])
    plans["cheapest"] = ours = nodesmith.solve(problem)
    for name, plan in plans.items():
        print(f"{name:26} {plan}")

    figure, axes = plt.subplots(figsize=(7, 3), layout="constrained")
    axes.bar_label(axes.barh(list(plans), [plan.hourly_cost for plan in plans.values()]), fmt=" %.2f")
    axes.axvline(ours.lower_bound, color="black", linestyle="--", label="lower bound")
    axes.set(xlabel="Dollars an hour", title=f"{problem.pending_pod_count:,} pods", xmargin=0.1)
    figure.legend(loc="outside lower right")
    figure.savefig("best_fit.png")
    print("The figure is best_fit.png")
