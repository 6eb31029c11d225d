"""What a running cluster could save."""

import datetime
import io
import operator
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nodesmith import _engine
from nodesmith._base.files import save
from nodesmith._base.text import counted, printable
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import InputWarning
from nodesmith._plan import Plan
from nodesmith._problem import Notice, Problem, notices_from
from nodesmith._solve import require, require_problem, solve_options

MOST_EVICTIONS = 2**62


@dataclass(frozen=True, slots=True)
class Step:
    """The nodes in `launch` start, and then those in `remove` are drained. No budget is passed."""

    launch: list[str]
    remove: list[str]


@dataclass(frozen=True, slots=True)
class KeptNode:
    """A managed node that stays, and the one thing that keeps it."""

    name: str
    reason: str


class Consolidation(Plan):
    """The net change to the state in which nothing more is worth doing. `consolidate` makes one.

    As a `Plan`, it places the pods of the removed nodes and any that were pending.
    """

    __module__ = "nodesmith"

    def __init__(
        self,
        problem: Problem,
        result: _engine.Consolidation,
        options: _engine.SolveOptions,
        shows_order: bool,
    ) -> None:
        super().__init__(problem, result.plan, options, shows_order)
        self._result = result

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
        return [KeptNode(entry["node"], entry["reason"]) for entry in self._document["kept"]]

    @property
    def notices(self) -> list[Notice]:
        """What these moves assume, and where their saving may mislead. The problem has its own."""
        return notices_from(self._result.notices)

    def to_html(self) -> str:
        """The report that `nodesmith consolidate -o html` prints."""
        from nodesmith._render.html.consolidation import consolidation_page

        return consolidation_page(self).html()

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
            f"{counted(self.evictions, 'eviction')}>"
        )

    def _stored_answer(self) -> bytes:
        return _engine.store(self._result)

    def _restore(
        self, problem: Problem, answer: bytes, version: int, options: _engine.SolveOptions, shows_order: bool
    ) -> None:
        Consolidation.__init__(
            self, problem, _engine.restore_consolidation(answer, version), options, shows_order
        )

    @cached_property
    def _answered(self) -> _engine.Problem:
        return _engine.without_removed_nodes(self._problem._loaded, self._result)

    def _write(
        self, write: Callable[[str], object], yaml: bool = False, comparison: _engine.Comparison | None = None
    ) -> None:
        _engine.write_consolidation(
            self._problem._loaded, self._result, write, yaml=yaml, with_order=self._shows_order
        )


def moved_replicas(summary: _engine.Summary) -> str:
    return (
        f"of {counted(summary.replicated_workloads, 'replicated workload')} with pods to place, "
        f"{summary.workloads_on_one_node:,} on a single node "
        f"and {summary.workloads_in_one_zone:,} in a single zone"
    )


def consolidate(
    problem: Problem,
    strategy: Literal["cheapest", "first-fit"] = "cheapest",
    *,
    min_saving: float = 5,
    max_evictions: int | None = None,
    evict_jobs: bool = False,
    evict_ownerless_pods: bool = False,
    spot_to_spot: bool = False,
    now: datetime.datetime | None = None,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    preference_policy: Literal["Respect", "Ignore"] = "Respect",
    min_values_policy: Literal["Strict", "BestEffort"] = "Strict",
    keep_apart: bool = True,
    headroom: float = 0,
    node_cost: float = 0,
    with_order: bool = False,
) -> Consolidation:
    """Works out which nodes to remove or replace. The arguments that are not listed are those of `solve`.

    Args:
        min_saving: The percentage of the price of the nodes that it removes, which each move must save.
        max_evictions: Gives the best saving that is found for at most so many evicted pods.
        evict_jobs: Lets pods that run to completion be evicted, though they lose their work.
        evict_ownerless_pods: Lets pods be evicted that nothing will make again.
        spot_to_spot: Lets spot nodes be replaced by other spot nodes.
        now: The time for budgets' schedules and `do-not-disrupt` durations. Without a zone it is UTC.
        keep_apart: No move leaves more than half of a workload's replicas, rounded up, on one node or in one
            zone, unless as many are together already.

    Raises:
        ValueError: An option is out of range.
    """
    require_problem(problem)
    options = solve_options(
        strategy=strategy,
        seed=seed,
        threads=threads,
        time_limit=time_limit,
        preference_policy=preference_policy,
        min_values_policy=min_values_policy,
        keep_apart=keep_apart,
        headroom=headroom,
        node_cost=node_cost,
    )
    options.with_order = True  # `verify` replays the order, whether or not the result shows it.
    result = run_consolidation(
        problem,
        options,
        min_saving=min_saving,
        max_evictions=max_evictions,
        evict_jobs=evict_jobs,
        evict_ownerless_pods=evict_ownerless_pods,
        spot_to_spot=spot_to_spot,
        now=now,
        shows_order=with_order,
    )
    for notice in result.notices:
        if notice.kind == "warning":
            warnings.warn(printable(notice.message), InputWarning, stacklevel=2)
    return result


def run_consolidation(
    problem: Problem,
    options: _engine.SolveOptions,
    *,
    min_saving: float,
    now: datetime.datetime | None,
    max_evictions: int | None = None,
    evict_jobs: bool = False,
    evict_ownerless_pods: bool = False,
    spot_to_spot: bool = False,
    shows_order: bool = False,
    on_poll: Callable[[], None] = lambda: None,
) -> Consolidation:
    require(0 <= min_saving <= 100, "min_saving must be a percentage from 0 to 100")
    require(
        max_evictions is None or 0 <= operator.index(max_evictions) <= MOST_EVICTIONS,
        "max_evictions must be 0 or more",
    )
    seconds = now.replace(tzinfo=now.tzinfo or datetime.timezone.utc).timestamp() if now else time.time()
    control = _engine.SolveControl()
    result = run_stoppable(
        lambda: _engine.consolidate(
            problem._loaded,
            options,
            control,
            min_saving_percent=min_saving,
            spot_to_spot=bool(spot_to_spot),
            max_evictions=max_evictions,
            now=seconds,
            evict_jobs=bool(evict_jobs),
            evict_ownerless_pods=bool(evict_ownerless_pods),
        ),
        control.stop,
        on_poll=on_poll,
        keep_result=options.time_limit_seconds is not None,
    )
    return Consolidation(problem, result, options, shows_order)
