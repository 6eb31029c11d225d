"""The data of a consolidation: the nodes that go and stay, the steps, and the saving."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nodesmith import _engine
from nodesmith._base.files import save
from nodesmith._base.storage import State
from nodesmith._base.text import counted, some
from nodesmith._base.worker import run_stoppable
from nodesmith._problem import Notice, Problem, notices_from
from nodesmith._results.plan import PlanData


@dataclass(frozen=True, slots=True)
class Step:
    """The nodes in `launch` start, and then those in `remove` are drained. No budget is passed."""

    __module__ = "nodesmith._consolidation"

    launch: list[str]
    remove: list[str]


@dataclass(frozen=True, slots=True)
class Blocker:
    """One thing that keeps a node. The manual's page on consolidation lists the codes.

    Attributes:
        object: As `Kind namespace/name` or `Kind name`. Empty if no one object is the cause.
        numbers: The figures in the reason.
    """

    __module__ = "nodesmith"

    code: str
    object: str
    numbers: list[float]


@dataclass(frozen=True)
class KeptNode:
    """A managed node that stays.

    Attributes:
        reason: The main thing that keeps it.
        reasons: All of them, that one first.
        blockers: The same for a program.
    """

    __module__ = "nodesmith._consolidation"

    name: str
    reason: str
    reasons: list[str] = field(default_factory=list, compare=False)
    blockers: list[Blocker] = field(default_factory=list, compare=False)

    def __setstate__(self, state: State | list[str]) -> None:
        """Older pickles have a list of the name and the reason."""
        if isinstance(state, list):
            state = {"name": state[0], "reason": state[1], "reasons": [state[1]], "blockers": []}
        self.__dict__.update(state)


class ConsolidationData(PlanData):
    """All of a `Consolidation` but the methods that render and explain it."""

    _restore_answer = staticmethod(_engine.restore_consolidation)
    _prices_running_nodes = True

    def __init__(
        self,
        problem: Problem,
        result: _engine.Consolidation,
        options: _engine.SolveOptions,
        shows_order: bool,
        moves: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(problem, result.plan, options, shows_order)
        self._result = result
        self._moves = moves or {}  # The keywords of the engine's search, to repeat it at the other end.

    @property
    def hourly_cost_before(self) -> float:
        """Of all managed nodes whose price is known."""
        return float(self._document["hourlyCostBefore"])

    @property
    def hourly_cost_after(self) -> float:
        """Of those that stay, and the new ones."""
        return float(self._document["hourlyCostAfter"])

    @property
    def evictions(self) -> int:
        """How many running pods move."""
        return int(self._document["evictions"])

    @property
    def removed_nodes(self) -> list[str]:
        """The names of the nodes that go."""
        return list(self._document["removedNodes"])

    @cached_property
    def steps(self) -> list[Step]:
        """A way there. After each step, every evicted pod is in the place that the plan gives it."""
        return [Step(step["launch"], step["remove"]) for step in self._document["steps"]]

    @cached_property
    def kept(self) -> list[KeptNode]:
        """Every managed node that stays."""
        return [
            KeptNode(kept["node"], kept["reason"], kept["reasons"], [Blocker(**b) for b in kept["blockers"]])
            for kept in self._document["kept"]
        ]

    @property
    def notices(self) -> list[Notice]:
        """What these moves assume, and where their saving may mislead. The problem has its own."""
        return notices_from(self._result.notices)

    def write_state(self, file: str | os.PathLike[str]) -> None:
        """Saves the resulting cluster as manifests that `load` reads. Edits are in it, but for prices.

        Raises:
            InputError: The file cannot be written, or input files of more than 16 MiB, which are read
                again, have changed.
        """
        if self._problem._originals is None:
            raise ValueError("the problem was not read from manifests")
        text = io.StringIO()
        _engine.write_state(
            self._problem._originals.request(), self._problem._loaded, self._result, text.write
        )
        save(file, text.getvalue().encode())

    def __repr__(self) -> str:
        return (
            f"<Consolidation: {self.hourly_cost_before:g}/h to {self.hourly_cost_after:g}/h, "
            f"{counted(len(self.removed_nodes), 'node')} removed, {self._totals.new_nodes:,} launched, "
            f"{counted(self.evictions, 'eviction')}{self._problem._omitted_in_repr()}>"
        )

    def __getstate__(self) -> State:
        return super().__getstate__() | {"moves": self._moves}

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        self._moves = state.get("moves", {})

    def _answer_to(self, problem: Problem) -> "ConsolidationData":
        """With the time limit, since a large cluster may need it to end at all."""
        control, moves = _engine.SolveControl(), _engine.MoveOptions(**self._moves)
        result = run_stoppable(
            lambda: _engine.consolidate(problem._loaded, self._options, control, moves), control.stop
        )
        return type(self)(problem, result, self._options, self._shows_order, self._moves)

    def _ranged_cost(self) -> float:
        return self.hourly_cost_after

    def _stored_answer(self) -> bytes:
        return _engine.store(self._result)

    @cached_property
    def _answered(self) -> _engine.Problem:
        return _engine.without_removed_nodes(self._problem._loaded, self._result)

    def _write(
        self,
        write: Callable[[str], object],
        yaml: bool = False,
        comparison: _engine.Comparison | None = None,
        with_range: bool = True,
    ) -> None:
        _engine.write_consolidation(
            self._problem._loaded,
            self._result,
            write,
            yaml=yaml,
            with_order=self._shows_order,
            range=self._range_for_engine() if with_range else None,
        )


def moved_replicas(summary: _engine.Summary) -> str:
    return (
        f"of {counted(summary.replicated_workloads, 'replicated workload')} with pods to place, "
        f"{summary.workloads_on_one_node:,} on a single node "
        f"and {summary.workloads_in_one_zone:,} in a single zone"
    )


def step_text(step: Step, most_names: int = 3) -> str:
    parts = {"launch": step.launch, "remove": step.remove}
    return "; ".join(f"{verb} {some(names, most=most_names)}" for verb, names in parts.items() if names)
