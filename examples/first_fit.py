"""The built-in first fit, written in Python. Usage: python examples/first_fit.py [MANIFESTS...]"""

import sys
from pathlib import Path

import numpy as np

import nodesmith

MOST_RUNS, PODS_IN_ALL_RUNS = 9, 100_000


def run_once(state: nodesmith.PlacementState) -> nodesmith.PlacementState:
    cpu, memory = (state.requests[:, state.resources.index(name)] for name in ("cpu", "memory"))
    existing, pods = len(state.free), int(state.class_sizes.sum())
    # Nodes are tried by this key: those that exist, then new ones with the fewest pods, then one more (-1).
    position = np.concatenate([np.arange(existing), np.full(pods + 1, 1 << 62)])
    turn, before = 0, -1
    while before < turn:  # A pod may fit once others are there.
        before = turn
        for pod_class in np.lexsort((-memory, -cpu)):
            while state.waiting[pod_class] and len((ways := state.candidates(pod_class)).nodes):
                order = position[ways.nodes] + np.where(ways.nodes < 0, state.ranks[ways.offerings], 0)
                best = np.arange(len(order))
                for key in ways.penalties, order, ways.crowding:
                    best = best[key[best] == key[best].min()]
                way = state.choose(best)
                node, offering = int(ways.nodes[way]), ways.offerings[way]
                if node < 0:
                    node = state.open(offering)
                elif offering != state.node_offerings[node]:
                    state.resize(node, offering)
                state.place(pod_class, node)
                turn += 1
                if (
                    node >= existing
                ):  # Among its equals, a new node comes last, and one that grew comes first.
                    count = int(state.pod_counts[node])
                    position[node] = (count << 32) + (turn if count == 1 else -turn)
    return state


def first_fit(state: nodesmith.PlacementState) -> nodesmith.PlacementState:
    """Ties between zones are left to chance, so it takes the median of several runs."""
    count = min(PODS_IN_ALL_RUNS // max(1, len(state.pod_classes)), MOST_RUNS) | 1
    runs = [run_once(state.copy()) for _ in range(count)]
    return sorted(runs, key=lambda run: (run.waiting.sum(), run.hourly_cost))[count // 2]


if __name__ == "__main__":
    problem = nodesmith.load(sys.argv[1:] or Path(__file__).with_name("shop"))
    for name, plan in (
        ("built in", nodesmith.solve(problem, "first-fit")),
        ("Python", nodesmith.solve(problem, first_fit)),
    ):
        print(f"{name:9} {plan}, in {plan.solve_seconds:.3f} s")
