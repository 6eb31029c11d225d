"""A simulated cluster as a Gymnasium environment. It needs the extra `nodesmith[gym]`."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, Literal

import gymnasium
import numpy as np
from numpy.typing import NDArray

from nodesmith._base.durations import DAY, HOUR, Duration, seconds_of
from nodesmith._errors import require
from nodesmith._policy import ClusterView, Policy
from nodesmith._problem import Problem, require_problem
from nodesmith._simulator import Observation, Simulator
from nodesmith._traces.daily import daily_load
from nodesmith._traces.trace import Trace

__all__ = ["ClusterEnv"]

_MOST_AMOUNT = 1e9


class _KeepNodes(Policy):
    def consolidate(self, cluster: ClusterView) -> None:
        return None


class _RemoveEmptyNodes(Policy):
    def consolidate(self, cluster: ClusterView) -> list[str]:
        empty = (node.name for node in cluster.candidates if node.pods == 0)
        return next(([name] for name in empty if cluster.try_removing(name).refusal is None), [])


class ClusterEnv(gymnasium.Env[NDArray[np.float32], np.int64]):
    """At each step, the agent chooses the policy that runs the cluster until the next.

    An observation is the hourly cost, the nodes, the pods, the pending pods, the utilisation of CPU and of
    memory, and the sine and cosine of the time of day. The reward is minus the dollars of the step. `info` is
    the `Observation`. An episode is truncated when its trace ends.

    Args:
        trace: Or a function that makes one from a seed. By default a day of `daily_load`.
        policies: The actions. By default: remove no node, remove empty ones, and our policy.
        step: The simulated time of a step.
        eviction_price: In dollars.
        waiting_price: In dollars, for each hour that a pod waits.
        options: Those of `Simulator`, but for `policy` and `seed`.

    Attributes:
        simulator: That of the episode, for observations of your own.
    """

    def __init__(
        self,
        problem: Problem,
        trace: Trace | Callable[[int], Trace] | None = None,
        *,
        policies: Sequence[Policy | Literal["nodesmith"]] | None = None,
        step: Duration = "15m",
        eviction_price: float = 0.01,
        waiting_price: float = 0.1,
        **options: Any,
    ) -> None:
        require_problem(problem)
        self._policies = (
            [_KeepNodes(), _RemoveEmptyNodes(), "nodesmith"] if policies is None else list(policies)
        )
        are_policies = all(policy == "nodesmith" or isinstance(policy, Policy) for policy in self._policies)
        require(
            bool(self._policies) and are_policies, "policies must be a list of 'nodesmith' and Policy objects"
        )
        require(not {"seed", "policy"} & set(options), "reset() takes the seed, and policies= the policies")
        self._problem, self._trace, self._options = problem, trace, options
        self._step = seconds_of("step", step, above_zero=True)
        self._eviction_price, self._waiting_price = eviction_price, waiting_price
        self._playing: list[Any] = []
        self.simulator: Simulator | None = None
        self.action_space = gymnasium.spaces.Discrete(len(self._policies))
        self.observation_space = gymnasium.spaces.Box(
            np.array([0] * 6 + [-1] * 2, np.float32), np.array([_MOST_AMOUNT] * 4 + [1] * 4, np.float32)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Starts an episode, with fresh copies of the policies."""
        super().reset(seed=seed)
        own_seed = int(self.np_random.integers(2**63))
        trace = self._trace(own_seed) if callable(self._trace) else self._trace
        if trace is None:
            trace = daily_load(self._problem, DAY, seed=own_seed)
        first = Policy()
        first.period = self._step  # So that each choice is asked at least once.
        self.simulator = Simulator(self._problem, trace, policy=first, seed=own_seed, **self._options)
        self._playing = copy.deepcopy(self._policies)
        now = self.simulator.observe()
        return _as_vector(now), asdict(now)

    def step(self, action: np.int64 | int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Runs `policies[action]` for one step."""
        if self.simulator is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        require(self.action_space.contains(action), f"the action must be from 0 to {len(self._policies) - 1}")
        self.simulator.policy = self._playing[action]
        before, now = self.simulator.observe(), self.simulator.step(self._step)
        reward = self._dollars(before) - self._dollars(now)
        return _as_vector(now), reward, False, self.simulator.is_over, asdict(now)

    def _dollars(self, sums: Observation) -> float:
        waiting = self._waiting_price * sums.pending_pod_seconds / HOUR
        return sums.total_cost + self._eviction_price * sums.evictions + waiting


def _as_vector(now: Observation) -> NDArray[np.float32]:
    angle = 2 * math.pi * now.seconds / DAY
    shares = np.clip([now.cpu_utilisation, now.memory_utilisation], 0, 1)
    amounts = np.clip([now.hourly_cost, now.nodes, now.pods, now.pending_pods], 0, _MOST_AMOUNT)
    return np.array([*amounts, *shares, math.sin(angle), math.cos(angle)], np.float32)


gymnasium.register("nodesmith/Cluster-v0", entry_point="nodesmith.gym:ClusterEnv")
