"""Numbers as a report writes them."""

from collections.abc import Callable, Iterable

from nodesmith._base.text import HOURS_A_MONTH, SAME_COST, signed
from nodesmith._views.parts import Cell, Tone

_TIME_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))

Format = Callable[[float], str]


def dollars(amount: float, decimals: int = 2) -> str:
    digits = f"{abs(amount):,.{decimals}f}"
    return f"\N{MINUS SIGN}${digits}" if round(amount, decimals) < 0 else f"${digits}"


def round_dollars(amount: float) -> str:
    """Without the cents, where they are noise."""
    return dollars(amount, 0 if abs(amount) >= 100 else 2)


def hourly(price: float) -> str:
    return dollars(price, 4 if 0 < abs(price) < 0.01 else 3)


def monthly(price: float) -> str:
    """Of an hourly price."""
    return dollars(price * HOURS_A_MONTH)


def a_month(price: float) -> str:
    return f"{round_dollars(price * HOURS_A_MONTH)} a month"


def whole(number: float) -> str:
    return f"{number:,.0f}"


def number(value: float) -> str:
    """With decimals only where they say something."""
    if abs(value) >= 100 or value == round(value):
        return whole(value)
    return f"{value:,.1f}" if abs(value) >= 1 else f"{value:.2g}"


def significant(value: float) -> str:
    """For a figure of unknown meaning."""
    digits = whole(abs(value)) if abs(value) >= 10_000 else f"{abs(value):,.5g}"
    return f"\N{MINUS SIGN}{digits}" if value < 0 else digits


def points(difference: float) -> str:
    """Between two shares."""
    return f"{100 * difference:,.1f} points"


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:,.1%}".replace("-", "\N{MINUS SIGN}")


def in_brackets(part: float, of: float) -> str:
    """` (12.5%)`, or nothing if there is no whole."""
    return f" ({percent(abs(part) / of)})" if of > 0 else ""


def duration(seconds: float) -> str:
    """In the two largest units: `2 days 3 hours`."""
    if seconds < 60:
        return f"{number(seconds)} second{'' if seconds == 1 else 's'}"
    rest = round(seconds)
    parts = []
    for unit, length in [(unit, length) for unit, length in _TIME_UNITS if length <= rest][:2]:
        count, rest = divmod(rest, length)
        if count:
            parts.append(f"{count:,} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts)


def wait(seconds: float) -> str:
    """A time that fits in a cell."""
    if seconds < 120:
        return f"{number(round(seconds, 1))} s"
    return f"{number(seconds / 60)} min" if seconds < 7200 else f"{number(seconds / 3600)} h"


def dotted(parts: Iterable[str]) -> str:
    return " \N{MIDDLE DOT} ".join(filter(None, parts))


def figure(value: float | None, write: Format = whole) -> Cell:
    return Cell("\N{EN DASH}", tone="quiet") if value is None else Cell(write(value), value)


def tone_of_saving(saving: float) -> Tone:
    return "" if abs(saving) <= SAME_COST else "good" if saving > 0 else "bad"


def change(before: float, after: float, write: Format, less_is_better: bool | None = True) -> Cell:
    """With None, neither way is better."""
    text = signed(after - before, write, "\N{MINUS SIGN}")
    tone: Tone = ""
    if text == write(0):
        tone = "quiet"
    elif less_is_better is not None:
        tone = "good" if (after < before) == less_is_better else "bad"
    return Cell(text, after - before, tone=tone)
