"""`consolidate`, which works out which running nodes to remove or replace, and its result."""

import datetime
import time
import warnings
from collections.abc import Callable
from typing import Any, Literal

from nodesmith import _engine
from nodesmith._base.text import printable
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import InputWarning
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._plan import Plan
from nodesmith._problem import Problem, require_problem
from nodesmith._results.consolidation import ConsolidationData, KeptNode, Step

# Pickles and sweep checkpoints name KeptNode and Step by this module.
__all__ = ["Consolidation", "KeptNode", "Step", "consolidate", "run_consolidation"]


class Consolidation(ConsolidationData, Plan):
    """The net change to the state in which nothing more is worth doing. `consolidate` makes one.

    As a `Plan`, it places the pods of the removed nodes and any that were pending.
    """

    __module__ = "nodesmith"

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith consolidate -o html` prints."""
        from nodesmith._render.html.consolidation import consolidation_page
        from nodesmith._render.html.page import as_html

        return as_html(consolidation_page(self), title)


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
    rules = RuleOptions(preference_policy, min_values_policy, keep_apart, headroom, node_cost)
    options = solve_options(strategy, seed, threads, time_limit, rules)
    options.with_order = True  # `verify` replays the order, whether or not the result shows it.
    moves = MoveOptions(min_saving, spot_to_spot, evict_jobs, evict_ownerless_pods, max_evictions)
    result = run_consolidation(problem, options, moves, now, shows_order=with_order)
    for notice in result.notices:
        if notice.kind == "warning":
            warnings.warn(printable(notice.message), InputWarning, stacklevel=2)
    return result


def run_consolidation(
    problem: Problem,
    options: _engine.SolveOptions,
    moves: MoveOptions,
    now: datetime.datetime | None,
    *,
    shows_order: bool = False,
    on_poll: Callable[[], None] = lambda: None,
) -> Consolidation:
    moves.check()
    seconds = now.replace(tzinfo=now.tzinfo or datetime.timezone.utc).timestamp() if now else time.time()
    keywords: dict[str, Any] = {
        "min_saving_percent": moves.min_saving,
        "spot_to_spot": bool(moves.spot_to_spot),
        "max_evictions": moves.max_evictions,
        "now": seconds,
        "evict_jobs": bool(moves.evict_jobs),
        "evict_ownerless_pods": bool(moves.evict_ownerless_pods),
    }
    control = _engine.SolveControl()
    result = run_stoppable(
        lambda: _engine.consolidate(problem._loaded, options, control, _engine.MoveOptions(**keywords)),
        control.stop,
        on_poll=on_poll,
        keep_result=options.time_limit_seconds is not None,
    )
    return Consolidation(problem, result, options, shows_order, keywords)
