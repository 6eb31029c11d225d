"""The state of a pickle: plain data, with a format version."""

import zlib
from typing import Any, TypeAlias

from nodesmith import _engine

State: TypeAlias = dict[str, Any]


def state_of(**parts: object) -> State:
    return {"formatVersion": _engine.storage_version, "nodesmith": _engine.version, **parts}


def readable_version(state: State) -> int:
    if state["formatVersion"] not in range(1, _engine.storage_version + 1):
        raise _refusal(
            f"nodesmith {state['nodesmith']} pickled this in format {state['formatVersion']}, and nodesmith "
            f"{_engine.version} reads formats up to {_engine.storage_version}; use that version, or load "
            "the manifests again"
        )
    return int(state["formatVersion"])


def packed(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def unpacked(data: bytes) -> bytes:
    """zlib's checksum keeps damaged bytes from the engine."""
    try:
        return zlib.decompress(data)
    except zlib.error as error:
        raise _refusal(f"the pickle is damaged: {error}") from None


def _refusal(message: str) -> Exception:
    import pickle

    return pickle.UnpicklingError(message)
