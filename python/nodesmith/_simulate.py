"""`simulate`, which runs the controller's own code against a trace in virtual time."""

import json
import operator
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, fields, replace
from types import SimpleNamespace
from typing import Any, Literal

from nodesmith import _engine
from nodesmith._base.durations import DAY, HOUR, MINUTE, MOST_SECONDS, Duration, seconds_of
from nodesmith._base.storage import packed
from nodesmith._base.text import printable
from nodesmith._base.worker import abandoned, run_stoppable
from nodesmith._decisions import Decisions, overridden, period_of
from nodesmith._errors import InputError, InputWarning, require, require_one_of
from nodesmith._input.sources import File
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._policy import Policy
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
_SECONDS_BETWEEN_WATCHES = 0.1
_ROUND_STEPS = (1, 10, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY)


@dataclass(frozen=True)
class SimulationOptions:
    """The arguments of `simulate` that are neither the solver's nor the trace."""

    duration: Duration | None
    policy: str | Policy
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
    policy: Literal["nodesmith", "karpenter"] | Policy = "nodesmith",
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
        policy: `karpenter` decides as Karpenter does: first fit, no binding, and its consolidation. Or a
            `Policy` of your own, whose exceptions reach you as they are.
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
    return run_simulation(problem, *read_arguments(SimpleNamespace(**locals())))


def read_arguments(given: SimpleNamespace) -> tuple[Trace | None, SimulationOptions, _engine.SolveOptions]:
    """All those of `simulate`."""
    require_problem(given.problem)
    trace = given.trace
    if trace is not None and not isinstance(trace, Trace):
        if isinstance(trace, list | tuple):
            raise TypeError("expected a Trace, as Trace(events) makes one, or a file")
        trace = read_trace(trace)
        for note in trace.notes:
            warnings.warn(printable(note), InputWarning, stacklevel=3)
    rules = RuleOptions(given.preference_policy, given.min_values_policy, given.keep_apart, given.headroom)
    options = solve_options("cheapest", given.seed, given.threads, None, rules)
    moves = MoveOptions(given.min_saving, given.spot_to_spot, given.evict_jobs, given.evict_ownerless_pods)
    own = {
        field.name: getattr(given, field.name) for field in fields(SimulationOptions) if field.name != "moves"
    }
    return trace, SimulationOptions(moves=moves, **own), options


class Setup:
    """What a run needs, checked. It can be started any number of times."""

    def __init__(
        self,
        problem: Problem,
        trace: Trace | None,
        settings: SimulationOptions,
        options: _engine.SolveOptions,
    ) -> None:
        _check(settings)
        self.problem = problem if problem.node_pools else problem.with_node_groups_as_pools()
        self.trace = Trace(duration=DAY) if trace is None else trace
        self.scenario = _scenario(self.problem, self.trace, settings)
        self._options = options
        self._period = period_of(settings.policy)

    def start(self) -> _engine.ScenarioRun:
        try:
            return _engine.start_scenario(self.problem._loaded, self.scenario, self._options, self._period)
        except InputError as error:
            raise _with_location(error, self.trace) from None

    def result(self, texts: tuple[str, str], policy: Policy | str) -> Simulation:
        document = json.loads(texts[0]) | {
            "settings": _settings(self.scenario, self._options),
            "omitted": [asdict(entry) for entry in self.problem.omitted],
            "priceNotes": self.problem._price_notes(),
        }
        if isinstance(policy, Policy):
            document["policy"] = printable(type(policy).__name__)
        return Simulation(self.problem, document, [packed(texts[1].encode())])


def run_simulation(
    problem: Problem,
    trace: Trace | None,
    settings: SimulationOptions,
    options: _engine.SolveOptions,
    watch: Callable[[float, float], None] = lambda seconds_done, seconds: None,
) -> Simulation:
    policies = (
        [settings.policy, "karpenter"]
        if settings.compare and settings.policy != "karpenter"
        else [settings.policy]
    )
    setups = [Setup(problem, trace, replace(settings, policy=policy), options) for policy in policies]
    duration = setups[0].scenario.duration
    controls = [_engine.SimulationControl() for _ in setups]

    def finish(at: int) -> Simulation:
        run = setups[at].start()
        Decisions(policies[at]).install(run, overridden(policies[at]))
        return setups[at].result(run.finish(controls[at]), policies[at])

    def show() -> None:
        watch(min(duration, *(control.seconds_done for control in controls)), duration)

    # The user's code runs on the caller's thread, so that a debugger and Ctrl-C work in it.
    own = isinstance(settings.policy, Policy)
    pool = ThreadPoolExecutor(len(setups), "nodesmith")
    try:
        others = [pool.submit(finish, at) for at in range(int(own), len(setups))]
        if own:
            controls[0].poll_with(polling(lambda seconds: watch(min(seconds, duration), duration)))
        results = [finish(0)] if own else []
        results += run_stoppable(lambda: _results_of(others), lambda: _stop(controls), on_poll=show)
    finally:
        _stop(controls)
        pool.shutdown(wait=False)
    return results[0] if len(results) == 1 else results[0]._beside(results[1])


def polling(watch: Callable[[float], None] = lambda seconds: None) -> Callable[[float], None]:
    """For a run on this thread. That any Python code runs lets Ctrl-C through."""
    last = time.monotonic()

    def poll(seconds: float) -> None:
        nonlocal last
        if abandoned.get()():
            raise KeyboardInterrupt
        if time.monotonic() > last + _SECONDS_BETWEEN_WATCHES:
            last = time.monotonic()
            watch(seconds)

    return poll


def _results_of(runs: Sequence[Future[Simulation]]) -> list[Simulation]:
    for run in wait(runs, return_when=FIRST_EXCEPTION).done:
        run.result()  # A failure ends the wait for the other.
    return [run.result() for run in runs]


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
    if isinstance(settings.policy, type):
        raise TypeError(f"policy must be an object, not a class: {settings.policy.__name__}()")
    if not isinstance(settings.policy, Policy):
        require_one_of("policy", settings.policy, POLICIES)
    require_one_of("pod_placement", settings.pod_placement, PLACEMENTS)
    require(0 <= operator.index(settings.seed) <= MOST_SEED, "seed must be from 0 to 2**63 - 1")
    require(0 <= settings.interruption_rate <= 60, "interruption_rate must be from 0 to 60 an hour")
    settings.moves.check()


def _scenario(problem: Problem, trace: Trace, settings: SimulationOptions) -> _engine.Scenario:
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
    scenario.karpenter_like = settings.policy == "karpenter"
    scenario.bind = settings.pod_placement == "bind" and "schedule" not in overridden(settings.policy)
    scenario.waits_for_jobs = settings.duration is None and trace._duration is None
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
                resumes = event.on_eviction == "resume"
                scenario.add_pod(
                    event.time, event.end, name, like, dict(event.requests), event.run_time, resumes
                )
            case Shortage():
                scenario.add_shortage(
                    event.time, MOST_SECONDS if event.end is None else event.end, dict(event.labels)
                )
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
