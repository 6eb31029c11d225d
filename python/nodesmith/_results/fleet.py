"""A cluster's nodes: their prices, how full they are, and each workload's share of them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from nodesmith import _engine
from nodesmith._results.consolidation import ConsolidationData


class Size(NamedTuple):
    cpus: float
    gibibytes: float
    accelerators: float


class WorkloadKey(NamedTuple):
    """A workload. With no name, the pods of a namespace that belong to none."""

    namespace: str
    name: str
    kind: str = ""


class Gpu(NamedTuple):
    """One of a node's cards, as far as it is known."""

    name: str = ""
    mebibytes: int | None = None

    @property
    def gibibytes(self) -> float | None:
        return None if self.mebibytes is None else round(self.mebibytes / 1024, 1)


class Node(NamedTuple):
    name: str
    pool: str
    instance_type: str
    zone: str
    capacity_type: str
    is_new: bool
    price: float | None
    price_is_estimate: bool
    pods: int
    allocatable: Size
    requested: Size
    shares: list[tuple[WorkloadKey, int, float]]  # With its pods and its share of the price, largest first.
    gpu: Gpu = Gpu()


def nodes_of(problem: _engine.Problem, plan: _engine.Plan | None = None) -> list[Node]:
    """Once the plan is carried out."""
    names, nodes = _engine.fleet_of(problem, plan)
    workloads = [WorkloadKey(*name) for name in names]
    return [
        Node(
            *facts,
            Size(*allocatable),
            Size(*requested),
            [(workloads[workload], pods, share) for workload, pods, share in shares],
            Gpu(*gpu),
        )
        for facts, allocatable, requested, shares, gpu in nodes
    ]


def managed_nodes(result: ConsolidationData) -> tuple[list[Node], list[Node]]:
    """Before and after."""
    removed = set(result.removed_nodes)
    after = nodes_of(result._answered, result._solved)
    return (
        [node for node in nodes_of(result._problem._loaded) if node.pool],
        [node for node in after if node.is_new or (node.pool and node.name not in removed)],
    )


def price_of(nodes: Iterable[Node]) -> float:
    return sum(node.price or 0 for node in nodes)


def total_size(nodes: Iterable[Node], part: Callable[[Node], Size]) -> Size:
    return Size(*map(sum, zip(Size(0, 0, 0), *map(part, nodes), strict=True)))
