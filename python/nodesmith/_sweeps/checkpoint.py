"""The finished runs of a sweep, in a file that outlives the process.

Each line is a JSON object: the format, then the experiment's digests and finished runs as they come.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from nodesmith._errors import InputError
from nodesmith._sweeps.figures import Outcome
from nodesmith._sweeps.fingerprint import keys_of, parts_of
from nodesmith._sweeps.grid import Run

_FIRST_LINE = b'{"format": "nodesmith sweep", "formatVersion": 1}\n'


class Checkpoint:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._name = name
        self._file = file
        self._parts: dict[str, str] = {}
        self._changing: set[str] = set()
        self.outcomes: dict[str, Outcome] = {}

    def read(self) -> None:
        self._file.seek(0)
        first = self._file.readline(len(_FIRST_LINE))
        if not _FIRST_LINE.startswith(first):
            raise self._error("is not a checkpoint that this nodesmith wrote, and is left as it is")
        if first != _FIRST_LINE:
            self._file.truncate(0)
            self._write(_FIRST_LINE)
            return
        whole = len(first)
        for number, line in enumerate(self._file.readlines(), 2):
            if line.endswith(b"\n"):  # Otherwise the process died while it wrote.
                self._take(line, number)
                whole += len(line)
        self._file.truncate(whole)

    def check_experiment(self, experiment: Callable[..., object], trusted: bool) -> None:
        """Raises InputError if the runs so far are another experiment's."""
        parts = parts_of(experiment)
        changed = [
            name for name in parts if parts[name] != self._parts.get(name) and name not in self._changing
        ]
        if changed and self.outcomes and not trusted:
            # A problem's digest depends on the format in which it is stored.
            earlier = parts_of(experiment, storage_version=1)
            if others := [name for name in changed if earlier.get(name) != self._parts.get(name, "")]:
                raise self._error(
                    f"holds the runs of another experiment: {others[0]} has changed. Delete it or name "
                    "another file to start afresh, or pass trust_checkpoint=True to keep its runs"
                )
        if changed:
            self._append({"experiment": parts})
        self._parts = parts

    def outcomes_of(self, runs: Sequence[Run], keys: Sequence[str]) -> dict[int, Outcome]:
        """Those that are saved, by position."""
        if self.outcomes.keys() - set(keys):  # Some may have a problem among their arguments, in format 1.
            earlier = keys_of(runs, storage_version=1)
            keys = [key if key in self.outcomes else old for key, old in zip(keys, earlier, strict=True)]
        return {index: self.outcomes[key] for index, key in enumerate(keys) if key in self.outcomes}

    def note_changes(self, parts: dict[str, str]) -> None:
        """What the runs themselves change, such as a log or a cache, is no input of theirs."""
        if changed := {name for name in parts if parts[name] != self._parts.get(name)} - self._changing:
            self._append({"changing": sorted(changed)})

    def add(self, key: str, outcome: Outcome) -> None:
        self._append({"run": key, "figures": outcome.figures, "prices": outcome.prices})

    def _take(self, line: bytes, number: int) -> None:
        try:
            record = json.loads(line)
            if "experiment" in record:
                self._parts = dict(record["experiment"])
            elif "changing" in record:
                self._changing.update(record["changing"])
            else:
                self.outcomes[record["run"]] = Outcome(dict(record["figures"]), list(record["prices"]))
        except (ValueError, KeyError, TypeError):
            raise self._error("is damaged; remove this line, and its run is made again", number) from None

    def _append(self, record: dict[str, Any]) -> None:
        self._write(json.dumps(record).encode() + b"\n")

    def _write(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()

    def _error(self, message: str, line: int = 0) -> InputError:
        return InputError(f"{self._name}{f':{line}' if line else ''}: {message}", self._name, line)


@contextmanager
def open_checkpoint(
    path: str | os.PathLike[str], experiment: Callable[..., object], trusted: bool
) -> Iterator[Checkpoint]:
    name = os.fspath(path)
    try:
        file = Path(name).open("a+b")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}", name) from None
    with file:
        try:
            # Not flock, which a pool's forked processes would go on holding.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"{name}: is in use by another sweep", name) from None
        checkpoint = Checkpoint(name, file)
        checkpoint.read()
        checkpoint.check_experiment(experiment, trusted)
        try:
            yield checkpoint
        finally:
            checkpoint.note_changes(parts_of(experiment))
