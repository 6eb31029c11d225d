"""`ProblemArrays`: a problem as numbers, for code of the user's own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nodesmith import _engine
from nodesmith._base.frames import Rows, frame_of
from nodesmith._input.gpu_shares import GPU, GPU_SHARE, WHOLE_GPU
from nodesmith._input.requirements import CAPACITY_TYPE, INSTANCE_TYPE, ZONE, Offering, Requirements, Rules

if TYPE_CHECKING:
    import pandas

Integers: TypeAlias = NDArray[np.int64]

_NODE_POOL = "karpenter.sh/nodepool"
# The column of a frame for a resource, and how many of the arrays' units make one of its own.
_COLUMNS = {
    "cpu": ("cpu", 1000),
    "memory": ("memory_gib", 1 << 30),
    GPU_SHARE: ("gpu", WHOLE_GPU),
    GPU: ("gpu", 1),
}
_OFFERING_COLUMNS = dict.fromkeys(["node_pool", "instance_type", "zone", "capacity_type"], str)


class ProblemArrays:
    """The pending pods, the offerings and the nodes of a problem. `Problem.arrays` makes one.

    Pods that no rule can tell apart are one *class*. Classes, offerings and nodes go by number. The arrays
    are read-only views of the engine's memory. CPU is in millicores, and memory in bytes.
    """

    __module__ = "nodesmith"

    def __init__(self, placement: _engine.ManualPlacement) -> None:
        self._placement = placement

    @cached_property
    def resources(self) -> list[str]:
        """The columns of the arrays of amounts: `cpu`, `memory`, `pods`, and all else that pods ask for."""
        return self._placement.resources

    @cached_property
    def requests(self) -> Integers:
        """Of one pod, by class and resource."""
        return self._by_resource(self._placement.requests)

    @cached_property
    def class_sizes(self) -> Integers:
        """How many pods each class has."""
        return self._placement.class_sizes

    @cached_property
    def priorities(self) -> Integers:
        """By class."""
        return self._placement.priorities

    @cached_property
    def pods(self) -> list[str]:
        """The pending pods, as `namespace/name`, one class after the other."""
        return [name for name, _, _ in self._placement.pods()]

    @cached_property
    def pod_classes(self) -> Integers:
        """The class of each of `pods`."""
        return np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)

    @cached_property
    def prices(self) -> NDArray[np.float64]:
        """An hour, by offering, with what an objective adds."""
        return self._placement.prices

    @cached_property
    def ranks(self) -> Integers:
        """By offering. Ours prefer a lower one: by the NodePool's weight, and reserved before paid."""
        return self._placement.ranks

    @cached_property
    def allocatable(self) -> Integers:
        """What pods may use, by offering and resource. DaemonSets and headroom are taken off."""
        return self._by_resource(self._placement.allocatable)

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """By class and offering: whether a pod may have such a node, by its size, labels and taints.

        Rules between pods and the pools' limits play no part. It is made when it is first read.
        """
        return self._placement.allowed().view(np.bool_).reshape(len(self.class_sizes), len(self.prices))

    @cached_property
    def node_names(self) -> list[str]:
        """Of the nodes that exist, which have the first numbers."""
        return [name for name, _, _ in self._placement.nodes()]

    @property
    def free(self) -> Integers:
        """What pods may still use, by node and resource."""
        return self._by_resource(self._placement.free)

    def free_on_cards(self, node: int) -> Integers:
        """The thousandths that are free on each GPU of a node. Empty if no pending pod asks for a GPU."""
        return self._placement.free_on_cards(node)

    def offering(self, number: int) -> Offering:
        """What an offering is, with all the labels that its node would have."""
        pool, name, labels, capacity, allocatable = self._placement.offering(number)
        where = labels.get(ZONE), labels.get(CAPACITY_TYPE)
        return Offering(pool, name, *where, float(self.prices[number]), labels, capacity, allocatable)

    def matching(self, requirements: Rules) -> NDArray[np.bool_]:
        """By offering: whether its labels meet the requirements."""
        wanted = Requirements(requirements)
        return np.array([wanted.matches(offering.labels) for offering in self._offerings], np.bool_)

    def to_frame(
        self, table: Literal["pods", "classes", "offerings", "nodes"] = "pods"
    ) -> "pandas.DataFrame":
        """One of its tables as a pandas frame, whose index is the number. CPU is in cores there.

        Args:
            table: `pods` are the pending ones. The resources of `offerings` and `nodes` are what pods may
                still use.

        Raises:
            ImportError: pandas is not installed.
        """
        tables = {
            "pods": self._pod_rows,
            "classes": self._class_rows,
            "offerings": self._offering_rows,
            "nodes": self._node_rows,
        }
        return frame_of(table, tables)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.class_sizes.sum():,} pods in {len(self.class_sizes):,} classes, "
            f"{len(self.prices):,} offerings, {len(self.free):,} nodes>"
        )

    def _by_resource(self, amounts: Integers) -> Integers:
        return amounts.reshape(-1, len(self.resources))

    @cached_property
    def _offerings(self) -> list[Offering]:
        return [self.offering(number) for number in range(len(self.prices))]

    def _with_amounts(
        self,
        columns: dict[str, type],
        rows: Iterator[Sequence[object]],
        amounts: Integers,
        slots: bool = False,
    ) -> Rows:
        shown = [
            name
            for name in self.resources
            if (slots or name != "pods") and (name != GPU or GPU_SHARE not in self.resources)
        ]
        names, units = zip(*(_COLUMNS.get(name, (name, 1)) for name in shown), strict=True)
        scaled = amounts[:, [self.resources.index(name) for name in shown]] / np.array(units)
        return Rows(
            columns | dict.fromkeys(names, float),
            ([*row, *own] for row, own in zip(rows, scaled.tolist(), strict=True)),
        )

    def _pod_rows(self) -> Rows:
        rows = (
            (name, workload or None, pod_class, self.priorities[pod_class])
            for (name, workload, _), pod_class in zip(self._placement.pods(), self.pod_classes, strict=True)
        )
        columns = {"pod": str, "workload": str, "pod_class": int, "priority": int}
        return self._with_amounts(columns, rows, self.requests[self.pod_classes])

    def _class_rows(self) -> Rows:
        firsts = self.class_sizes.cumsum() - self.class_sizes
        rows = zip((self.pods[first] for first in firsts), self.class_sizes, self.priorities, strict=True)
        return self._with_amounts({"first_pod": str, "size": int, "priority": int}, rows, self.requests)

    def _offering_rows(self) -> Rows:
        rows = (
            (each.node_pool, each.instance_type, each.zone, each.capacity_type, each.price, rank)
            for each, rank in zip(self._offerings, self.ranks, strict=True)
        )
        return self._with_amounts(
            _OFFERING_COLUMNS | {"price": float, "rank": int}, rows, self.allocatable, slots=True
        )

    def _node_rows(self) -> Rows:
        nodes: list[tuple[str | None, dict[str, str], float | None]] = [*self._placement.nodes()]
        for number in self._placement.node_offerings[len(nodes) :]:
            offering = self.offering(number) if number >= 0 else None  # A static pool's node has none.
            nodes.append((None, offering.labels, offering.price) if offering else (None, {}, None))
        keys = _NODE_POOL, INSTANCE_TYPE, ZONE, CAPACITY_TYPE
        rows = ((name, *map(labels.get, keys), price) for name, labels, price in nodes)
        return self._with_amounts(
            {"name": str} | _OFFERING_COLUMNS | {"price": float}, rows, self.free, slots=True
        )
