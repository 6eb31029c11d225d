"""Lengths of simulated time, as people write them."""

import datetime
import numbers
import re
from typing import TypeAlias

Duration: TypeAlias = float | str | datetime.timedelta

MINUTE, HOUR, DAY = 60, 3600, 86400
MOST_SECONDS = 3650 * DAY

_UNITS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w week weeks",
    }.items()
    for name in names.split()
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_PARTS = re.compile(rf"(?:{_PART.pattern})+")
# As spreadsheets, Python and pandas print a length: `25:30`, `1 day, 1:30:00`, `1 days 01:30:00`.
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def parse_duration(text: str) -> float | None:
    """Seconds from `90`, `1h30m`, `2 days` or `1:30:00`, and None from anything else."""
    text = text.strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return days * DAY + hours * HOUR + minutes * MINUTE + seconds
    if _PARTS.fullmatch(text) and all(unit in _UNITS for _, unit in _PART.findall(text)):
        return sum(float(count) * _UNITS[unit] for count, unit in _PART.findall(text))
    return None


def seconds_of(name: str, given: Duration, *, above_zero: bool = False) -> float:
    """To the microsecond. Raises ValueError, with the argument's name, for what is no length of time."""
    seconds: float | None = None
    if isinstance(given, float | int | numbers.Real):
        seconds = float(given)
    elif isinstance(given, str):
        seconds = parse_duration(given)
    elif isinstance(given, datetime.timedelta):
        seconds = given.total_seconds()
    if seconds is None:
        raise ValueError(f"{name} must be seconds, a timedelta, or text such as '1h30m', not {given!r}")
    seconds = round(seconds, 6)
    if not 0 <= seconds <= MOST_SECONDS or (above_zero and not seconds):
        least = "above 0 and at most" if above_zero else "from 0 to"
        raise ValueError(f"{name} must be {least} ten years, not {given!r}")
    return seconds


def spelled(seconds: float) -> str:
    """`45s`, `1h30m`, `149d8h`: the two largest units, for people to read."""
    if seconds < MINUTE:
        return f"{seconds:.3g}s"
    days, rest = divmod(round(seconds), DAY)
    counts = [(days, "d"), (rest // HOUR, "h"), (rest % HOUR // MINUTE, "m"), (rest % MINUTE, "s")]
    first = next(index for index, (count, _) in enumerate(counts) if count)
    return "".join(f"{count}{unit}" for count, unit in counts[first : first + 2] if count)
