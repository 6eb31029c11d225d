"""`Simulator`: a simulation that its caller steps, observes and copies."""

import contextlib
import copy
import inspect
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

from nodesmith import _engine
from nodesmith._base.durations import Duration, seconds_of
from nodesmith._decisions import Decisions, overridden
from nodesmith._errors import require
from nodesmith._input.sources import File
from nodesmith._policy import Policy
from nodesmith._problem import Problem
from nodesmith._simulate import Setup, polling, read_arguments, simulate
from nodesmith._simulation import Simulation
from nodesmith._traces.trace import Trace

if TYPE_CHECKING:
    from nodesmith._arrays import ProblemArrays


@dataclass(frozen=True, slots=True)
class Observation:
    """A simulation at one moment. Nodes are those that are paid for, and pods are all but daemons.

    Attributes:
        cpu_utilisation: Requested over allocatable, from 0 to 1.
        total_cost: This and the rest are sums since the start.
        pending_pod_seconds: The time that pods have waited for a node.
    """

    __module__ = "nodesmith"

    seconds: float
    hourly_cost: float
    nodes: int
    pods: int
    pending_pods: int
    cpu_utilisation: float
    memory_utilisation: float
    total_cost: float
    pending_pod_seconds: float
    evictions: int
    completed_jobs: int


class Simulator:
    """A simulation at its start. Where it pauses makes no difference to what happens.

    Once a step has raised an exception, it cannot go on. Copies that were made before can.

    Args:
        options: Those of `simulate`, but for `compare`.
    """

    __module__ = "nodesmith"
    _run: _engine.ScenarioRun
    _last: Observation | None  # Once there is a result.
    _result: Simulation | None

    def __init__(self, problem: Problem, trace: Trace | File | None = None, **options: Any) -> None:
        given = inspect.signature(simulate).bind(problem, trace, compare=False, **options)
        given.apply_defaults()
        self._setup = Setup(problem, *read_arguments(SimpleNamespace(**given.arguments)))
        policy = given.arguments["policy"]
        self._begin(Decisions(policy), [(0, overridden(policy))])

    @property
    def policy(self) -> Literal["nodesmith", "karpenter"] | Policy:
        """Who decides. Between steps, set it to `nodesmith` or a `Policy`. The first one's period stays."""
        return self._decisions.policy  # type: ignore[return-value]

    @policy.setter
    def policy(self, policy: Literal["nodesmith"] | Policy) -> None:
        scenario, methods = self._setup.scenario, overridden(policy)
        require(policy == "nodesmith" or isinstance(policy, Policy), "policy must be 'nodesmith' or a Policy")
        require(not scenario.karpenter_like, "the Karpenter-like policy cannot be replaced")
        require(not scenario.bind or "schedule" not in methods, "this policy needs pod_placement='scheduler'")
        with self._turn():
            self._decisions.policy = policy
            self._decisions.install(self._run, methods)
            self._switches.append((self._run.observe()[0], methods))

    @property
    def is_over(self) -> bool:
        """Whether it has reached its end."""
        with self._turn():
            return self._run.is_over

    def observe(self) -> Observation:
        """How things stand."""
        with self._turn():
            return self._last or Observation(*self._run.observe())

    def cluster(self) -> "ProblemArrays":
        """The Nodes and the pods that wait, as kube-scheduler sees them. It has no offerings."""
        from nodesmith._arrays import ProblemArrays  # NumPy is slow to import.

        with self._turn():
            return ProblemArrays(self._run.cluster())

    def step(self, duration: Duration) -> Observation:
        """Runs for so long, or to the end."""
        self._run_until(self.observe().seconds + seconds_of("duration", duration, above_zero=True))
        return self.observe()

    def run(self) -> Simulation:
        """Runs to the end, and gives what `simulate` would."""
        if self._result is None:
            self._run_until(float("inf"))
            self._last = self.observe()
            with self._turn():
                self._result = self._setup.result(self._run.finish(_engine.SimulationControl()), self.policy)
        return self._result

    def copy(self) -> "Simulator":
        """One that goes on by itself from here, with a deep copy of the policy.

        It repeats the run so far with the decisions that were made, which takes as long as the engine did.
        """
        seconds = self.observe().seconds
        twin = object.__new__(Simulator)
        twin._setup = self._setup
        twin._begin(Decisions(copy.deepcopy(self.policy), self._decisions.made), list(self._switches))
        twin._run_until(seconds)
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Simulator":
        return self.copy()

    def _begin(self, decisions: Decisions, switches: list[tuple[float, frozenset[str]]]) -> None:
        """`switches` say which methods are asked from each time on."""
        self._lock = threading.Lock()
        self._has_failed = False
        self._last = None
        self._result = None
        self._decisions = decisions
        self._switches = switches
        self._run = self._setup.start()
        for seconds, methods in switches:
            self._run_until(seconds)
            decisions.install(self._run, methods)

    def _run_until(self, seconds: float) -> None:
        control = _engine.SimulationControl()
        control.poll_with(polling())
        with self._turn():
            self._has_failed = True
            self._run.run_until(seconds, control)
            self._has_failed = False

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("the simulator is in a step; neither its policy nor another thread may use it")
        try:
            if self._has_failed:
                raise RuntimeError("the simulator cannot go on after an exception in a step")
            yield
        finally:
            self._lock.release()
