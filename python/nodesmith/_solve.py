"""Making plans and checking them."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from nodesmith import _engine
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import require
from nodesmith._plan import Plan
from nodesmith._problem import Problem, require_problem

T = TypeVar("T")

STRATEGIES = {"cheapest": _engine.Strategy.CHEAPEST, "first-fit": _engine.Strategy.FIRST_FIT}
PREFERENCE_POLICIES = {"Respect": _engine.PreferencePolicy.RESPECT, "Ignore": _engine.PreferencePolicy.IGNORE}
MIN_VALUES_POLICIES = {
    "Strict": _engine.MinValuesPolicy.STRICT,
    "BestEffort": _engine.MinValuesPolicy.BEST_EFFORT,
}
MOST_THREADS = 1024
MOST_SEED = 2**64 - 1


def solve(
    problem: Problem,
    strategy: Literal["cheapest", "first-fit"] = "cheapest",
    *,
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
    options.with_order = True  # `verify` replays the order, whether or not the plan shows it.
    return run_solver(problem, options, shows_order=with_order)


def verify(problem: Problem, plan: Plan) -> list[str]:
    """Lists every hard rule that the plan breaks, a sentence each. A valid plan gives an empty list.

    The check shares the matching of labels, taints and host ports with the solver, and nothing else.

    Raises:
        ValueError: The plan was made for another problem.
    """
    require_problem(problem)
    if plan._problem._identity != problem._identity:
        raise ValueError("the plan was made for another problem")
    return run_stoppable(
        lambda: _engine.find_violations(plan._answered, plan._solved, plan._options), stop=lambda: None
    )


def solve_options(
    *,
    strategy: str,
    seed: int,
    threads: int | None,
    time_limit: float | None,
    preference_policy: str,
    min_values_policy: str,
    keep_apart: bool,
    headroom: float,
    node_cost: float,
) -> _engine.SolveOptions:
    require(0 <= operator.index(seed) <= MOST_SEED, "seed must be from 0 to 2**64 - 1")
    require(
        threads is None or 1 <= operator.index(threads) <= MOST_THREADS,
        f"threads must be from 1 to {MOST_THREADS}",
    )
    require(time_limit is None or 0 < time_limit < math.inf, "time_limit must be a number of seconds above 0")
    require(0 <= headroom < 100, "headroom must be a percentage from 0 to below 100")
    require(0 <= node_cost < math.inf, "node_cost must be 0 or more")
    options = _engine.SolveOptions()
    options.strategy = _choose("strategy", strategy, STRATEGIES)
    options.preference_policy = _choose("preference_policy", preference_policy, PREFERENCE_POLICIES)
    options.min_values_policy = _choose("min_values_policy", min_values_policy, MIN_VALUES_POLICIES)
    options.seed = seed
    options.threads = threads or 0
    options.time_limit_seconds = time_limit
    options.keep_apart = bool(keep_apart)
    options.headroom_percent = headroom
    options.node_cost = node_cost
    return options


def run_solver(
    problem: Problem,
    options: _engine.SolveOptions,
    *,
    shows_order: bool = False,
    watch: Callable[[_engine.SolveControl], None] = lambda control: None,
) -> Plan:
    control = _engine.SolveControl()
    solved = run_stoppable(
        lambda: _engine.solve(problem._loaded, options, control),
        control.stop,
        on_poll=lambda: watch(control),
        keep_result=options.time_limit_seconds is not None,
    )
    return Plan(problem, solved, options, shows_order)


def _choose(argument: str, name: str, choices: Mapping[str, T]) -> T:
    require(name in choices, f"{argument} must be {' or '.join(map(repr, choices))}, not {name!r}")
    return choices[name]
