"""Turns what callers pass as input into paths and bytes for the engine."""

import abc
import datetime
import decimal
import json
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple, Protocol, TypeAlias

from nodesmith._errors import InputError


class Builder(abc.ABC):
    """Stands for the dict that it gives."""

    _is_manifest = True

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]: ...


class Frame(Protocol):
    """A pandas DataFrame, without importing pandas."""

    def itertuples(self) -> Iterable[Any]: ...


File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]
Object: TypeAlias = Mapping[str, Any] | Builder
Manifests: TypeAlias = File | Object | Frame | Iterable[File | Object | None]


class Source(NamedTuple):
    name: bytes
    text: bytes | None = None  # None: the name is a path to read.


def manifest_sources(given: object, name: str) -> Iterator[Source]:
    """The objects of an iterable become one text with an object on each line, so a line number finds it."""
    _refuse_instance_type(given)
    if hasattr(given, "itertuples"):
        from nodesmith._input.pod_frames import manifests_of_frame

        given = list(manifests_of_frame(given, name))
    if _is_file(given) or isinstance(given, Mapping | Builder):
        yield single_source(given, name)
        return
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise TypeError(
            f"expected a path, an open file, a dict or a list of these, not {type(given).__name__}"
        )
    lines: list[bytes] = []
    for item in given:
        _refuse_instance_type(item)
        is_object = isinstance(item, Mapping | Builder)
        lines.append(_as_json(item, name) if is_object else b"")
        # None is what a YAML library gives for an empty document.
        if not is_object and item is not None:
            yield from manifest_sources(item, name)
    if any(lines):
        yield Source(name.encode(), b"\n".join(lines))


def single_source(given: object, name: str) -> Source:
    """A path, an open file, or else the data that a file would hold."""
    if isinstance(given, str | os.PathLike):
        path = os.fsencode(given)
        if not path or b"\0" in path or b"\n" in path:
            raise InputError(f"{path[:40]!r} is not a path; pass text as io.StringIO(text)"[1:])
        return Source(path)
    if hasattr(given, "read"):
        text = given.read()
        own_name = getattr(given, "name", None)
        return Source(
            os.fsencode(own_name if isinstance(own_name, str) else name),
            text.encode(errors="surrogatepass") if isinstance(text, str) else text,
        )
    return Source(name.encode(), _as_json(given, name))


def _refuse_instance_type(given: object) -> None:
    if isinstance(given, Builder) and not given._is_manifest:
        raise TypeError("an InstanceType is no manifest; pass it as load(..., instance_types=[...])")


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(given, "read")


def _as_json(data: object, name: str) -> bytes:
    try:
        return json.dumps(data, allow_nan=False, default=_plain).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name}: {error}", name) from None


def _plain(value: object) -> object:
    """Covers what YAML libraries, NumPy and the Kubernetes client put into dicts."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Builder):
        return value.to_dict()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(f"a value of type {type(value).__name__} has no place in a manifest")
