"""The times in a file: lengths from its start, or dates in any spelling that leaves no doubt."""

import datetime
import functools
import itertools
import re
from collections.abc import Sequence

from nodesmith._base.durations import DAY, HOUR, MINUTE, parse_duration
from nodesmith._traces.numbers import Numbers, split_unit
from nodesmith._traces.table import Cell

DATE_ORDERS = ("dmy", "mdy", "ymd")

_WANTED = "seconds, a length such as 1h30m, or a date such as 2026-01-31T09:00"
_MONTHS = "january february march april may june july august september october november december"
_MOMENT = re.compile(
    r"(?P<date>.*?)(?:(?:^|[t\s,_]+|\sat\s)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|(?:utc|gmt)?(?P<shift>[-+]\d\d(?::?\d\d)?)?(?: utc)?))?"
)
_COMPACT = re.compile(r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:t?([0-2]\d)([0-5]\d)([0-5]\d)?(z)?)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_EPOCH = datetime.date(1970, 1, 1)
# Unix times from 2001 to 2286, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_SCALES = (1, 1e3, 1e6, 1e9)
# What a spreadsheet shows for the dates from 2009 to 2050 once their format is lost.
_DAY_NUMBERS = (40_000, 55_000)


def read_times(cells: Sequence[Cell], separator: str, date_order: str | None) -> dict[str, float]:
    """Seconds from the start, by the text of each cell. The start of dates is the earliest one."""
    distinct = list({cell.text: cell for cell in reversed(cells)}.values())
    distinct.sort(key=lambda cell: cell.place.line)
    numbers = Numbers(distinct, separator)
    is_compact = all(_COMPACT.fullmatch(cell.text.lower()) for cell in distinct)
    lengths = {cell.text: None if is_compact else read_length(cell, numbers) for cell in distinct}
    dates = [cell for cell in distinct if lengths[cell.text] is None]
    known = {text: seconds for text, seconds in lengths.items() if seconds is not None}
    if not dates:
        _refuse_day_numbers(distinct, known)
        return _from_unix(distinct, known)
    times = _read_dates(dates, date_order)
    if known:
        length = next(cell for cell in distinct if cell.text in known)
        first, second = sorted([length, dates[0]], key=lambda cell: cell.place.line)
        raise _mixture(second, first, "all as dates or all as lengths of time")
    return times


def read_length(cell: Cell, numbers: Numbers) -> float | None:
    if (number := numbers.plain(cell)) is not None:
        return float(number)
    if clock := re.fullmatch(r"(0?[1-9]|1[0-2])(:[:\d]+) ?([ap])m", cell.text.lower()):
        return parse_duration(f"{_hour(int(clock[1]), clock[3])}{clock[2]}")
    count, unit = split_unit(cell.text)
    if unit and (number := numbers.plain(cell._replace(text=count))) is not None:
        return parse_duration(number + unit)
    return parse_duration(re.sub(r"(:\d\d),(?=\d)", r"\1.", cell.text))


def _mixture(cell: Cell, other: Cell, how: str) -> Exception:
    return cell.error(
        f"{cell.text!r} does not go with {other.text!r} on line {other.place.line}; write times {how}"
    )


def _refuse_day_numbers(cells: Sequence[Cell], seconds: dict[str, float]) -> None:
    times = sorted(seconds.values())
    if (
        len(times) > 1
        and _DAY_NUMBERS[0] < times[0] < times[-1] < min(_DAY_NUMBERS[1], times[0] + 400)
        and any(later - earlier <= 1 for earlier, later in itertools.pairwise(times))
        and not any(re.search("[a-zA-Z:]", cell.text) for cell in cells)
    ):
        raise cells[0].error(
            f"{cells[0].text!r} may be seconds or a spreadsheet's number for a date; "
            f"format the column as dates, or write {seconds[cells[0].text]:g}s"
        )


def _from_unix(cells: Sequence[Cell], seconds: dict[str, float]) -> dict[str, float]:
    first = seconds[cells[0].text] if cells else 0
    for scale in _UNIX_SCALES:
        if 1e9 <= first / scale < 1e10:
            for cell in cells:
                if not 1e9 <= seconds[cell.text] / scale < 1e10:
                    raise _mixture(cell, cells[0], "all as Unix times of one unit, or all as lengths of time")
                if "e+" in cell.text.lower():
                    raise cell.error(f"{cell.text!r} has lost digits, as in a spreadsheet; write it in full")
            start = min(seconds.values())
            return {text: (time - start) / scale for text, time in seconds.items()}
    return seconds


def _read_dates(cells: Sequence[Cell], date_order: str | None) -> dict[str, float]:
    """Tries each order of day, month and year on the whole file, and takes what all that fit agree on."""
    readings: dict[str, dict[str, float]] = {}
    misfits = []
    for order in [date_order] if date_order else DATE_ORDERS:
        moments = {cell.text: _moment(cell.text, order) for cell in cells}
        if misfit := next((cell for cell in cells if moments[cell.text] is None), None):
            misfits.append(misfit)
            continue
        times = {text: moment[0] for text, moment in moments.items() if moment}
        zoned = {moment[1]: cell for cell in reversed(cells) if (moment := moments[cell.text])}
        if len(zoned) > 1:
            first, second = sorted(zoned.values(), key=lambda cell: cell.place.line)
            raise _mixture(second, first, "all with a time zone or all without")
        start = min(times.values())
        readings[order] = {text: round(time - start, 6) for text, time in times.items()}
    if not readings:
        misfit = max(misfits, key=lambda cell: cell.place.line)
        if any(_moment(misfit.text, order) for order in DATE_ORDERS):
            raise misfit.error(f"{misfit.text!r} has day, month and year in another order than the rest")
        raise misfit.refusal(_WANTED)
    one, *others = readings.values()
    if any(other != one for other in others):
        doubtful = next(cell for cell in cells if len({_moment(cell.text, order) for order in readings}) > 1)
        raise doubtful.error(
            f"{doubtful.text!r} may be in the order {' or '.join(readings)}; write dates as 2026-01-31, "
            "or give the order with --date-order (date_order in Python)"
        )
    return one


def _moment(text: str, order: str) -> tuple[float, bool] | None:
    """Unix seconds, and whether the text has a time zone."""
    text = text.lower()
    if compact := _COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00")) + (compact[7] or "")
    parts = _MOMENT.fullmatch(text)
    date = _date(parts["date"], order) if parts else None
    if not parts or not date:
        return None
    hour = int(parts["hour"] or 0)
    if hour > (12 if parts["half"] else 24):
        return None
    clock = _hour(hour, parts["half"]) * HOUR + int(parts["minute"] or 0) * MINUTE
    shift = (parts["shift"] or "+00").replace(":", "")
    ahead = int(shift[:3]) * HOUR + int(shift[0] + (shift[3:] or "0")) * MINUTE
    second = float((parts["second"] or "0").replace(",", "."))
    return (date - _EPOCH).days * DAY + clock + second - ahead, bool(parts["zone"])


def _hour(hour: int, half: str | None) -> int:
    return hour % 12 + (12 if half == "p" else 0) if half else hour


@functools.lru_cache(maxsize=4096)
def _date(text: str, order: str) -> datetime.date | None:
    words = re.split(r"[-/.,\s]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text)).strip(" ."))
    if len(words) != 3:
        return None
    if len(words[0]) == 4 and words[0].isdigit():
        order = "ymd"
    elif words[0].isalpha() or words[1].isalpha():
        order = "mdy" if words[0].isalpha() else "dmy"
    year, month, day = (words[order.index(letter)] for letter in "ymd")
    named = [n for n, name in enumerate(_MONTHS.split(), 1) if len(month) >= 3 and name.startswith(month)]
    try:
        century = {2: 2000, 4: 0}[len(year)]
        return datetime.date(century + int(year), named[0] if named else int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None
