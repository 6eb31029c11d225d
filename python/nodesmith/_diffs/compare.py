"""`diff`, which plans two sets of manifests with the same options, and its result."""

import datetime
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from nodesmith import _engine
from nodesmith._consolidation import run_consolidation
from nodesmith._diffs.doubts import Doubt, empty_side
from nodesmith._diffs.gate import Verdict
from nodesmith._diffs.result import DiffData
from nodesmith._input.cluster import Cluster
from nodesmith._input.settings import ReadSettings
from nodesmith._input.sources import Manifests
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._plan import Plan
from nodesmith._problem import Problem, load, read_problem
from nodesmith._report import Reportable
from nodesmith._repository import Rendered
from nodesmith._solve import run_solver

if TYPE_CHECKING:
    import pandas


class Diff(DiffData, Reportable):
    """What changes in nodes, cost and unschedulable pods between two sets of manifests. `diff` makes one.

    A side's nodes are those that run and those that its plan buys. Lists hold only what differs, with the
    largest change of cost first.
    """

    __module__ = "nodesmith"

    def to_markdown(self, title: str | None = None) -> str:
        """What `nodesmith diff -o markdown` prints: a comment for a pull request."""
        from nodesmith._diffs.markdown import as_markdown

        return as_markdown(Verdict(".", self), title)

    def to_frame(
        self,
        table: Literal[
            "workloads", "node_pools", "nodes", "unschedulable", "omitted", "cannot_tell"
        ] = "workloads",
    ) -> "pandas.DataFrame":
        """One of its lists as a pandas frame. In `unschedulable`, a pod's `change` is `added` or `removed`.

        Raises:
            ImportError: pandas is not installed.
        """
        from nodesmith._diffs.tables import diff_frame

        return diff_frame(self, table)

    def _repr_html_(self) -> str:
        from nodesmith._diffs.tables import diff_html

        return diff_html(self)

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith diff -o html` prints."""
        from nodesmith._diffs.html import diff_page
        from nodesmith._render.html.page import as_html

        return as_html(diff_page(Verdict(".", self)), title)

    def __reduce__(self) -> tuple[Any, ...]:
        return Diff, (self.before, self.after, self._given_doubts)


def diff(
    before: Problem | Plan | Manifests | Cluster | None,
    after: Problem | Plan | Manifests | Cluster | None,
    strategy: Literal["cheapest", "first-fit"] = "cheapest",
    *,
    consolidate: bool = False,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    preference_policy: Literal["Respect", "Ignore"] = "Respect",
    min_values_policy: Literal["Strict", "BestEffort"] = "Strict",
    keep_apart: bool | None = None,
    headroom: float = 0,
    node_cost: float = 0,
) -> Diff:
    """Plans both sides alike, and says what changes. The arguments that are not listed are those of `solve`.

    Args:
        before: A `Problem`, or a source for `load`. A `Plan` or a `Consolidation` is taken as it is. None
            is a side with nothing in it. In a problem, running pods whose template has changed are replaced.
        after: The same.
        consolidate: Compares the sides as `consolidate` would leave them. Otherwise running nodes stay.
        keep_apart: By default on with `consolidate`, and otherwise off.
        time_limit: Seconds for each side, spent only if the plans without it differ.

    Raises:
        InputError: A side's manifests cannot be used.
        ValueError: An option is out of range.
    """
    sides = _side_of(before), _side_of(after)
    doubts = [
        empty_side(name)
        for name, given, side in zip(("before", "after"), (before, after), sides, strict=True)
        if not (
            given is None
            or isinstance(given, Problem | Plan)
            or isinstance(side, Plan)
            or any(side._loaded.object_counts)
            or side.omitted
        )
    ]
    now = datetime.datetime.now(datetime.timezone.utc)
    apart = consolidate if keep_apart is None else keep_apart
    rules = RuleOptions(preference_policy, min_values_policy, apart, headroom, node_cost)

    def options(limit: float | None) -> _engine.SolveOptions:
        made = solve_options(strategy, seed, threads, limit, rules)
        made.with_order = True  # So that `verify` can replay either plan.
        return made

    def plan(problem: Problem, options: _engine.SolveOptions) -> Plan:
        if consolidate:
            return run_consolidation(problem, options, MoveOptions(), now)
        return run_solver(problem, options)

    return compare(*sides, plan, options(None), None if time_limit is None else options(time_limit), doubts)


def compare(
    before: Problem | Plan,
    after: Problem | Plan,
    plan: Callable[[Problem, _engine.SolveOptions], Plan],
    repeatable: _engine.SolveOptions,
    timed: _engine.SolveOptions | None,
    doubts: Sequence[Doubt],
) -> Diff:
    """Two timed searches may end apart on one input, so they run only once the inputs are known to differ."""

    def planned(side: Problem | Plan, options: _engine.SolveOptions) -> Plan:
        if isinstance(side, Plan):
            return side
        result = plan(side, options)
        if result.interrupted:  # A search that was cut short is no match for the other side's.
            raise KeyboardInterrupt
        return result

    result = Diff(planned(before, repeatable), planned(after, repeatable), doubts)
    return (
        Diff(planned(before, timed), planned(after, timed), doubts) if timed and result._differs else result
    )


def empty_problem() -> Problem:
    return read_problem(Rendered([]), ReadSettings())


def _side_of(given: Problem | Plan | Manifests | Cluster | None) -> Problem | Plan:
    if isinstance(given, Plan):
        return given
    if given is None:
        return empty_problem()
    return (given if isinstance(given, Problem) else load(given))._rolled_out()
