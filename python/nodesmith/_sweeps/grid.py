"""The runs that a grid and its seeds stand for."""

import inspect
import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

from nodesmith._policy import Policy
from nodesmith._sweeps.figures import Scalar, as_scalar

Grid: TypeAlias = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]

_MOST_RUNS = 1_000_000


class Choice(NamedTuple):
    label: Scalar
    value: object


class Run(NamedTuple):
    labels: dict[str, Scalar]  # What the frame shows of the parameters.
    seed: int
    arguments: dict[str, object]


def runs_of(experiment: Callable[..., object], grid: Grid, seeds: int | Iterable[int]) -> list[Run]:
    """Raises at once for a mistake that would fail every run."""
    if not callable(experiment):
        raise TypeError(f"expected a function that makes one run, not {type(experiment).__name__}")
    all_seeds = range(seeds) if isinstance(seeds, int | numbers.Integral) else [*map(operator.index, seeds)]
    if not 0 < len(all_seeds) <= _MOST_RUNS or len(set(all_seeds)) < len(all_seeds):
        raise ValueError("seeds must be a count of 1 or more, or a list of different whole numbers")
    variants = _variants(grid, _MOST_RUNS // len(all_seeds))
    signature = inspect.signature(experiment)
    takes_seed = "seed" in signature.parameters or any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()
    )
    if not takes_seed and list(all_seeds) != [0]:
        raise TypeError("the experiment has no parameter 'seed', so it would do the same for every seed")
    for names in dict.fromkeys(map(tuple, variants)):
        if taken := {"seed", "error"}.intersection(names):
            raise ValueError(
                f"{taken.pop()!r} is a column of its own; give seeds as seeds=, and rename others"
            )
        try:
            signature.bind(**dict.fromkeys([*names, "seed"] if takes_seed else names))
        except TypeError as error:
            raise TypeError(f"the experiment cannot be called with {', '.join(names)}: {error}") from None
    return [
        Run(
            {name: choice.label for name, choice in variant.items()},
            seed,
            {name: choice.value for name, choice in variant.items()} | ({"seed": seed} if takes_seed else {}),
        )
        for variant in variants
        for seed in all_seeds
    ]


def _variants(grid: Grid, most: int) -> list[dict[str, Choice]]:
    if isinstance(grid, Mapping):
        axes = {name: _axis(name, values) for name, values in grid.items()}
        if math.prod(map(len, axes.values())) > most:
            raise ValueError(f"a sweep has at most {_MOST_RUNS:,} runs")
        return [dict(zip(axes, choices, strict=True)) for choices in itertools.product(*axes.values())]
    listed = list(grid)
    if not listed or not all(isinstance(variant, Mapping) for variant in listed):
        raise TypeError("the grid must be a dict of lists of values, or a list of dicts")
    return [{name: Choice(_label(value), value) for name, value in variant.items()} for variant in listed]


def _axis(name: str, values: object) -> list[Choice]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"the values of {name!r} must be a list, or a dict of labels and values")
    if isinstance(values, Mapping):
        choices = [Choice(_label(label), value) for label, value in values.items()]
    else:
        choices = [Choice(_label(value), value) for value in values]
    if isinstance(values, Set):  # Its order may differ from one process to the next.
        choices.sort(key=lambda choice: (isinstance(choice.label, str), choice.label or 0))
    if not choices:
        raise ValueError(f"{name!r} has no values")
    if len({choice.label for choice in choices}) < len(choices):
        raise ValueError(f"two values of {name!r} look the same; give a dict of labels and values")
    return choices


def _label(value: object) -> Scalar:
    try:
        return as_scalar(value)
    except TypeError:
        has_no_text = type(value).__repr__ is object.__repr__ and type(value).__str__ is object.__str__
        return getattr(value, "__name__", None) or (
            type(value).__name__ if has_no_text and isinstance(value, Policy) else str(value)
        )
