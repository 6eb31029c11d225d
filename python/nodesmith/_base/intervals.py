"""Confidence intervals for the mean of a few numbers."""

import math
import statistics
from collections.abc import Sequence

_HALVINGS = 60


def mean_interval(values: Sequence[float], confidence: float) -> tuple[float, float] | None:
    """By Student's t distribution. None for fewer than two values."""
    if len(values) < 2:
        return None
    mean = statistics.fmean(values)
    margin = _critical_t(len(values) - 1, confidence) * statistics.stdev(values) / math.sqrt(len(values))
    return mean - margin, mean + margin


def _critical_t(freedom: int, confidence: float) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _chance_within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _chance_within(angle: float, freedom: int) -> float:
    """That |t| is below sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd = freedom % 2
    total, term = 0.0, math.cos(angle) if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if is_odd else math.sin(angle) * total
