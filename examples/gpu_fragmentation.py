"""Three ways to put pods on shared GPUs. Usage: python examples/gpu_fragmentation.py [FOLDER [SEEDS]]

FOLDER has Alibaba's GPU cluster trace of 2023. Without it, a small trace is made up. The experiment and the
measure of fragmentation follow Weng et al., "Beware of Fragmentation", USENIX ATC 2023: pods arrive in random
order and never leave, until they have asked for 130% of the cluster's GPUs.
"""

import csv
import random
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import nodesmith

GPU, SHARE = "nvidia.com/gpu", "nodesmith.io/gpu-milli"
LOADS = np.arange(5, 131, 5)  # The GPUs that have been asked for, in percent of the cluster's.
Size = tuple[int, int, int]  # Millicores, MiB, and thousandths of a GPU.
Integers = NDArray[np.int64]


def read_trace(folder: Path) -> tuple[list[Size], list[Size]]:
    """The nodes with GPUs, and the pods."""

    def sizes(file: str, gpus: Callable[[dict[str, str]], int]) -> list[Size]:
        rows = csv.DictReader((folder / file).read_text().splitlines())
        return [(int(row["cpu_milli"]), int(row["memory_mib"]), gpus(row)) for row in rows]

    nodes = sizes("openb_node_list_all_node.csv", lambda row: 1000 * int(row["gpu"]))
    pods = sizes("openb_pod_list_default.csv", lambda row: int(row["num_gpu"]) * int(row["gpu_milli"]))
    return [node for node in nodes if node[2]], pods


def made_up_trace() -> tuple[list[Size], list[Size]]:
    draw = random.Random(0).choice
    nodes = [draw([(32000, 262144, 2000), (96000, 393216, 8000)]) for _ in range(60)]
    gpus = [0, 160, 230, 320, 470, 470, 590, 650, 810, 810, 1000, 1000, 1000, 2000]
    return nodes, [(draw([3000, 6000, 12000]), 16384, draw(gpus)) for _ in range(300)]


def as_problem(nodes: list[Size], pods: list[Size]) -> nodesmith.Problem:
    manifests = [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": f"node-{number}"},
            "status": {
                "allocatable": {"cpu": f"{cpu}m", "memory": f"{memory}Mi", GPU: gpus // 1000, "pods": 110}
            },
        }
        for number, (cpu, memory, gpus) in enumerate(nodes)
    ]
    workloads = [
        nodesmith.Workload(
            f"size-{number}",
            pods.count(size),
            cpu=f"{size[0]}m",
            memory=f"{size[1]}Mi",
            requests={GPU: size[2] / 1000},
        )
        for number, size in enumerate(sorted(set(pods)))
    ]
    return nodesmith.load(manifests, workloads, nodesmith.NodePool(limits={"nodes": 0}))


class Experiment:
    """Each policy gives the node and the card for one pod, from the nodes that have room."""

    def __init__(self, state: nodesmith.PlacementState) -> None:
        self.state = state
        self.columns = [state.resources.index("cpu"), state.resources.index(SHARE)]
        self.cpu, self.gpu = state.requests[:, self.columns].T
        self.largest = state.free[:, self.columns].max(axis=0)
        self.popularity = state.class_sizes / state.class_sizes.sum()
        self.fragmented = cache(self._fragmented)
        self.best_card = cache(self._best_card)
        # By class and node: what best_card gave, and how many pods the node had then.
        self.rises, self.cards, self.known_at = np.full((3, len(self.cpu), len(state.free)), -1.0)

    def left_on(self, node: int) -> tuple[int, tuple[int, ...]]:
        return int(self.state.free[node, self.columns[0]]), tuple(self.state.free_on_cards(node).tolist())

    def _fragmented(self, cpu: int, cards: tuple[int, ...]) -> float:
        """The free GPU of a node that the next pod cannot use, on average over the workload."""
        free = np.array(cards)
        usable = free >= self.gpu.clip(1, 1000)[:, None]
        fits = (self.cpu <= cpu) & (self.gpu > 0) & (usable.sum(axis=1) >= np.ceil(self.gpu / 1000))
        return float(free.sum() - self.popularity @ (fits * (usable @ free)))

    def _best_card(self, pod_class: int, cpu: int, cards: tuple[int, ...]) -> tuple[float, int]:
        """By how little the node's fragmentation can rise, and on which card."""
        gpu, rest = int(self.gpu[pod_class]), sorted(cards)
        if 0 < gpu < 1000:
            ways = {
                at: [*cards[:at], free - gpu, *cards[at + 1 :]]
                for at, free in enumerate(cards)
                if free >= gpu
            }
        else:
            ways = {-1: rest[: len(rest) - gpu // 1000] + [0] * (gpu // 1000)}
        before, cpu_after = self.fragmented(cpu, tuple(rest)), cpu - int(self.cpu[pod_class])
        return min(
            (self.fragmented(cpu_after, tuple(sorted(after))) - before, card) for card, after in ways.items()
        )

    def fragmentation_aware(self, pod_class: int, nodes: Integers) -> tuple[int, int]:
        counts = self.state.pod_counts
        for node in nodes[self.known_at[pod_class, nodes] != counts[nodes]]:
            self.rises[pod_class, node], self.cards[pod_class, node] = self.best_card(
                pod_class, *self.left_on(node)
            )
            self.known_at[pod_class, node] = counts[node]
        node = nodes[self.rises[pod_class, nodes].argmin()]
        return node, int(self.cards[pod_class, node])

    def best_fit(self, pod_class: int, nodes: Integers) -> tuple[int, int]:
        return nodes[(self.state.free[nodes][:, self.columns] / self.largest).sum(axis=1).argmin()], -1

    def random(self, pod_class: int, nodes: Integers) -> tuple[int, int]:
        node = self.state.choose(nodes)
        cards = np.flatnonzero(self.state.free_on_cards(node) >= min(self.gpu[pod_class], 1000))
        return node, self.state.choose(cards)

    def run(self, policy: str, seed: int) -> list[tuple[float, float]]:
        """At each of LOADS, the allocated and the fragmented GPUs, in percent of all."""
        state, total = self.state, self.state.free[:, self.columns[1]].sum()
        arrived = 0
        shares: list[tuple[float, float]] = []
        for pod_class in np.random.default_rng(seed).permutation(state.pod_classes).tolist():
            if len(nodes := np.flatnonzero(state.fits(pod_class))):
                node, card = getattr(self, policy)(pod_class, nodes)
                state.place(pod_class, node, card=card)
            arrived += self.gpu[pod_class]
            while len(shares) < len(LOADS) and 100 * arrived >= LOADS[len(shares)] * total:
                fragmented = sum(self.fragmented(*self.left_on(node)) for node in range(len(state.free)))
                shares.append(
                    (100 - 100 * state.free[:, self.columns[1]].sum() / total, 100 * fragmented / total)
                )
        return shares


def measure(nodes: list[Size], trace: list[Size], policy: str, seed: int) -> list[tuple[float, float]]:
    draw, pods = random.Random(seed).choice, []
    shares: list[tuple[float, float]] = []
    wanted = LOADS[-1] * sum(gpus for _, _, gpus in nodes) / 100
    while wanted > 0:
        pods.append(draw(trace))
        wanted -= pods[-1][2]
    problem = as_problem(nodes, pods)
    plan = nodesmith.solve(
        problem, lambda state: shares.extend(Experiment(state).run(policy, seed)), seed=seed
    )
    assert nodesmith.verify(problem, plan) == []
    return shares


if __name__ == "__main__":
    cluster, trace = read_trace(Path(sys.argv[1])) if sys.argv[1:] else made_up_trace()
    seeds = range(int(sys.argv[2]) if sys.argv[2:] else 3)
    figure, charts = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    print(f"{'% of all GPUs':20} allocated at a load of 100% and 130%, fragmented at 100% and 130%")
    for policy in "fragmentation_aware", "best_fit", "random":
        means = np.mean([measure(cluster, trace, policy, seed) for seed in seeds], axis=0).T
        print(f"{policy:20}", *(f"{share:12.1f}" for share in means[:, np.isin(LOADS, [100, 130])].flat))
        for chart, shares, title in zip(charts, means, ["Allocated", "Fragmented"], strict=True):
            chart.plot(LOADS, shares, label=policy.replace("_", " "))
            chart.set(title=f"{title} GPUs, %", xlabel="GPUs asked for, % of the cluster's")
    charts[0].legend()
    figure.savefig("gpu_fragmentation.png")
    print("The figure is gpu_fragmentation.png")
