"""Between the engine and a `Policy`: asks it for each decision, and can give the same answers again."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from nodesmith import _engine
from nodesmith._base.durations import seconds_of
from nodesmith._policy import METHODS, PLACING_METHODS, ClusterView, Policy, names_of


def overridden(policy: Policy | str) -> frozenset[str]:
    """The engine is spared the calls of all other methods."""
    return frozenset(
        name
        for name in METHODS
        if isinstance(policy, Policy)
        and getattr(getattr(policy, name), "__func__", None) is not getattr(Policy, name)
    )


def period_of(policy: Policy | str) -> float:
    period = policy.period if isinstance(policy, Policy) else None
    return 0 if period is None else seconds_of("period", period, above_zero=True)


class Decisions:
    """The engine keeps it alive where the garbage collector cannot see, so it must not refer to the run."""

    def __init__(self, policy: Policy | str, earlier: Iterable[Any] = ()) -> None:
        self.policy = policy
        self.made = list(earlier)
        self._to_repeat = deque(self.made)

    def install(self, run: _engine.ScenarioRun, methods: frozenset[str]) -> None:
        def hook(name: str) -> Callable[..., Any] | None:
            return partial(self._decide, name) if name in methods else None

        run.set_hooks(hook("provision"), hook("schedule"), hook("consolidate"), hook("steer"))

    def _decide(self, name: str, *shown: Any) -> Any:
        if self._to_repeat:
            return self._to_repeat.popleft()
        method = getattr(self.policy, name)
        self.made.append(_place(method, *shown) if name in PLACING_METHODS else _choose(method, *shown))
        return self.made[-1]


def _place(
    method: Callable[..., object], placement: _engine.ManualPlacement, waited: list[float], seconds: float
) -> _engine.Plan | None:
    from nodesmith._placement import PlacementState, plan_of  # NumPy is slow to import.

    state = PlacementState(placement, waited, seconds)
    returned = method(state)
    return None if state._is_left_to_us else plan_of(state, returned)


def _choose(
    method: Callable[..., object], selection: _engine.NodeSelection, seconds: float
) -> list[str] | None:
    returned = method(ClusterView(selection, seconds))
    return None if returned is NotImplemented else names_of(returned)
