"""One run, in a form that any executor can take."""

import functools
import pickle
import threading
from collections.abc import Callable, Mapping
from typing import Any

from nodesmith._base.worker import abandoned
from nodesmith._sweeps.figures import Outcome, outcome_of


class Task:
    """A call without arguments, since Dask would look inside those for keys and tasks of its own."""

    def __init__(
        self,
        experiment: "Experiment",
        arguments: Mapping[str, object],
        stopped: threading.Event | None = None,
    ) -> None:
        self._experiment = experiment
        self._arguments = arguments
        self._stopped = stopped or threading.Event()

    def __call__(self) -> Outcome:
        token = abandoned.set(self._stopped.is_set)
        try:
            return outcome_of(self._experiment.function(**self._arguments))
        except (Exception, SystemExit) as error:
            return Outcome.of_failure(error)
        finally:
            abandoned.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._experiment.pickled, _pickled(self._arguments)
        self._experiment.shipped_bytes = sum(map(len, parts))
        return _ShippedTask, parts


class Experiment:
    """The user's function. It is pickled only if it leaves the process, and then only once."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        self.shipped_bytes = 0  # Of the latest run.

    @functools.cached_property
    def pickled(self) -> bytes:
        return _pickled(self.function)


class _ShippedTask:
    """Unpickles inside the call: a failure outside it would take a pool's process down."""

    def __init__(self, experiment: bytes, arguments: bytes) -> None:
        self._experiment = experiment
        self._arguments = arguments

    def __call__(self) -> Outcome:
        try:
            task = Task(_unpickled(self._experiment), pickle.loads(self._arguments))
        except Exception as error:
            return Outcome.of_failure(error)
        return task()


@functools.lru_cache(maxsize=1)
def _unpickled(experiment: bytes) -> Experiment:
    """The function usually holds a Problem, which a worker should read once."""
    return Experiment(pickle.loads(experiment))


def _pickled(value: object) -> bytes:
    try:
        from cloudpickle import dumps  # type: ignore[import-untyped]  # It can take lambdas too.
    except ImportError:
        return pickle.dumps(value)
    return bytes(dumps(value))
