"""`Policy`, the base of a controller policy of the user's own, and what it is shown."""

import difflib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from nodesmith import _engine
from nodesmith._base.durations import Duration
from nodesmith._errors import InputWarning

if TYPE_CHECKING:
    from nodesmith._placement import PlacementState

PLACING_METHODS = ("provision", "schedule")
METHODS = (*PLACING_METHODS, "consolidate", "steer")


@dataclass(frozen=True, slots=True)
class RunningNode:
    """A node of a simulated cluster.

    Attributes:
        price: An hour.
        pods: How many would need another node if it went.
        requested: By `cpu` in cores, `memory_gib` and `gpu`, with its daemons'.
        allocatable: Likewise.
        blocker: Why it may not be chosen now. None if it may.
    """

    __module__ = "nodesmith"

    name: str
    labels: dict[str, str]
    price: float
    age_seconds: float
    pods: int
    requested: dict[str, float]
    allocatable: dict[str, float]
    blocker: str | None


@dataclass(frozen=True, slots=True)
class Move:
    """What removing some nodes would come to. Our solver finds their pods the new places.

    Attributes:
        launched: The instance type of each node that would replace them.
        refusal: The rule that forbids it. None if it may be made.
    """

    __module__ = "nodesmith"

    removed: list[str]
    launched: list[str]
    hourly_saving: float
    evictions: int
    refusal: str | None


class ClusterView:
    """A simulated cluster as it will be once all that is under way is done. It serves for one call.

    Attributes:
        seconds: Since the start of the simulation.
        nodes: All of them.
        candidates: Those that have no `blocker`.
    """

    __module__ = "nodesmith"

    def __init__(self, selection: _engine.NodeSelection, seconds: float) -> None:
        self._selection = selection
        self.seconds: float = seconds
        self.nodes: list[RunningNode] = [
            RunningNode(
                name, labels, price, age, pods, _by_name(requested), _by_name(allocatable), blocker or None
            )
            for name, labels, price, age, pods, requested, allocatable, blocker in selection.nodes()
        ]
        self.candidates: list[RunningNode] = [node for node in self.nodes if node.blocker is None]

    def try_removing(self, nodes: "RunningNode | str | Iterable[RunningNode | str]") -> Move:
        """Works out a move without making it.

        Raises:
            IllegalDecision: A node is no candidate.
        """
        names = names_of(nodes)
        launched, saving, evictions, refusal = self._selection.try_removing(names)
        return Move(names, launched, saving, evictions, refusal or None)


class Policy:
    """The controller's choices that cost or save money. Override any of the methods; ours does the rest.

    The controller keeps every rule whatever a policy chooses, and drains as it always does. In a method,
    `return super().method(...)` leaves that one decision to our policy.

    Attributes:
        period: `consolidate` is asked when the cluster has changed enough, and also at least this often.
    """

    __module__ = "nodesmith"

    period: Duration | None = None

    def __init_subclass__(cls) -> None:
        """A misspelt method would leave its decisions to our policy, under the name of this one."""
        lacking = [name for name in METHODS if getattr(cls, name) is getattr(Policy, name)]
        for name, member in vars(cls).items():
            if near := callable(member) and difflib.get_close_matches(name, lacking, 1, 0.85):
                warnings.warn(
                    f"{cls.__name__}.{name} is never asked; did you mean {near[0]}?",
                    InputWarning,
                    stacklevel=2,
                )

    def provision(self, state: "PlacementState") -> "PlacementState | None":
        """Places the pods that no node has taken, and opens nodes for them, as a strategy of `solve` does."""
        state._is_left_to_us = True
        return None

    def schedule(self, state: "PlacementState") -> "PlacementState | None":
        """Takes the place of kube-scheduler: puts waiting pods on the nodes that are Ready.

        The state has no offerings. Pods that it leaves wait, and are offered again when something changes.
        Of a class, those that came first go first. With this method, the controller binds no pod itself.
        """
        state._is_left_to_us = True
        return None

    def consolidate(self, cluster: ClusterView) -> "Move | Iterable[RunningNode | str] | None":
        """Gives the candidates to remove in one move, or nothing. Empty nodes too go only if it says so.

        A move that `try_removing` refuses ends the simulation with `IllegalDecision`.
        """
        return cast(None, NotImplemented)

    def steer(self, cluster: ClusterView) -> "Iterable[RunningNode | str] | None":
        """Gives the candidates that should empty themselves, the first to go first, or nothing.

        Scale-downs then take their pods first, and new pods keep off them where they can.
        """
        return cast(None, NotImplemented)


def names_of(nodes: object) -> list[str]:
    if isinstance(nodes, Move):
        return nodes.removed
    listed = [nodes] if isinstance(nodes, RunningNode | str) else [] if nodes is None else nodes
    names = [getattr(node, "name", node) for node in listed] if isinstance(listed, Iterable) else [listed]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"expected nodes or their names, not {nodes!r}")
    return cast(list[str], names)


def _by_name(size: tuple[float, float, float]) -> dict[str, float]:
    return dict(zip(("cpu", "memory_gib", "gpu"), size, strict=True))
