"""`solve`, which chooses the nodes to buy for the pending pods, and `verify`, which checks a plan."""

from collections.abc import Callable
from typing import Literal

from nodesmith import _engine
from nodesmith._base.worker import run_stoppable
from nodesmith._options import RuleOptions, solve_options
from nodesmith._plan import Plan
from nodesmith._problem import Problem, require_problem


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
    rules = RuleOptions(preference_policy, min_values_policy, keep_apart, headroom, node_cost)
    options = solve_options(strategy, seed, threads, time_limit, rules)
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
