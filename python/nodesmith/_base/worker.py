"""Keeps Ctrl-C working during a long call into the engine."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.1
# A read that is stuck on a pipe never sees the request to stop, so it is not waited for.
_GRACE_SECONDS = 0.5

# Signals reach only the main thread. Work on another one passes Ctrl-C on through this.
abandoned: ContextVar[Callable[[], bool]] = ContextVar("abandoned", default=lambda: False)


def run_stoppable(
    work: Callable[[], T],
    stop: Callable[[], None],
    *,
    on_poll: Callable[[], None] | None = None,
    keep_result: bool = False,
) -> T:
    """Runs `work`, which must release the GIL, on another thread: Python handles signals only on this one.

    Whatever a signal handler raises calls `stop` and is passed on. With `keep_result`, Ctrl-C instead
    waits for what the stopped work gives.
    """
    results: list[T] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    try:
        threading.Thread(target=run, name="nodesmith").start()
        while not done.wait(_POLL_SECONDS):
            if abandoned.get()():
                raise KeyboardInterrupt
            if on_poll:
                on_poll()
    except BaseException as error:
        stop()
        if not (keep_result and isinstance(error, KeyboardInterrupt)):
            done.wait(_GRACE_SECONDS)
            raise
        done.wait()
    if errors:
        raise errors.pop()
    return results.pop()
