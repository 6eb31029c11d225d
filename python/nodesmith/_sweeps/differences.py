"""`compare_variants`, which says how far apart the variants of a sweep are, and how surely."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from nodesmith._base.frames import Rows, frame_of
from nodesmith._errors import require
from nodesmith._render.html.ranking import Variant, baseline_among, paired_difference, ranked, variants_of
from nodesmith._render.html.variants import Sweep, grouped

if TYPE_CHECKING:
    import pandas

_COLUMNS = {
    "mean": float,
    "pairs": int,
    **dict.fromkeys(["difference", "low", "high"], float),
    **dict.fromkeys(["significant", "did_all_work"], bool),
}


def compare_variants(
    frame: "pandas.DataFrame",
    figure: str | None = None,
    *,
    baseline: Mapping[str, object] | None = None,
    confidence: float = 0.95,
    less_is_better: bool | None = None,
) -> "pandas.DataFrame":
    """Ranks the variants of a sweep, and gives each one's difference from the baseline, paired by seed.

    There is a row for each variant, the best first: its parameters, the figure's `mean`, the number of
    `pairs`, their mean `difference`, its Student's t interval from `low` to `high`, and whether that is
    `significant`, by leaving out 0. A variant that failed in more runs than another, or left more pods, jobs
    or work undone, has `did_all_work` false. It comes last, and is never significant. So does one
    that never gave the figure.

    Args:
        frame: What `sweep` gave, or some of its rows.
        figure: The column that ranks. By default the cost.
        baseline: Its parameters. By default the first variant that has the figure. `attrs["baseline"]` says
            which it was.
        confidence: Of each interval by itself.
        less_is_better: By default true, but for figures of ours such as utilisation.

    Raises:
        ValueError: The frame has no such figure or variant.
    """
    require(0 < confidence < 1, "confidence must be between 0 and 1")
    sweep = Sweep(frame, None if figure is None else [figure])
    sweep.measures = [measure._replace(factor=1) for measure in sweep.measures]
    variants = variants_of(sweep)
    require(bool(variants), "no run gave a figure")
    measure, base = sweep.measures[0], baseline_among(variants, baseline)

    def row(variant: Variant) -> list[object]:
        paired = paired_difference(measure, variant, base, confidence)
        pairs, difference, interval = paired or (0, None, None)
        is_significant = bool(paired and paired.is_significant and not (variant.ran_less or base.ran_less))
        parameters = [variant.runs[0][name] for name in sweep.parameters]
        return [
            *parameters,
            variant.value,
            pairs,
            difference,
            *(interval or (None, None)),
            is_significant,
            not variant.ran_less,
        ]

    order = ranked(
        variants, measure.less_is_better is not False if less_is_better is None else less_is_better
    )
    rows = list(map(row, order))
    shown = {variant.name for variant in variants}
    for first, *_ in grouped(sweep.runs, sweep.parameters):
        if sweep.name_of(first) not in shown:
            rows.append(
                [*(first[name] for name in sweep.parameters), None, 0, None, None, None, False, False]
            )
    names = [f"{name}_" if name in _COLUMNS else name for name in sweep.parameters]
    result = frame_of("variants", {"variants": lambda: Rows(dict.fromkeys(names, object) | _COLUMNS, rows)})
    result.attrs["figure"] = measure.column
    result.attrs["baseline"] = {name: base.runs[0][name] for name in sweep.parameters}
    return result
