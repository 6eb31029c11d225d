"""Where nodesmith keeps its own files, and writing those that users ask for."""

import os
from pathlib import Path

from nodesmith._errors import InputError


class WriteError(InputError):
    """The command line tells it from bad input by its exit status."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodesmith").absolute()


def price_folder() -> Path:
    """Holds `CLOUD/REGION.json` for each region that `nodesmith prices update` has refreshed."""
    return Path(os.environ.get("NODESMITH_PRICE_FOLDER") or cache_folder() / "prices").absolute()


def save(file: str | os.PathLike[str], text: bytes) -> None:
    """Raises WriteError if it cannot."""
    try:
        _write_whole(Path(file), text)
    except OSError as error:
        raise WriteError(f"{file}: cannot be written: {error.strerror}", os.fspath(file)) from error


def _write_whole(path: Path, text: bytes) -> None:
    """A full disk must not cost the file that was there before."""
    if path.exists() and not path.is_file():
        path.write_bytes(text)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(text)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
