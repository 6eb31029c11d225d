"""Wording shared by the reprs and the command line."""

from collections.abc import Callable, Sequence

HOURS_A_MONTH = 730
SAME_COST = 1e-9  # Costs that differ by no more are worded as equal.


def counted(count: int, noun: str) -> str:
    """`1 node`, `2,000 nodes`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: str) -> str:
    """Spells out control characters, so that text from the input cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def camel_case(name: str) -> str:
    """A document's key for an attribute."""
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def some(names: Sequence[str], count: int | None = None, most: int = 3, separator: str = ", ") -> str:
    """The first few of `count` names: `a, b, c and 9 more`."""
    unnamed = (len(names) if count is None else count) - len(names[:most])
    return separator.join(names[:most]) + (f" and {unnamed:,} more" if unnamed else "")


def signed(change: float, write: Callable[[float], str], minus: str = "-") -> str:
    """With no sign if it is written as 0."""
    text = write(abs(change))
    return text if text == write(0) else ("+" if change > 0 else minus) + text
