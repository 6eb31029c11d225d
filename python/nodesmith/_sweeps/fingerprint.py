"""Digests of an experiment's code and data, which are the same in every process."""

import dis
import functools
import hashlib
import os
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from pathlib import Path

from nodesmith import _engine
from nodesmith._problem import Problem
from nodesmith._sweeps.grid import Run
from nodesmith._traces.trace import Trace

_LIBRARY_FOLDERS = tuple(
    f"{folder}/"
    for folder in [
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        Path(__file__).parents[1],
    ]
)
_INPUT_SUFFIXES = (".yaml", ".yml", ".json", ".csv")
_DEEPEST = 40


def parts_of(
    experiment: Callable[..., object], storage_version: int = _engine.storage_version
) -> dict[str, str]:
    """A digest of its code and of each variable that it uses, by a name that a message can show."""
    parts = {"the version of nodesmith": _engine.version}
    if not isinstance(experiment, types.FunctionType):
        return parts | {"the function": Digests(storage_version).of(experiment)}
    parts["the function"] = Digests(storage_version).of(
        [experiment.__code__, experiment.__defaults__, experiment.__kwdefaults__]
    )
    for name, value in _variables(experiment):
        parts[f"the value of {name}"] = Digests(storage_version, experiment).of(value)
    return parts


def keys_of(runs: Iterable[Run], storage_version: int = _engine.storage_version) -> list[str]:
    digests = Digests(storage_version)
    return [digests.of([sorted(run.labels.items()), sorted(run.arguments.items())]) for run in runs]


class Digests:
    """Follows values into the user's own functions and classes, and takes a library's by name."""

    def __init__(self, storage_version: int, *not_followed: object) -> None:
        self._storage_version = storage_version
        # The values are kept, so that no other can take their ids.
        self._known: dict[int, tuple[object, str]] = {id(value): (value, "") for value in not_followed}
        self._depth = 0

    def of(self, value: object) -> str:
        if value is None or type(value) in (bool, int, float):
            return repr(value)
        if id(value) not in self._known and self._depth < _DEEPEST:
            self._known[id(value)] = value, "itself"
            self._depth += 1
            content = self._content(value)
            self._depth -= 1
            data = content if isinstance(content, bytes) else " ".join(content).encode()
            self._known[id(value)] = value, hashlib.sha256(data).hexdigest()[:32]
        return self._known.get(id(value), (value, "deep"))[1]

    def _all(self, *values: object) -> list[str]:
        return [self.of(value) for value in values]

    def _content(self, value: object) -> bytes | Iterable[str]:
        match value:
            case bytes() | bytearray():
                return b"bytes " + value
            case str() | Path():
                return [ascii(str(value)), *map(_file_digest, _files_named(str(value)))]
            case Trace():
                return value.to_csv().encode()
            case Problem():
                return value._fingerprint(self._storage_version)
            case list() | tuple():
                return ["list", *self._all(*value)]
            case Set():
                return ["set", *sorted(self._all(*value))]
            case Mapping() if value is not os.environ:
                return ["dict", *self._all(*value.keys(), *value.values())]
            case types.CodeType():
                names = value.co_names, value.co_varnames, value.co_freevars
                return self._all(value.co_code, value.co_consts, *names)
            case types.MethodType():
                return self._all(value.__func__, value.__self__)
            case types.ModuleType():
                return self._all(value.__name__)
            case types.FunctionType() | type():
                return self._definition(value)
            case staticmethod() | classmethod() | functools._lru_cache_wrapper():
                return self._all(value.__wrapped__)
            case property():
                return self._all(value.fget)
        return self._all(type(value), *([] if value is os.environ else _reduced(value)))

    def _definition(self, value: types.FunctionType | type) -> list[str]:
        if _is_from_library(value.__module__):
            return self._all(value.__module__, value.__qualname__)
        if isinstance(value, type):
            members = {name: item for name, item in vars(value).items() if callable(item) or name[:2] != "__"}
            return self._all(value.__bases__, members)
        return self._all(value.__code__, value.__defaults__, value.__kwdefaults__, dict(_variables(value)))


def _variables(function: types.FunctionType) -> Iterator[tuple[str, object]]:
    """Those of enclosing functions, globals, and what it takes from the user's own modules."""
    instructions = list(_instructions(function.__code__))
    names = {step.argval for step in instructions if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    attributes = {step.argval for step in instructions if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    values = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    for name, value in values.items():
        yield name, value
        if isinstance(value, types.ModuleType) and not _is_from_library(value.__name__):
            yield from ((f"{name}.{key}", vars(value)[key]) for key in sorted(attributes & set(vars(value))))


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _is_from_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return module != "__main__" and (module in sys.builtin_module_names or file.startswith(_LIBRARY_FOLDERS))


def _reduced(value: object) -> list[object]:
    """What pickle would save. A lock, a file or a connection has nothing, and counts by its type alone."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return []
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _files_named(text: str) -> list[Path]:
    """A function that loads its own input holds only the path."""
    path = Path(text)
    try:
        if text.lower().endswith(_INPUT_SUFFIXES) and path.is_file():
            return [path]
        if path.name.strip(".") and path.is_dir():
            return sorted([*path.glob("*.y*ml"), *path.glob("*/*.y*ml")])
    except (OSError, ValueError):
        pass
    return []


def _file_digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return "unreadable"
