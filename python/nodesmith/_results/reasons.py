"""Pods or nodes, gathered by the reason that is given for each."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nodesmith._base.text import some


class Reason(NamedTuple):
    text: str
    total: int
    examples: str  # The first few names.


def names_by_reason(entries: Iterable[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """From names and their reasons. The commonest reason comes first."""
    groups = defaultdict(list)
    for name, reason in entries:
        groups[reason].append(name)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def reasons_of(entries: Iterable[tuple[str, str]], examples: int = 3) -> list[Reason]:
    return [Reason(text, len(names), some(names, most=examples)) for text, names in names_by_reason(entries)]
