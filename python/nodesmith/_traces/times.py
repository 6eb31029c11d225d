"""The times in a file: lengths from its start, or dates in any spelling that leaves no doubt."""

import datetime
import functools
import itertools
import re
from collections.abc import Sequence

from nodesmith._base.durations import DAY, parse_duration
from nodesmith._traces.numbers import Numbers, split_unit
from nodesmith._traces.table import CsvCell

DATE_ORDERS = ("dmy", "mdy", "ymd")

_WANTED = "seconds, a length such as 1h30m, or a date such as 2026-01-31T09:00"
_BEFORE_CLOCK = re.compile(r"(?:[t\s,_]+|\sat\s)(?=\d\d?:\d\d)")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b")
_IN_ANY_ORDER = re.compile(r"(\d\d?)\W+(\d\d?)\W+(\d+)\W*")
_COMPACT = re.compile(r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:t?([0-2]\d)([0-5]\d)([0-5]\d)?(z)?)?")
_EPOCH = datetime.datetime(1970, 1, 1)
# Unix times from 2001 to 2286, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_SCALES = (1, 1e3, 1e6, 1e9)
# What a spreadsheet shows for the dates from 2009 to 2050 once their format is lost.
_DAY_NUMBERS = (40_000, 55_000)


def read_times(cells: Sequence[CsvCell], separator: str, date_order: str | None) -> dict[str, float]:
    """Seconds from the start, by the text of each cell. The start of dates is the earliest one."""
    distinct = list({cell.text: cell for cell in reversed(cells)}.values())
    distinct.sort(key=lambda cell: cell.location.line)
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
        first, second = sorted([length, dates[0]], key=lambda cell: cell.location.line)
        raise _mixture(second, first, "all as dates or all as lengths of time")
    return times


def read_length(cell: CsvCell, numbers: Numbers) -> float | None:
    if (number := numbers.plain(cell)) is not None:
        return float(number)
    if clock := re.fullmatch(r"(0?[1-9]|1[0-2])(:[:\d]+) ?([ap])m", cell.text.lower()):
        return parse_duration(f"{int(clock[1]) % 12 + (12 if clock[3] == 'p' else 0)}{clock[2]}")
    count, unit = split_unit(cell.text)
    if unit and (number := numbers.plain(cell._replace(text=count))) is not None:
        return parse_duration(number + unit)
    return parse_duration(re.sub(r"(:\d\d),(?=\d)", r"\1.", cell.text))


def _mixture(cell: CsvCell, other: CsvCell, how: str) -> Exception:
    return cell.error(
        f"{cell.text!r} does not go with {other.text!r} on line {other.location.line}; write times {how}"
    )


def _refuse_day_numbers(cells: Sequence[CsvCell], seconds: dict[str, float]) -> None:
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


def _from_unix(cells: Sequence[CsvCell], seconds: dict[str, float]) -> dict[str, float]:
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


def _read_dates(cells: Sequence[CsvCell], date_order: str | None) -> dict[str, float]:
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
            first, second = sorted(zoned.values(), key=lambda cell: cell.location.line)
            raise _mixture(second, first, "all with a time zone or all without")
        start = min(times.values())
        readings[order] = {text: round(time - start, 6) for text, time in times.items()}
    if not readings:
        misfit = max(misfits, key=lambda cell: cell.location.line)
        if any(_moment(misfit.text, order) for order in DATE_ORDERS):
            raise misfit.error(f"{misfit.text!r} has day, month and year in another order than the rest")
        raise misfit.unexpected(_WANTED)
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
    date_text, *clock_text = _BEFORE_CLOCK.split(text, maxsplit=1)
    date, clock = _date(date_text, order), _clock(clock_text[0] if clock_text else "0:00")
    if date is None or clock is None:
        return None
    ahead = clock.utcoffset() or datetime.timedelta()
    return (date - _EPOCH + (clock.replace(tzinfo=None) - _EPOCH) - ahead).total_seconds(), bool(clock.tzinfo)


# Dates and times of day are read apart: both repeat often in a file, and dateutil is slow.
@functools.lru_cache(maxsize=4096)
def _date(text: str, order: str) -> datetime.datetime | None:
    text = _WEEKDAY_OR_ORDINAL.sub("", text)
    if numbers := _IN_ANY_ORDER.fullmatch(text):  # dateutil takes an order only as a hint.
        year, month, day = (numbers[order.index(letter) + 1] for letter in "ymd")
        text = f"{'20' * (len(year) == 2)}{year}-{month}-{day}" if len(day) <= 2 else ""
    elif not re.search(r"\d{4}", text):
        text = re.sub(r"\b\d\d\W*$", r"20\g<0>", text)
    # It takes what is missing from the default, so the text is a date, no more or less, if two give the same.
    date, again = _parsed(text, _EPOCH), _parsed(text, datetime.datetime(1972, 3, 3, 3))
    is_date = date and again and date.date() == again.date() and date.hour != again.hour
    return date if date and is_date and f"{date.year:04}" in text else None


@functools.lru_cache(maxsize=DAY)
def _clock(text: str) -> datetime.datetime | None:
    """On the first day of Unix time, where `24:00` is the day's end."""
    # dateutil would read `GMT+1` as POSIX does, as an hour behind.
    text = re.sub(r"(?:utc|gmt)?([-+][\d:]+)(?: utc)?$", r"\1", re.sub(r"\.?m\.?(?= |$)", "m", text))
    clock = _parsed(re.sub("^24", "00", text), _EPOCH)
    if clock is None or clock.date() != _EPOCH.date():
        return None
    return clock + datetime.timedelta(days=text.startswith("24"))


def _parsed(text: str, default: datetime.datetime) -> datetime.datetime | None:
    from dateutil import parser  # Most traces have no dates.

    def zone(name: str | None, offset: int | None) -> int | None:
        if name not in (None, "UTC", "GMT") or abs(offset or 0) >= DAY:
            raise ValueError("an abbreviation such as CST stands for several time zones")
        return offset

    try:
        return parser.parse(text.upper(), default=default, tzinfos=zone)
    except (ValueError, OverflowError):
        return None
