"""What a run's result adds to its row."""

import decimal
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from traceback import format_exception
from typing import TypeAlias

from nodesmith._consolidation import Consolidation
from nodesmith._plan import Plan
from nodesmith._simulation import Simulation

Scalar: TypeAlias = bool | int | float | str | None


@dataclass(frozen=True)
class Outcome:
    """Plain values alone, so that it is the same from a thread, another machine or a checkpoint."""

    figures: dict[str, Scalar] = field(default_factory=dict)
    prices: list[str] = field(default_factory=list)
    error: str | None = None
    traceback: str = ""

    @staticmethod
    def of_failure(error: BaseException) -> "Outcome":
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
        return Outcome(error=text, traceback="".join(format_exception(error)))


def outcome_of(result: object) -> Outcome:
    figures = {}
    for name, value in _figures_of(result).items():
        try:
            figures[str(name)] = as_scalar(value)
        except TypeError as error:
            raise TypeError(f"the figure {name!r} {error}") from None
    if isinstance(result, Plan | Simulation):
        if result.omitted:
            figures["omitted"] = ", ".join(entry.object for entry in result.omitted)
        return Outcome(figures, result._problem._price_notes())
    return Outcome(figures)


def as_scalar(value: object) -> Scalar:
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # One of NumPy's.
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    raise TypeError(f"must be a number or text, not {type(value).__name__}")


def _figures_of(result: object) -> Mapping[str, object]:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, Simulation):
        if result.baseline is None:
            return result._figures()
        baseline = {f"baseline_{name}": value for name, value in result.baseline._figures().items()}
        return {**result._figures(), "saving_percent": result.saving_percent, **baseline}
    if isinstance(result, Plan):
        counts = {"new_nodes": result._totals.new_nodes, "unschedulable": result._totals.unschedulable}
        if not isinstance(result, Consolidation):
            own = {"objective": result.objective.value} if result.objective else {}
            own |= {"faults": len(result.faults)} if result.faults else {}
            return {"hourly_cost": result.hourly_cost, "lower_bound": result.lower_bound, **counts, **own}
        return {
            "hourly_cost_before": result.hourly_cost_before,
            "hourly_cost_after": result.hourly_cost_after,
            "evictions": result.evictions,
            "removed_nodes": len(result.removed_nodes),
            **counts,
        }
    if isinstance(result, numbers.Number):
        return {"value": result}
    raise TypeError(
        "the experiment must return a Simulation, a Plan, a Consolidation, a dict of figures or a number, "
        f"not {type(result).__name__}"
    )
