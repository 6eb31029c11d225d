"""`sweep`, which hands the runs of an experiment to an executor and gathers their outcomes in a frame."""

import collections
import contextlib
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from nodesmith._sweeps.checkpoint import open_checkpoint
from nodesmith._sweeps.figures import Outcome
from nodesmith._sweeps.fingerprint import keys_of
from nodesmith._sweeps.grid import Grid, Run, runs_of
from nodesmith._sweeps.progress import ProgressBar
from nodesmith._sweeps.task import Experiment, Task

if TYPE_CHECKING:
    import pandas

# Enough to keep a large cluster busy. Its scheduler holds a copy of the experiment for each of these runs.
_MOST_IN_FLIGHT = 1024
_LEAST_IN_FLIGHT = 32
_MOST_BYTES_IN_FLIGHT = 1 << 29
_POLL_SECONDS = 0.5


class DaskClient(Protocol):
    def get_executor(self) -> Any: ...


class DaskCluster(Protocol):
    def get_client(self) -> Any: ...


def sweep(
    experiment: Callable[..., object],
    grid: Grid | None = None,
    *,
    seeds: int | Iterable[int] = 1,
    executor: Executor | DaskClient | DaskCluster | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    trust_checkpoint: bool = False,
    progress: bool | None = None,
) -> "pandas.DataFrame":
    """Calls `experiment(**parameters, seed=seed)` for each variant and seed, and gives a row for each run.

    The columns are the parameters, which `attrs["parameters"]` names, `seed`, the figures and `error`. A run
    that raises has only its error, for which `attrs["tracebacks"]` has a traceback. The rows are in the
    grid's order, wherever the runs were made.

    Args:
        experiment: Returns a `Simulation`, a `Plan`, a `Consolidation`, a dict of figures or a number.
        grid: A list of values for each parameter, of which every combination is run. In place of a list, a
            dict gives each value a label for the frame. Or a list of variants, each a dict of parameters.
        seeds: The seeds, or how many from 0. For one, the experiment needs no parameter `seed`.
        executor: Any of `concurrent.futures`, or a Dask client or cluster. It is left open. By default there
            is a thread for each core.
        checkpoint: A file that keeps each finished run. Called again, the sweep makes only the runs that are
            missing or failed.
        trust_checkpoint: Keeps its runs even if the experiment's code or data have changed.
        progress: Whether standard error gets a progress bar. By default a terminal or a notebook does.

    Raises:
        ImportError: pandas is not installed.
        InputError: The checkpoint cannot be written, or is another experiment's.
    """
    try:
        import pandas
    except ImportError as error:
        raise ImportError("a sweep gives a pandas frame: pip install pandas cloudpickle") from error

    runs = runs_of(experiment, {} if grid is None else grid, seeds)
    outcomes: dict[int, Outcome] = {}
    with contextlib.ExitStack() as stack:
        pool = _executor_of(executor, stack)
        saved = None
        if checkpoint is not None:
            keys = keys_of(runs)
            saved = stack.enter_context(open_checkpoint(checkpoint, experiment, trust_checkpoint))
            outcomes = saved.outcomes_of(runs, keys)
        missing = {index: run for index, run in enumerate(runs) if index not in outcomes}
        bar = stack.enter_context(ProgressBar(len(runs), len(outcomes), progress))
        made = _make(Experiment(experiment), missing, pool, bar.refresh)
        for index, outcome in stack.enter_context(contextlib.closing(made)):
            outcomes[index] = outcome = _without_clashes(outcome, runs[index])
            if saved and outcome.error is None:
                saved.add(keys[index], outcome)
            bar.advance(failed=outcome.error is not None)
    ordered = [outcomes[index] for index in range(len(runs))]
    frame = pandas.DataFrame(_columns(runs, ordered))
    frame.attrs["parameters"] = list(frame.columns[: list(frame.columns).index("seed")])
    frame.attrs["prices"] = list(dict.fromkeys(note for outcome in ordered for note in outcome.prices))
    frame.attrs["tracebacks"] = {outcome.error: outcome.traceback for outcome in ordered if outcome.error}
    return frame


def _executor_of(given: Executor | DaskClient | DaskCluster | None, stack: contextlib.ExitStack) -> Executor:
    if given is None:
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)), "nodesmith-sweep")
        stack.callback(pool.shutdown, wait=False)
        return pool
    client: Any = given.get_client() if hasattr(given, "get_client") else given
    executor: Executor = client.get_executor(pure=False) if hasattr(client, "get_executor") else client
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise TypeError(f"expected an executor, or a Dask client or cluster, not {given!r}")
    return executor


def _make(
    experiment: Experiment, runs: Mapping[int, Run], executor: Executor, on_poll: Callable[[], None]
) -> Generator[tuple[int, Outcome], None, None]:
    """Yields outcomes as they come. Once it is closed, no run starts, and those in this process stop."""
    stopped = threading.Event()
    ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    in_flight: dict[Future[Outcome], int] = {}
    waiting = collections.deque(runs)
    try:
        while waiting or in_flight:
            # An executor may be slow to take runs, so those that have ended come first.
            while waiting and len(in_flight) < _most_in_flight(experiment) and ended.empty():
                index = waiting.popleft()
                future = _submit(executor, Task(experiment, runs[index].arguments, stopped))
                in_flight[future] = index
                future.add_done_callback(ended.put)
            try:
                future = ended.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                on_poll()
            else:
                yield in_flight.pop(future), _outcome_in(future)
    finally:
        for future in reversed(in_flight):
            future.cancel()
        stopped.set()


def _most_in_flight(experiment: Experiment) -> int:
    return min(
        _MOST_IN_FLIGHT, max(_LEAST_IN_FLIGHT, _MOST_BYTES_IN_FLIGHT // (experiment.shipped_bytes + 1))
    )


def _submit(executor: Executor, task: Task) -> Future[Outcome]:
    try:
        return executor.submit(task)
    except BrokenExecutor as error:  # The runs that it finished are still worth a frame.
        failed: Future[Outcome] = Future()
        failed.set_exception(error)
        return failed


def _outcome_in(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except (Exception, CancelledError) as error:
        return Outcome.of_failure(error)


def _without_clashes(outcome: Outcome, run: Run) -> Outcome:
    """A figure may repeat a parameter, but not hide it."""
    given = {**run.labels, "seed": run.seed, "error": None}
    for name, value in given.items():
        if outcome.figures.get(name, value) != value:
            return Outcome.of_failure(ValueError(f"the figure {name!r} has the name of another column"))
    return outcome


def _columns(runs: Sequence[Run], outcomes: Sequence[Outcome]) -> dict[str, list[Any]]:
    rows = [
        {**outcome.figures, **run.labels, "seed": run.seed, "error": outcome.error}
        for run, outcome in zip(runs, outcomes, strict=True)
    ]
    parameters = (name for run in runs for name in run.labels)
    figures = (name for outcome in outcomes for name in outcome.figures if name != "error")
    names = dict.fromkeys([*parameters, "seed", *figures, "error"])
    return {name: [row.get(name) for row in rows] for name in names}
