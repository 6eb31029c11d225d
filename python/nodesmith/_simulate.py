"""`simulate`, which runs the controller's own code against a trace in virtual time."""

import json
import operator
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass
from typing import Any, Literal

from nodesmith import _engine
from nodesmith._base.durations import DAY, HOUR, MINUTE, Duration, seconds_of
from nodesmith._base.text import printable
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import InputError, InputWarning, require, require_one_of
from nodesmith._input.sources import File
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._problem import Problem, require_problem
from nodesmith._simulation import Simulation
from nodesmith._traces.events import Arrival, PriceChange, Scale, Shortage
from nodesmith._traces.names import ScalableWorkloads
from nodesmith._traces.reading import read_trace
from nodesmith._traces.trace import Trace

POLICIES = ("nodesmith", "karpenter")
PLACEMENTS = ("bind", "scheduler")
MOST_SEED = 2**63 - 1
_MOST_POINTS = 700
_ROUND_STEPS = (1, 10, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY)


@dataclass(frozen=True)
class SimulationOptions:
    """The arguments of `simulate` that are neither the solver's nor the trace."""

    duration: Duration | None
    policy: str
    compare: bool
    seed: int
    boot_time: Duration | tuple[Duration, Duration]
    interruption_rate: float
    sample: Duration | None
    pod_placement: str
    moves: MoveOptions
    eviction_cost: Duration
    steering: bool


def simulate(
    problem: Problem,
    trace: Trace | File | None = None,
    *,
    duration: Duration | None = None,
    policy: Literal["nodesmith", "karpenter"] = "nodesmith",
    compare: bool = True,
    seed: int = 0,
    boot_time: Duration | tuple[Duration, Duration] = (30, 60),
    interruption_rate: float = 0,
    sample: Duration | None = None,
    pod_placement: Literal["bind", "scheduler"] = "bind",
    eviction_cost: Duration = "1h",
    steering: bool = True,
    min_saving: float = 5,
    spot_to_spot: bool = False,
    evict_jobs: bool = False,
    evict_ownerless_pods: bool = False,
    keep_apart: bool = True,
    headroom: float = 0,
    preference_policy: Literal["Respect", "Ignore"] = "Respect",
    min_values_policy: Literal["Strict", "BestEffort"] = "Strict",
    threads: int = 1,
) -> Simulation:
    """Runs the controller in virtual time. Other threads run meanwhile, and Ctrl-C stops it.

    Lengths of time are seconds, a timedelta, or text such as `1h30m` or `7d`. The arguments that are not
    listed are those of `solve` and `consolidate`.

    Args:
        problem: The cluster at the start.
        trace: What happens to it, or a file for `read_trace`. Without one, the load stays as it is.
        duration: By default the trace's, or a day without one.
        policy: `karpenter` decides as Karpenter does: first fit, no binding, and its consolidation.
        compare: Also runs the Karpenter-like policy, on a second thread, as `Simulation.baseline`.
        seed: The same input and seed give the same result.
        boot_time: From a launch until the node takes pods: one time, or the least and the most.
        interruption_rate: How often a spot node is taken back, for each hour that it runs.
        sample: The step of the time line. By default a round one that gives at most 700 points.
        pod_placement: Whether the controller binds pods to their planned nodes, or leaves that to the
            scheduler.
        eviction_cost: An eviction counts for as much as running an average pod for this long. More means
            fewer evictions and a higher bill.
        steering: Whether scale-downs and new pods are steered, so that nodes empty themselves.
        threads: For each solve. Most are small, so more than one pays only in a very large cluster.

    Raises:
        InputError: The trace cannot be read, or names what the problem does not have.
        ValueError: An option is out of range.

    Warns:
        InputWarning: For each of `Trace.notes`, if the trace is given as a file.
    """
    require_problem(problem)
    if trace is not None and not isinstance(trace, Trace):
        if isinstance(trace, list | tuple):
            raise TypeError("expected a Trace, as Trace(events) makes one, or a file")
        trace = read_trace(trace)
        for note in trace.notes:
            warnings.warn(printable(note), InputWarning, stacklevel=2)
    rules = RuleOptions(preference_policy, min_values_policy, keep_apart, headroom)
    options = solve_options("cheapest", seed, threads, None, rules)
    moves = MoveOptions(min_saving, spot_to_spot, evict_jobs, evict_ownerless_pods)
    settings = SimulationOptions(
        duration,
        policy,
        compare,
        seed,
        boot_time,
        interruption_rate,
        sample,
        pod_placement,
        moves,
        eviction_cost,
        steering,
    )
    return run_simulation(problem, trace, settings, options)


def run_simulation(
    problem: Problem,
    trace: Trace | None,
    settings: SimulationOptions,
    options: _engine.SolveOptions,
    watch: Callable[[float, float], None] = lambda seconds_done, seconds: None,
) -> Simulation:
    _check(settings)
    if not problem.node_pools:
        problem = problem.with_node_groups_as_pools()
    trace = Trace(duration=DAY) if trace is None else trace
    policies = POLICIES if settings.compare and settings.policy == "nodesmith" else [settings.policy]
    scenarios = [_scenario(problem, trace, settings, policy) for policy in policies]
    controls = [_engine.SimulationControl() for _ in scenarios]
    try:
        document, *baseline = run_stoppable(
            lambda: _side_by_side(problem, scenarios, options, controls),
            lambda: _stop(controls),
            on_poll=lambda: watch(min(control.seconds_done for control in controls), scenarios[0].duration),
        )
    except InputError as error:
        raise _with_location(error, trace) from None
    if baseline:
        document["baseline"] = baseline[0]
        document["sameWork"] = not Simulation(problem, document)._work_differs()
    return Simulation(problem, document)


def _side_by_side(
    problem: Problem,
    scenarios: Sequence[_engine.Scenario],
    options: _engine.SolveOptions,
    controls: Sequence[_engine.SimulationControl],
) -> list[dict[str, Any]]:
    with ThreadPoolExecutor(len(scenarios), "nodesmith") as pool:
        runs = [
            pool.submit(_engine.simulate, problem._loaded, scenario, options, control)
            for scenario, control in zip(scenarios, controls, strict=True)
        ]
        ended, _ = wait(runs, return_when=FIRST_EXCEPTION)
        _stop(controls)
        for run in ended:
            run.result()  # The first failure, and not the stop that it caused.
    of_input = {"omitted": [asdict(entry) for entry in problem.omitted], "priceNotes": problem._price_notes()}
    return [
        json.loads(run.result()) | {"settings": _settings(scenario, options)} | of_input
        for run, scenario in zip(runs, scenarios, strict=True)
    ]


def _settings(scenario: _engine.Scenario, options: _engine.SolveOptions) -> dict[str, Any]:
    is_ours = not scenario.karpenter_like
    return {
        "bootSeconds": [scenario.boot_least, scenario.boot_most],
        "interruptionRate": scenario.interruptions_per_hour,
        "podPlacement": "bind" if is_ours and scenario.bind else "scheduler",
        "keepApart": is_ours and options.keep_apart,
        "headroom": options.headroom_percent,
        "minSaving": scenario.policy.min_saving_percent if is_ours else 0.0,
        "evictionCostSeconds": scenario.policy.eviction_cost_seconds if is_ours else 0.0,
        "steering": is_ours and scenario.policy.steering,
        "spotToSpot": scenario.spot_to_spot,
        "evictJobs": not is_ours or scenario.policy.evict_jobs,
        "evictOwnerlessPods": not is_ours or scenario.policy.evict_ownerless_pods,
    }


def _stop(controls: Sequence[_engine.SimulationControl]) -> None:
    for control in controls:
        control.stop()


def _check(settings: SimulationOptions) -> None:
    require_one_of("policy", settings.policy, POLICIES)
    require_one_of("pod_placement", settings.pod_placement, PLACEMENTS)
    require(0 <= operator.index(settings.seed) <= MOST_SEED, "seed must be from 0 to 2**63 - 1")
    require(0 <= settings.interruption_rate <= 60, "interruption_rate must be from 0 to 60 an hour")
    settings.moves.check()


def _scenario(problem: Problem, trace: Trace, settings: SimulationOptions, policy: str) -> _engine.Scenario:
    scenario = _engine.Scenario()
    duration = trace.duration if settings.duration is None else settings.duration
    scenario.duration = seconds_of("duration", duration, above_zero=True)
    scenario.sample_seconds = (
        next(step for step in _ROUND_STEPS if scenario.duration / step <= _MOST_POINTS)
        if settings.sample is None
        else seconds_of("sample", settings.sample, above_zero=True)
    )
    scenario.boot_least, scenario.boot_most = _boot_range(settings.boot_time)
    scenario.seed = settings.seed
    scenario.karpenter_like = policy == "karpenter"
    scenario.bind = settings.pod_placement == "bind"
    scenario.policy = _policy_options(settings)
    scenario.spot_to_spot = bool(settings.moves.spot_to_spot)
    scenario.interruptions_per_hour = settings.interruption_rate
    _add_events(scenario, trace, ScalableWorkloads(problem))
    return scenario


def _policy_options(settings: SimulationOptions) -> _engine.PolicyOptions:
    policy = _engine.PolicyOptions()
    policy.min_saving_percent = settings.moves.min_saving
    policy.eviction_cost_seconds = seconds_of("eviction_cost", settings.eviction_cost)
    policy.steering = bool(settings.steering)
    policy.evict_jobs = bool(settings.moves.evict_jobs)
    policy.evict_ownerless_pods = bool(settings.moves.evict_ownerless_pods)
    return policy


def _boot_range(given: Duration | tuple[Duration, Duration]) -> tuple[float, float]:
    times = [
        seconds_of("boot_time", time) for time in (given if isinstance(given, tuple | list) else [given] * 2)
    ]
    require(len(times) == 2 and times[0] <= times[1], "boot_time must be one time, or the least and the most")
    return times[0], times[1]


def _add_events(scenario: _engine.Scenario, trace: Trace, workloads: ScalableWorkloads) -> None:
    for event in trace:
        match event:
            case Scale():
                workload = workloads.find(event.workload, trace._locations.get(event.workload))
                scenario.scale(event.time, workload, event.replicas)
            case Arrival():
                like = workloads.find(event.like, trace._locations.get(event)) if event.like else ""
                name = event.pod if "/" in event.pod else f"{like.partition('/')[0] or 'default'}/{event.pod}"
                scenario.add_pod(event.time, event.end, name, like, dict(event.requests))
            case Shortage():
                end = max(event.time, scenario.duration) if event.end is None else event.end
                scenario.add_shortage(event.time, end, dict(event.labels))
            case PriceChange():
                scenario.change_prices(event.time, dict(event.labels), event.factor)


def _with_location(error: InputError, trace: Trace) -> InputError:
    """Only the engine knows which labels no offering has, and only the trace where they are written."""
    for event in trace:
        if isinstance(event, Shortage | PriceChange) and (location := trace._locations.get(event.labels)):
            complaint = "no offering has " + " and ".join(f"{key}={value}" for key, value in event.labels)
            if str(error).endswith(complaint):
                return location.error(complaint, "labels")
    return error
