"""Runs the native program that reads from servers."""

import subprocess
from pathlib import Path

from nodesmith import _engine
from nodesmith._errors import InputError

_REFUSED = 2


def fetch(verb: str, *arguments: str) -> bytes:
    """What the program prints. It shares standard input and error, through which a login may prompt."""
    result = subprocess.run([_program(), verb, *arguments], stdout=subprocess.PIPE, check=False)
    if result.returncode == _REFUSED:
        raise InputError(result.stdout.decode(errors="replace").strip())
    if result.returncode != 0:
        raise OSError(f"nodesmith-fetch ended with status {result.returncode}")
    return result.stdout


def _program() -> Path:
    above = Path(_engine.__file__).parents
    # The root of `pip install --target`, of a build folder, and of an environment.
    for root in (*above[1:3], *above[4:5]):
        if (path := root / "lib" / "nodesmith" / "nodesmith-fetch").is_file():
            return path
    raise FileNotFoundError("nodesmith-fetch is missing from this installation; install nodesmith again")
