"""A progress bar of plain text, which a terminal and a notebook both show."""

import contextlib
import sys
import time

from nodesmith._base.durations import spelled

_WIDTH = 24
_LEAST_PAUSE = 0.1


class ProgressBar:
    def __init__(self, total: int, resumed: int, shown: bool | None) -> None:
        self._total = total
        self._resumed = self._done = resumed
        self._failed = 0
        self._shown = _has_reader() if shown is None else shown
        self._start = self._drawn = time.monotonic()
        self._longest = 0

    def __enter__(self) -> "ProgressBar":
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("\n")

    def advance(self, failed: bool) -> None:
        self._done += 1
        self._failed += failed
        self.refresh()

    def refresh(self) -> None:
        if time.monotonic() - self._drawn >= _LEAST_PAUSE:
            self._draw()

    def _draw(self, end: str = "") -> None:
        if not self._shown or sys.stderr is None:
            return
        self._drawn = time.monotonic()
        elapsed, made, left = self._drawn - self._start, self._done - self._resumed, self._total - self._done
        parts = [
            f"[{'#' * (_WIDTH * self._done // self._total):{_WIDTH}}] {self._done:,}/{self._total:,} runs",
            f"{self._failed:,} failed" if self._failed else "",
            f"{self._resumed:,} resumed" if self._resumed and end else "",
            spelled(round(elapsed)),
            f"{spelled(round(elapsed / made * left))} left" if made and not end else "",
        ]
        line = ", ".join(filter(None, parts))
        self._longest = max(self._longest, len(line))
        with contextlib.suppress(OSError):
            sys.stderr.write(f"\r{line:{self._longest}}{end}")
            sys.stderr.flush()


def _has_reader() -> bool:
    return sys.stderr is not None and (
        sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    )
