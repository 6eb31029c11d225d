"""Readers for the values of flags."""

import datetime
import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection
from typing import TypeVar

from nodesmith import _engine
from nodesmith._base.durations import MOST_SECONDS, parse_duration
from nodesmith._base.text import printable
from nodesmith._cli.user_code import is_reference
from nodesmith._input.settings import DISCOUNTED, region_named, split_list
from nodesmith._options import Increase

T = TypeVar("T")

_FEATURE_GATES = (
    "CapacityBuffer",
    "NodeOverlay",
    "NodeRepair",
    "ReservedCapacity",
    "SpotToSpotConsolidation",
    "StaticCapacity",
)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"\d[\d_]{0,30}(?<!_)", text) or not least <= int(text.replace("_", "")) <= most:
            raise _refusal(text, f"a whole number from {least} to {most}")
        return int(text.replace("_", ""))

    return read


def duration(text: str) -> float:
    """Seconds, from Go's spelling (`1m30s`) or a bare number."""
    seconds = (parse_duration(text) or 0) if re.fullmatch(r"([\d.]+(ms|s|m|h))+", text) else _number(text)
    if not 0 < seconds < math.inf:
        raise _refusal(text, "a time above 0, such as 500ms, 5s or 1m30s")
    return seconds


def long_time(text: str) -> float:
    """Seconds of simulated time, which may be given in days and weeks too."""
    if not 0 < (seconds := parse_duration(text) or 0) <= MOST_SECONDS:
        raise _refusal(text, "a time above 0 and of at most ten years, such as 90m or 7d")
    return seconds


def time_or_zero(text: str) -> float:
    """With its unit, since a bare 90 would be seconds where minutes are meant."""
    seconds = parse_duration(text)
    if seconds is None or seconds > MOST_SECONDS or (seconds and not any(map(str.isalpha, text))):
        raise _refusal(text, "0, or a time with its unit and of at most ten years, such as 90m")
    return seconds


def time_range(text: str) -> tuple[float, float]:
    """From `45s` or `30s-1m`. In `1-2m`, both are minutes."""
    first, dash, last = text.partition("-")
    if (unit := re.fullmatch(r"\s*[\d.]+\s*([a-zA-Z]+)", last)) and not math.isnan(_number(first)):
        first += unit[1]
    least, most = parse_duration(first), parse_duration(last if dash else first)
    if least is None or most is None or not least <= most <= MOST_SECONDS:
        raise _refusal(text, "a time, or the least and the most, such as 45s or 30s-2m")
    return least, most


def share(most: float) -> Callable[[str], float]:
    """From `0.4` or `40%`."""

    def read(text: str) -> float:
        if not 0 <= (part := _number(text[:-1]) / 100 if text.endswith("%") else _number(text)) <= most:
            raise _refusal(text, f"a number from 0 to {most:g}, such as 0.1 or 10%")
        return part

    return read


def filled(text: str) -> str:
    """An unset shell variable must not stand for the default."""
    if not text:
        raise _refusal(text, "a name")
    return text


def percentage(text: str) -> float:
    if not 0 <= (share := _number(text.removesuffix("%"))) < 100:
        raise _refusal(text, "a percentage from 0 to below 100")
    return share


def discount(text: str) -> tuple[str, float]:
    """From `20%` or `spot=5`."""
    capacity_type, equals, percent = text.rpartition("=")
    return one_of(DISCOUNTED)(capacity_type) if equals else "on-demand", percentage(percent)


def region(text: str) -> str:
    return filled(region_named(text))


def price(text: str) -> float:
    if not 0 <= (amount := _number(text.removeprefix("$"))) < math.inf:
        raise _refusal(text, "an hourly price of 0 or more, such as 0.02")
    return amount


def increase(text: str) -> Increase:
    """From `5%`, `200/month`, or `0.25/hour`, which a bare price means too."""
    found = re.fullmatch(r"\+?\$?(.+?) ?(%|/ ?(?:h|hr|hour|mo|month))?", text.strip().lower())
    if not found or not 0 <= (amount := _number(found[1])) < math.inf:
        raise _refusal(text, "a rise of 0 or more, such as 5%, 200/month or 0.25/hour")
    unit = found[2] or ""
    return Increase(amount, "percent" if unit == "%" else "month" if "mo" in unit else "hour")


def factor(text: str) -> float:
    if not 0 < (times := _number(text)) < math.inf:
        raise _refusal(text, "a number above 0")
    return times


def word(text: str) -> str:
    """A name to match against the engine's, which are UTF-8."""
    if not text or not text.isprintable():
        raise _refusal(text, "a name")
    return text


def one_of(choices: Collection[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        for choice in choices:
            if choice.lower() == text.lower():
                return choice
        raise _refusal(text, f"one of {', '.join(choices)}")

    return read


def one_of_or_own(choices: Collection[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if is_reference(text):
            return text
        try:
            return one_of(choices)(text)
        except ArgumentTypeError:
            raise _refusal(text, f"one of {', '.join(choices)}, or FILE.py:NAME") from None

    return read


def list_of(read_item: Callable[[str], T]) -> Callable[[str], list[T]]:
    return lambda text: [read_item(item) for item in split_list(text) or [""]]


def spot_to_spot_gate(text: str) -> bool:
    """From the controller's feature gates, so that its setting can be pasted. No other gate matters here."""
    entries = [entry.partition("=") for entry in text.split(",") if entry.strip()]
    gates = {
        one_of(_FEATURE_GATES)(name.strip()): one_of(["true", "false"])(value.strip().lower()) == "true"
        for name, _, value in entries
    }
    return gates.get("SpotToSpotConsolidation", False)


def moment(text: str) -> datetime.datetime:
    try:
        return datetime.datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
    except ValueError:
        raise _refusal(text, "a time such as 2026-01-31T09:00Z") from None


def label_values(text: str) -> tuple[str, list[str]]:
    """From `key=value` or `key=value,value`."""
    key, _, values = word(text).partition("=")
    if not key or not split_list(values) or "=" in values or key.endswith("!"):
        raise _refusal(text, "KEY=VALUE, or KEY=VALUE,VALUE for either value")
    return key, split_list(values)


def amount_of(resource: str) -> Callable[[str], tuple[str, int]]:
    def read(text: str) -> tuple[str, int]:
        amount = _engine.parse_amount(resource, word(text))
        if amount is None or amount < 0:
            raise _refusal(text, "a quantity, such as 4, 500m or 16Gi")
        return resource, amount

    return read


def resource_amount(text: str) -> tuple[str, int]:
    """From `nvidia.com/gpu=1`."""
    resource, _, quantity = word(text).partition("=")
    if not resource or not quantity:
        raise _refusal(text, "RESOURCE=QUANTITY, such as nvidia.com/gpu=1")
    return amount_of(resource)(quantity)


def _number(text: str) -> float:
    """NaN, which is in no range, if the text is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _refusal(text: str, wanted: str) -> ArgumentTypeError:
    return ArgumentTypeError(f"expected {wanted}, not '{printable(text)}'")
