"""Strategies and policies that a flag names as `FILE.py:NAME`."""

import contextlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from nodesmith._errors import InputError

_files: set[str] = set()


def is_reference(text: str) -> bool:
    return text.rpartition(":")[0].endswith(".py")


def load(reference: str) -> Any:
    """Runs the file as a module, which may import its neighbours."""
    file, _, name = reference.rpartition(":")
    path = Path(file).resolve()
    spec = importlib.util.spec_from_file_location(f"_nodesmith_user_{len(_files)}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"{file}: there is no such file", file)
    _files.add(str(path))
    sys.path.append(str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        raise InputError(f"{file}: defines no {name!r}", file)
    return getattr(module, name)


def load_strategy(text: str) -> Any:
    """None for one of ours."""
    strategy = load(text) if is_reference(text) else None
    if is_reference(text) and (not callable(strategy) or isinstance(strategy, type)):
        raise InputError(f"{text} is no function")
    return strategy


def printing_aside() -> contextlib.AbstractContextManager[object]:
    """Standard output is the result's, whatever the user's code prints."""
    return contextlib.redirect_stdout(sys.stderr)


def has_raised(error: BaseException) -> bool:
    """Then its author needs the traceback."""
    import traceback

    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code.co_filename in _files for frame, _ in frames)
