"""`advise`, and its result."""

import datetime
import json
import math
import os
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from nodesmith import _engine
from nodesmith._advice.costs import costs_of
from nodesmith._advice.measuring import copy_of
from nodesmith._advice.node_groups import NodeGroups
from nodesmith._advice.search import LeverSearch
from nodesmith._base.files import save
from nodesmith._base.frames import frame_of
from nodesmith._base.text import counted, printable, some
from nodesmith._base.worker import run_stoppable
from nodesmith._consolidation import Consolidation, run_consolidation
from nodesmith._errors import InputWarning, require
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._problem import Notice, Problem, require_problem
from nodesmith._render import advice as render
from nodesmith._report import Reportable
from nodesmith._results.advice import AdviceData, UnpricedNode

if TYPE_CHECKING:
    import pandas


class Advice(AdviceData, Reportable):
    """What a cluster costs, what it could cost, and what each of its rules is worth. `advise` makes one."""

    __module__ = "nodesmith"

    def to_json(self) -> str:
        """The text that `nodesmith advise -o json` prints."""
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def to_markdown(self, title: str | None = None) -> str:
        """The report that `nodesmith advise -o markdown` prints."""
        return render.to_markdown(self, title)

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith advise -o html` prints."""
        return render.to_html(self, title)

    def to_frame(
        self, table: Literal["levers", "bill", "namespaces", "workloads", "unpriced", "omitted"] = "levers"
    ) -> "pandas.DataFrame":
        """One of its tables as a pandas frame.

        Raises:
            ImportError: pandas is not installed.
        """
        return frame_of(table, render.frames(self))

    def write_pools(self, file: str | os.PathLike[str]) -> None:
        """Saves the manifests of `proposal` as YAML.

        Raises:
            InputError: The file cannot be written.
            ValueError: No NodePool is proposed.
        """
        require(bool(self.proposal and self.proposal.manifests), "no NodePool is proposed")
        save(file, render.proposed_yaml(self).encode())

    def _repr_html_(self) -> str:
        return render.to_notebook(self)

    def __repr__(self) -> str:
        return (
            f"<Advice: {self.hourly_cost_now:g}/h now, {self.hourly_cost_after:g}/h after consolidation "
            f"(lower bound {self.lower_bound:g}), {counted(len(self.levers), 'lever')}"
            f"{self.consolidation._problem._omitted_in_repr()}>"
        )


def advise(
    problem: Problem,
    strategy: Literal["cheapest", "first-fit"] = "cheapest",
    *,
    committed: float = 0,
    min_saving: float = 5,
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
) -> Advice:
    """Says what a cluster could save. The arguments that are not listed are those of `consolidate`.

    Args:
        committed: What savings plans and commitments make you pay an hour, whatever runs.
        time_limit: Seconds after which no more levers are measured. It changes none of their savings. With
            it, Ctrl-C during the measuring gives the levers so far.

    Raises:
        ValueError: An option is out of range.

    Warns:
        InputWarning: The advice may mislead. `Advice.notices` lists these too.
    """
    require_problem(problem)
    rules = RuleOptions(preference_policy, min_values_policy, keep_apart, headroom, node_cost)
    options = solve_options(strategy, seed, threads, time_limit, rules)
    moves = MoveOptions(min_saving, spot_to_spot, evict_jobs, evict_ownerless_pods)
    advice = run_advice(
        NodeGroups(problem), options, moves, now, committed, keeps_result=time_limit is not None
    )
    for notice in new_notices(advice, problem):
        if notice.kind == "warning":
            warnings.warn(printable(notice.message), InputWarning, stacklevel=2)
    return advice


def new_notices(advice: Advice, problem: Problem) -> list[Notice]:
    """Those that loading has not given."""
    known = set(problem.notices)
    return [notice for notice in advice.notices if notice not in known]


def run_advice(
    groups: NodeGroups,
    options: _engine.SolveOptions,
    moves: MoveOptions,
    now: datetime.datetime | None,
    committed: float,
    *,
    keeps_result: bool,
    show: Callable[[str], None] = lambda doing: None,
) -> Advice:
    require(0 <= committed < math.inf, "committed must be 0 or more")
    start = time.monotonic()
    end = start + (options.time_limit_seconds or math.inf)
    proposal = groups.proposal(options)
    base = _consolidated(groups.in_pools, options, moves, now, end, show)
    # What a search with a time limit has found cannot be compared with what another finds.
    is_repeatable = base._options.time_limit_seconds is None
    search = LeverSearch(base, committed, groups.proposed)
    is_late = False

    def watch() -> None:
        nonlocal is_late
        show(search.doing)
        if time.monotonic() >= end and not search.is_stopped:
            is_late = True
            search.stop()

    run_stoppable(lambda: search.run(is_repeatable), search.stop, on_poll=watch, keep_result=keeps_result)
    costs = costs_of(base)
    notices = [*base._problem.notices, *base.notices, *_of_unpriced(costs.unpriced_nodes), *search.notices]
    if committed > costs.now.instances:
        text = f"the commitment of {committed:g} an hour is more than the nodes cost, so nothing can be saved"
        notices.append(Notice("warning", text))
    if not is_repeatable:
        notices.append(Notice("warning", "the time limit left no time to measure any lever"))
    elif is_late:
        notices.append(Notice("warning", "the time limit ended the measuring, so levers may be missing"))
    return Advice(
        **costs._asdict(),
        lower_bound=search.lower_bound,
        committed=float(committed),
        consolidation=base,
        levers=search.levers,
        hourly_saving_together=search.saving_together,
        unmeasured_levers=search.unmeasured,
        proposal=proposal,
        notices=notices,
        seconds=time.monotonic() - start,
        interrupted=base.interrupted or (search.is_stopped and not is_late),
    )


def _consolidated(
    problem: Problem,
    options: _engine.SolveOptions,
    moves: MoveOptions,
    now: datetime.datetime | None,
    end: float,
    show: Callable[[str], None],
) -> Consolidation:
    """Without a time limit, if that takes at most half of the time. Otherwise within the other half."""
    half = (end - time.monotonic()) / 2
    give_up = time.monotonic() + half

    def watch() -> None:
        show(f"Consolidating {counted(problem.node_count, 'node')}")
        if time.monotonic() >= give_up:
            raise TimeoutError

    untimed = copy_of(options)
    untimed.time_limit_seconds = None
    untimed.with_order = True  # `verify` replays the order.
    try:
        return run_consolidation(problem, untimed, moves, now, on_poll=watch)
    except TimeoutError:
        give_up, timed = math.inf, copy_of(untimed)
        timed.time_limit_seconds = half
        return run_consolidation(problem, timed, moves, now, on_poll=watch)


def _of_unpriced(nodes: list[UnpricedNode]) -> list[Notice]:
    names = some([node.name for node in nodes])
    text = f"no price is known for {counted(len(nodes), 'node')}, so every cost is too low by theirs: {names}"
    if any(node.name.startswith("fargate-") for node in nodes):
        text += "; Fargate bills each pod"
    return [Notice("warning", text)] if nodes else []
