"""`PlacementState`, on which a strategy of the user's own makes a plan."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import NamedTuple, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nodesmith import _engine
from nodesmith._arrays import Integers, ProblemArrays

T = TypeVar("T")


class Candidates(NamedTuple):
    """The ways to place one more pod of a class. Each array has an entry for each way.

    Attributes:
        nodes: -1 for a node that must be opened.
        offerings: What the node is, or must be resized to or opened as. -1 for a node that exists.
        penalties: 0 where all the pod's preferences are met. A higher one gives up more.
        crowding: How many pods its spread constraints count in the node's domains.
        added_prices: By how much the hourly cost would rise.
    """

    nodes: Integers
    offerings: Integers
    penalties: Integers
    crowding: Integers
    added_prices: NDArray[np.float64]


Candidates.__module__ = "nodesmith"


class PlacementState(ProblemArrays):
    """A plan in the making, which `solve` gives to a strategy. It has all of `ProblemArrays` too.

    As in kube-scheduler, each pod is checked against those that were placed before it. A call that would
    break a rule raises `IllegalDecision` and changes nothing. A number that is none raises `IndexError`.
    Arrays follow each change, but one by node keeps its length, so read it again after `open`.

    Attributes:
        seconds: In a simulation, the time since its start.
        waited: In a simulation, the seconds for which the oldest pod of each class has been there.
    """

    __module__ = "nodesmith"

    def __init__(
        self, placement: _engine.ManualPlacement, waited: Sequence[float] = (), seconds: float = 0
    ) -> None:
        super().__init__(placement)
        self.seconds: float = seconds
        self.waited: NDArray[np.float64] = (
            np.array(waited) if len(waited) else np.zeros(len(self.class_sizes))
        )
        self._is_left_to_us = False

    @property
    def waiting(self) -> Integers:
        """How many pods of each class have no node yet."""
        return self._placement.waiting

    @property
    def node_offerings(self) -> Integers:
        """By node. -1 for one that was not opened here."""
        return self._placement.node_offerings

    @property
    def pod_counts(self) -> Integers:
        """How many pods have been placed on each node."""
        return self._placement.pod_counts

    @property
    def hourly_cost(self) -> float:
        """The `prices` of the nodes that have been opened."""
        return self._placement.hourly_cost

    def fits(self, pod_class: SupportsIndex) -> Integers:
        """By node: how many of the class's waiting pods the hard rules let go there now, in a row."""
        return self._placement.fits(pod_class)

    def fits_new(self, pod_class: SupportsIndex) -> Integers:
        """The same by offering, for a node that would be opened now."""
        return self._placement.fits_new(pod_class)

    def candidates(self, pod_class: SupportsIndex) -> Candidates:
        """Every way to place one more pod: on a node as it is, on one that is resized, or on a new one.

        For the last two, it has the cheapest offering in each NodePool and each set of domains that the
        pod's rules tell apart.
        """
        return Candidates(*self._placement.candidates(pod_class))

    def why_not(self, pod_class: SupportsIndex, node: SupportsIndex) -> str | None:
        """The rule that keeps one more pod off the node, or None if it fits."""
        return self._placement.why_not(pod_class, node) or None

    @overload
    def open(self, offering: int | np.integer) -> int: ...
    @overload
    def open(self, offering: Iterable[SupportsIndex]) -> list[int]: ...
    def open(self, offering: int | np.integer | Iterable[SupportsIndex]) -> int | list[int]:
        """Adds a node, or one for each of several offerings. Gives the numbers. No empty node is bought."""
        if isinstance(offering, Integral):
            return self._placement.open([offering])
        offerings: list[SupportsIndex] = list(offering) if isinstance(offering, Iterable) else [offering]
        if not all(isinstance(each, Integral) and not isinstance(each, bool) for each in offerings):
            raise TypeError(f"open() takes the numbers of offerings, not {type(offerings[0]).__name__}")
        first = self._placement.open(offerings)
        return list(range(first, first + len(offerings)))

    def resize(self, node: SupportsIndex, offering: SupportsIndex) -> None:
        """Changes a node that was opened here to another offering of its NodePool. Its pods stay."""
        self._placement.resize(node, offering)

    def place(
        self, pod_class: ArrayLike, node: ArrayLike, count: ArrayLike = 1, card: ArrayLike = -1
    ) -> None:
        """Puts `count` pods of a class on a node. Given arrays, it does so for each entry, in order.

        Args:
            card: Which GPU of the node a pod with a share takes. By default the fullest that has room.
        """
        given = pod_class, node, count, card
        if all(isinstance(number, Integral) for number in given):
            self._placement.place(*given)  # type: ignore[arg-type]
            return
        columns = np.stack([column.ravel() for column in np.broadcast_arrays(*given)])
        if columns.size and columns.dtype.kind not in "iu":
            raise TypeError(f"classes, nodes, counts and cards are whole numbers, not {columns.dtype}")
        self._placement.place_all(columns)

    def undo(self, calls: int = 1) -> None:
        """Takes back the last so many calls of `open`, `resize` and `place`."""
        self._placement.undo(calls)

    @overload
    def choose(self, options: NDArray[np.integer]) -> int: ...
    @overload
    def choose(self, options: Sequence[T]) -> T: ...
    def choose(self, options: Sequence[T] | NDArray[np.integer]) -> T | int:
        """One of them at random, by the seed of `solve`. Copies of a state draw from one sequence."""
        return options[self._placement.choose(len(options))]

    def copy(self) -> "PlacementState":
        """A state that goes on by itself. A strategy may return it in place of the one that it was given."""
        return PlacementState(self._placement.copy(), list(self.waited), self.seconds)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "PlacementState":
        return self.copy()


def plan_of(state: PlacementState, returned: object) -> _engine.Plan:
    """From what a strategy did to the state, and gave back."""
    if returned is not None and not isinstance(returned, PlacementState):
        raise TypeError(f"a strategy returns nothing, or a copy of its state, not {type(returned).__name__}")
    last = returned or state
    if not last._placement.is_copy_of(state._placement):
        raise ValueError("the strategy has returned the state of another call")
    return last._placement.to_plan()
