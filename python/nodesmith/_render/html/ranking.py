"""The variants of a sweep, from the best down, and how surely they differ."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nodesmith._base.intervals import mean_interval
from nodesmith._render.html.variants import Measure, RunRow, Sweep
from nodesmith._results.work import Work


class Variant(NamedTuple):
    name: str
    runs: Sequence[RunRow]
    value: float  # The mean of the figure that ranks.
    work: Work
    failed: int  # Runs.
    ran_less: bool  # Than another variant did.


class PairedDifference(NamedTuple):
    pairs: int
    mean: float
    interval: tuple[float, float] | None

    @property
    def is_significant(self) -> bool:
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


def variants_of(sweep: Sweep) -> list[Variant]:
    """Those that have the figure that ranks, in the frame's order."""
    works = [Work.of(runs) for runs in sweep.variants]
    failures = Counter(sweep.name_of(run) for run in sweep.failed)
    failed = [failures[sweep.name_of(runs[0])] for runs in sweep.variants]
    # One that fell short of any variant fell short of one of these.
    leaders = [
        min(works, key=key, default=Work())
        for key in (
            lambda work: work.unschedulable,
            lambda work: -(work.served_share or 0),
            lambda work: work.unfinished_jobs,
            lambda work: work.faults,
        )
    ]
    return [
        Variant(
            sweep.name_of(runs[0]),
            runs,
            value,
            work,
            lost,
            len(works) > 1 and (lost > min(failed) or any(map(work.may_be_less_than, leaders))),
        )
        for runs, work, lost in zip(sweep.variants, works, failed, strict=True)
        if sweep.measures and (value := sweep.measures[0].mean(runs)) is not None
    ]


def ranked(variants: Sequence[Variant], less_is_better: bool) -> list[Variant]:
    """Those that ran the most work come first, as equals."""

    def shortfall(variant: Variant) -> tuple[float, ...]:
        work = variant.work
        undone = (
            work.faults,
            variant.failed,
            -(work.served_share or 0),
            work.unschedulable,
            work.unfinished_jobs,
        )
        return undone if variant.ran_less else ()

    return sorted(
        variants,
        key=lambda variant: (shortfall(variant), variant.value if less_is_better else -variant.value),
    )


def baseline_among(variants: Sequence[Variant], wanted: Mapping[str, object] | None) -> Variant:
    if wanted is not None and not isinstance(wanted, Mapping):
        raise TypeError(f"baseline is a dict of parameters and their values, not {wanted!r}")
    for variant in variants:
        run = variant.runs[0]
        if all(name in run and run[name] == value for name, value in (wanted or {}).items()):
            return variant
    raise ValueError(f"no variant with a finished run has the parameters {dict(wanted or {})}")


def paired_difference(
    measure: Measure, variant: Variant, base: Variant, confidence: float = 0.95
) -> PairedDifference | None:
    """The variant less the baseline, seed by seed. None if they have no seed in common."""
    # A run that the frame has twice is no more evidence than one.
    ours, theirs = (
        {run.get("seed"): value for run in side.runs for value in measure.values([run])}
        for side in (variant, base)
    )
    differences = [value - theirs[seed] for seed, value in ours.items() if seed in theirs]
    if not differences:
        return None
    return PairedDifference(
        len(differences), statistics.fmean(differences), mean_interval(differences, confidence)
    )
