"""What goes to standard error: notes, warnings, errors and progress."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable
from typing import Literal

from nodesmith._base.text import printable
from nodesmith._problem import Notice

_COLOURS = {"note": "36", "warning": "33", "error": "31"}
_ERASE_LINE = "\r\x1b[K"
_QUIET_SECONDS = 0.4


def say(kind: Literal["note", "warning", "error"], message: str) -> None:
    coloured = _is_terminal() and not os.environ.get("NO_COLOR")
    label = f"\x1b[{_COLOURS[kind]}m{kind}:\x1b[0m" if coloured else f"{kind}:"
    _write(f"{label} {printable(message)}\n")


def say_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        say("warning" if notice.kind == "warning" else "note", notice.message)


def print_page(html: str) -> None:
    """To standard output, with a hint if that is no file."""
    sys.stdout.write(html)
    if sys.stdout.isatty():
        say("note", "to keep this page, add `> report.html` to the command")


class Progress:
    """One line on a terminal that appears once the work has taken a while, and is gone when it ends."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            _write(_ERASE_LINE)

    def show(self, text: str) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed < _QUIET_SECONDS or not _is_terminal():
            return
        # A line that wrapped could not be erased.
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        self._shown = True
        _write(_ERASE_LINE + f"{printable(text)} ({elapsed:.0f} s)"[: columns - 1])


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _write(text: str) -> None:
    # The result matters more than a remark that nobody is there to read.
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()
