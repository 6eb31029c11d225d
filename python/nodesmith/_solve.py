"""`solve`, which chooses the nodes to buy, `plan_from`, which takes a given choice, and `verify`."""

import math
import numbers
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeAlias

from nodesmith import _engine
from nodesmith._base.text import counted, printable
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import InputWarning, require
from nodesmith._input.requirements import Offering, Requirements, offerings_in
from nodesmith._input.sources import Source
from nodesmith._options import RuleOptions, solve_options
from nodesmith._plan import Plan
from nodesmith._problem import Problem, require_problem

if TYPE_CHECKING:
    from nodesmith._assignments import Assignment, NewNodes
    from nodesmith._placement import PlacementState

Strategy: TypeAlias = Callable[["PlacementState"], "PlacementState | None"]
Objective: TypeAlias = Callable[[Offering], float]


def solve(
    problem: Problem,
    strategy: Literal["cheapest", "first-fit"] | Strategy = "cheapest",
    *,
    objective: Objective | None = None,
    start: "Assignment | None" = None,
    seed: int = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    preference_policy: Literal["Respect", "Ignore"] = "Respect",
    min_values_policy: Literal["Strict", "BestEffort"] = "Strict",
    keep_apart: bool = False,
    headroom: float = 0,
    node_cost: float = 0,
    with_order: bool = False,
) -> Plan:
    """Plans the pending pods. A pod that fits nowhere is a result, not an error.

    Other threads run meanwhile. Ctrl-C raises KeyboardInterrupt; with a time limit, and once there is a
    plan, it returns the best one so far instead, marked `interrupted`.

    Args:
        problem: From `load`.
        strategy: `first-fit` follows Karpenter's order of decisions, and so predicts what it would launch.
            A function of your own gets a `PlacementState`, and places the pods.
        objective: Gives each `Offering` an hourly cost on top of its price, such as for its carbon. The
            search minimises the sum, which is `Plan.objective`.
        start: A `Plan`, as from `plan_from`, or a plan document, for the search to improve. Pods that have
            no node there, or break a rule, are placed anew.
        seed: Without a time limit, one problem and one seed give one plan at any number of threads.
        threads: By default, one for each core.
        time_limit: Seconds to spend on a cheaper plan and a tighter bound.
        preference_policy: Whether preferred affinities and `ScheduleAnyway` spreads count.
        min_values_policy: `BestEffort` uses a NodePool even where its `minValues` cannot be met.
        keep_apart: Keeps at most half of a workload's replicas, rounded up, on one node or in one zone,
            where its rules allow.
        headroom: The percentage of each node's CPU and memory to leave free.
        node_cost: An hourly cost of each new node on top of its price, such as a licence.
        with_order: Fills in `Plan.placement_order`.

    Raises:
        ValueError: An option is out of range.
    """
    require_problem(problem)
    rules = RuleOptions(preference_policy, min_values_policy, keep_apart, headroom, node_cost)
    options = solve_options("cheapest" if callable(strategy) else strategy, seed, threads, time_limit, rules)
    options.with_order = True  # `verify` replays the order, whether or not the plan shows it.
    first = None if start is None else _judged(problem, start, None, options)
    if first and first.faults:
        text = f"the start has {counted(len(first.faults), 'fault')}, such as: {first.faults[0]}"
        warnings.warn(printable(text), InputWarning, stacklevel=2)
    own = strategy if callable(strategy) else None
    return run_solver(
        problem, options, shows_order=with_order, strategy=own, objective=objective, start=first
    )


def plan_from(
    problem: Problem,
    assignment: "Assignment",
    new_nodes: "NewNodes | None" = None,
    *,
    min_values_policy: Literal["Strict", "BestEffort"] = "Strict",
    headroom: float = 0,
    node_cost: float = 0,
    with_order: bool = False,
) -> Plan:
    """Makes a plan of any assignment, legal or not, with its cost, its lower bound and its `faults`.

    A pod that it does not name has no node. The keywords are those of `solve`.

    Args:
        assignment: A dict from pods to nodes; a frame with the columns `pod` and `node`, and perhaps `card`
            and those of a new node; or a plan document, as a dict or a file.
        new_nodes: By name, an `Offering`, the name of an instance type, or a dict with `instance_type` and
            perhaps `node_pool`, `zone`, `capacity_type` and `labels`; or a frame with `name` and those. What
            is left open is filled in with the cheapest that the node's pods accept.

    Raises:
        InputError: It is none of these.
    """
    require_problem(problem)
    options = solve_options(
        "cheapest", 0, None, None, RuleOptions("Respect", min_values_policy, False, headroom, node_cost)
    )
    return Plan(problem, _judged(problem, assignment, new_nodes, options), options, with_order)


def verify(problem: Problem, plan: "Assignment", new_nodes: "NewNodes | None" = None) -> list[str]:
    """Lists every hard rule that the plan breaks, a sentence each. A valid plan gives an empty list.

    The check shares the matching of labels, taints and host ports with the solver, and nothing else.

    Args:
        plan: A `Plan`, or an assignment as `plan_from` takes it, with its `new_nodes`. To leave a pod
            without a node breaks no rule.

    Raises:
        ValueError: A `Plan` was made for another problem. Its `to_dict()` can be checked against any.
    """
    require_problem(problem)
    if not isinstance(plan, Plan):
        return plan_from(problem, plan, new_nodes).faults
    if plan._problem._identity != problem._identity:
        raise ValueError("the plan was made for another problem")
    return plan.faults or run_stoppable(
        lambda: _engine.find_violations(plan._answered, plan._solved, plan._options), stop=lambda: None
    )


def _judged(
    problem: Problem, assignment: "Assignment", new_nodes: "NewNodes | None", options: _engine.SolveOptions
) -> _engine.Plan:
    from nodesmith._assignments import source_of

    return read_assignment(problem, source_of(assignment, new_nodes), options)


def read_assignment(problem: Problem, source: Source, options: _engine.SolveOptions) -> _engine.Plan:
    return run_stoppable(
        lambda: _engine.read_assignment(problem._loaded, options, *source), stop=lambda: None
    )


def run_solver(
    problem: Problem,
    options: _engine.SolveOptions,
    *,
    shows_order: bool = False,
    watch: Callable[[_engine.SolveControl], None] = lambda control: None,
    strategy: Strategy | None = None,
    objective: Objective | None = None,
    start: _engine.Plan | None = None,
) -> Plan:
    is_ours = strategy is None and options.strategy == _engine.Strategy.CHEAPEST
    require(start is None or is_ours, "only the strategy 'cheapest' can begin with a start")
    require(
        strategy is None or options.time_limit_seconds is None, "a strategy of your own keeps its own time"
    )
    loaded = problem._loaded
    priced = (
        loaded if objective is None else _engine.with_added_costs(loaded, _added_costs(problem, objective))
    )
    solved = (
        _search(priced, options, start, watch) if strategy is None else _follow(strategy, priced, options)
    )
    if objective is not None:
        _engine.restore_prices(loaded, solved)
        solved.lower_bound = _bound(loaded, options, solved)
        solved.strategy_name = solved.strategy_name or ("cheapest" if is_ours else "first-fit")
    if start is not None:
        solved.strategy_name = "cheapest, from a given start"
    return Plan(problem, solved, options, shows_order)


def _search(
    loaded: _engine.Problem,
    options: _engine.SolveOptions,
    start: _engine.Plan | None,
    watch: Callable[[_engine.SolveControl], None],
) -> _engine.Plan:
    control = _engine.SolveControl()
    return run_stoppable(
        lambda: (
            _engine.solve(loaded, options, control)
            if start is None
            else _engine.improve(loaded, options, control, start)
        ),
        control.stop,
        on_poll=lambda: watch(control),
        keep_result=options.time_limit_seconds is not None,
    )


def _follow(strategy: Strategy, loaded: _engine.Problem, options: _engine.SolveOptions) -> _engine.Plan:
    """On the caller's thread, so that a debugger and Ctrl-C work in it."""
    from nodesmith._placement import PlacementState, plan_of  # NumPy is slow to import.

    began = time.perf_counter()
    state = PlacementState(_engine.start_placement(loaded, options))
    solved = plan_of(state, strategy(state))
    solved.solve_seconds = time.perf_counter() - began
    solved.strategy_name = printable(
        getattr(getattr(strategy, "func", strategy), "__name__", type(strategy).__name__)
    )
    solved.lower_bound = _bound(loaded, options, solved)
    return solved


def _bound(loaded: _engine.Problem, options: _engine.SolveOptions, plan: _engine.Plan) -> float:
    return run_stoppable(lambda: _engine.lower_bound_for(loaded, options, plan), stop=lambda: None)


def _added_costs(problem: Problem, objective: Objective) -> list[list[float]]:
    def cost_of(offering: Offering) -> float:
        cost = objective(offering)
        if not isinstance(cost, numbers.Real) or not -offering.price <= float(cost) < math.inf:
            raise ValueError(
                f"the objective gives {cost!r} for {offering!r}, and not a cost of at least minus its price"
            )
        return float(cost)

    return [
        [
            cost_of(offering)
            for offering in offerings_in(problem._loaded, pool, Requirements(), _engine.CatalogFilter())
        ]
        for pool in range(len(problem.node_pools))
    ]
