"""A JSON document as YAML."""

import json
import re
from collections.abc import Iterator

# Wherever JSON allows, these stand in a text as they are. YAML forbids them, or takes them for line ends.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def as_yaml(document: object) -> str:
    """Every text is in quotes, so that none can pass for a number or a boolean. Keys must be plain words."""
    return "".join(f"{line}\n" for line in _lines(document))


def _lines(value: object) -> Iterator[str]:
    if _is_inline(value):
        yield _inline(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if _is_inline(item):
                yield f"{key}: {_inline(item)}"
            else:
                yield f"{key}:"
                yield from (f"  {line}" for line in _lines(item))
    elif isinstance(value, list):
        for item in value:
            yield from (f"{' ' if index else '-'} {line}" for index, line in enumerate(_lines(item)))


def _is_inline(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, int | float) for item in value)
    return not (isinstance(value, dict) and value)


def _inline(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, float):  # YAML 1.1 takes 1e-07 for text.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
