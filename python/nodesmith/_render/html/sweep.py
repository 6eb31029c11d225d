"""The report of a sweep."""

from collections.abc import Iterator, Mapping, Sequence

from nodesmith._base.text import counted, some
from nodesmith._render.html import ranking
from nodesmith._render.html.effects import effects_section
from nodesmith._render.html.ranking import Variant, baseline_among, paired_difference, variants_of
from nodesmith._render.html.variants import Measure, RunRow, Sweep, label
from nodesmith._results.work import Work, share_text
from nodesmith._views import remarks
from nodesmith._views.parts import Alert, Bar, Cell, Facts, Figure, Section, Table, Tone, View
from nodesmith._views.wording import change, dollars, figure, in_brackets, number, round_dollars, whole

_MOST_BARS = 4


def sweep_page(sweep: Sweep, title: str | None, baseline: Mapping[str, object] | None) -> View:
    variants = variants_of(sweep)
    if not variants:
        return _page_without_figures(sweep, title)
    measure = sweep.measures[0]
    base = baseline_among(variants, baseline)
    ranked = ranking.ranked(variants, measure.less_is_better is not False)
    best = ranked[0]
    return View(
        kind=title or "Sweep",
        headline=_headline(measure, best, base, len(variants)),
        summary=_summary(sweep, best, base, len(variants)),
        bars=_bars(measure, ranked, base),
        figures=list(_figures(sweep, best, base)),
        alerts=list(_alerts(sweep, ranked)),
        prices=sweep.prices,
        sections=[
            Section(
                "variants", "The variants", _ranking(sweep, ranked), [_variant_table(sweep, ranked, base)]
            ),
            _effects(sweep, ranked),
            _failures(sweep),
            Section(
                "runs", "Each run", "", [_run_table(sweep)] if len(sweep.finished) > len(variants) else []
            ),
            _method(sweep),
        ],
    )


def _work_left_out(work: Work) -> str:
    """Empty if there is none."""
    if work.served_share is None:
        served = "pods waited long, and may not have run"
    else:
        is_served = Work(served_share=work.served_share).is_whole
        served = "" if is_served else f"{share_text(work.served_share)} of the work served"
    counts = {
        "unschedulable": work.unschedulable,
        "jobs unfinished": work.unfinished_jobs,
        "faults": work.faults,
    }
    return ", ".join(
        filter(None, [*(f"{number(count)} {what}" for what, count in counts.items() if count), served])
    )


def _page_without_figures(sweep: Sweep, title: str | None) -> View:
    return View(
        kind=title or "Sweep",
        headline="No run gave a figure",
        summary="There is nothing to compare.",
        bars=[],
        figures=[_run_count(sweep)],
        alerts=list(_alerts(sweep, [])),
        prices=[],
        sections=[_failures(sweep), _method(sweep)],
    )


def _amount(measure: Measure, value: float) -> str:
    if measure.write is not dollars:
        return measure.write(value)
    return round_dollars(value) + (" a month" if measure.factor > 1 else "")


def _headline(measure: Measure, best: Variant, base: Variant, count: int) -> str:
    if best.ran_less:
        return "No variant can be called the best"
    if measure.write is not dollars:
        extreme = "" if count == 1 else "Highest " if measure.less_is_better is False else "Lowest "
        name = (
            measure.label if measure.label == measure.column or count == 1 else _uncapitalised(measure.label)
        )
        return f"{extreme}{name}: {measure.write(best.value)}"
    if count == 1:
        return f"The nodes cost {_amount(measure, best.value)}"
    if best.value >= base.value or base.ran_less:
        return f"The best variant costs {_amount(measure, best.value)}"
    saving = base.value - best.value
    return f"The best variant saves {_amount(measure, saving)}{in_brackets(saving, base.value)}"


def _uncapitalised(text: str) -> str:
    return text if text[:2].isupper() else text[0].lower() + text[1:]


def _summary(sweep: Sweep, best: Variant, base: Variant, count: int) -> str:
    runs = counted(len(sweep.finished), "run")
    if count == 1:
        return f"{best.name}, from {runs}."
    if best.ran_less:
        return f"Of {counted(count, 'variant')} in {runs}, each may have run less of the work than another."
    found = f"Of {counted(count, 'variant')} in {runs}, it is {best.name}."
    if best is base:
        return f"{found} That is the baseline itself."
    if base.ran_less:
        return f"{found} The baseline, {base.name}, ran less of the work, so the two cannot be compared."
    paired = paired_difference(sweep.measures[0], best, base)
    is_unsure = paired and paired.interval and not paired.is_significant
    doubt = (
        " Seed by seed, the 95% interval of the difference includes 0, so it may be chance."
        if is_unsure
        else ""
    )
    return f"{found} The baseline is {base.name}.{doubt}"


def _bars(measure: Measure, ranked: Sequence[Variant], base: Variant) -> list[Bar]:
    ranked = [variant for variant in ranked if not variant.ran_less]
    if base.ran_less or len(ranked) == 1 or min(variant.value for variant in ranked) < 0:
        return []
    others = [variant for variant in ranked[:_MOST_BARS] if variant is not base][: _MOST_BARS - 1]
    bars = []
    for variant in (base, *others):
        tone: Tone = "ours" if variant is ranked[0] else "other" if variant is base else "quiet"
        name = variant.name + (" (baseline)" if variant is base else "")
        bars.append(Bar(name, variant.value, _amount(measure, variant.value), tone))
    return bars


def _figures(sweep: Sweep, best: Variant, base: Variant) -> Iterator[Figure]:
    for measure in [] if best.ran_less else sweep.measures[:4]:
        ours, theirs = (figure(measure.mean(variant.runs), measure.write).text for variant in (best, base))
        yield Figure(measure.label, ours, "" if best is base or base.ran_less else f"baseline: {theirs}")
    yield _run_count(sweep)


def _run_count(sweep: Sweep) -> Figure:
    failed = f"{whole(len(sweep.failed))} failed" if sweep.failed else "none failed"
    return Figure("Runs", whole(len(sweep.runs)), failed)


def _alerts(sweep: Sweep, ranked: Sequence[Variant]) -> Iterator[Alert]:
    if sweep.failed:
        among = f"{len(sweep.failed):,} of {counted(len(sweep.runs), 'run')}"
        yield Alert(f"{among} failed. Failed runs count in no figure.", "failures")
    if short := [variant.work for variant in ranked if not Work(*variant.work[:2]).is_whole]:
        among = f"{len(short):,} of {counted(len(ranked), 'variant')}"
        verb = "may be" if all(work.served_share is None for work in short) else "are"
        yield Alert(f"Pods {verb} unschedulable in {among}, and their cost leaves those out.", "variants")
    if _omitted(sweep):
        yield Alert("Something that makes pods was left out, and no cost includes it.", "method")


def _omitted(sweep: Sweep) -> list[str]:
    return sorted(
        {
            name
            for run in sweep.finished
            if isinstance(names := run.get("omitted"), str)
            for name in names.split(", ")
        }
    )


def _effects(sweep: Sweep, ranked: Sequence[Variant]) -> Section:
    section = effects_section(sweep)
    if not any(variant.ran_less for variant in ranked):
        return section
    caveat = "The variants did not all run the same work, so a lower cost here need not be a saving."
    return section._replace(introduction=f"{caveat} {section.introduction}".strip())


def _ranking(sweep: Sweep, ranked: Sequence[Variant]) -> str:
    seeds = " Each figure is the mean over the seeds." if len(sweep.finished) > len(sweep.variants) else ""
    if ranked[0].ran_less:
        return f"Those that served the most work come first.{seeds}"
    last = " Those that ran less of the work come last." if ranked[-1].ran_less else ""
    return f"The best comes first.{last}{seeds}"


def _variant_table(sweep: Sweep, ranked: Sequence[Variant], base: Variant) -> Table:
    main, *others = sweep.measures
    largest = max(variant.value for variant in ranked)
    has_bars = largest > 0 and min(variant.value for variant in ranked) >= 0
    most_runs = max(len(variant.runs) for variant in ranked)

    def row(variant: Variant) -> list[Cell]:
        least, most = (main.write(end(main.values(variant.runs))) for end in (min, max))
        facts = [
            f"{least} to {most} over the seeds" if least != most else "",
            f"only {counted(len(variant.runs), 'run')}" if len(variant.runs) < most_runs else "",
            _work_left_out(variant.work),
        ]
        tag = (
            "baseline" if variant is base else "best" if variant is ranked[0] and not variant.ran_less else ""
        )
        return [
            Cell(variant.name, tag=tag, detail="; ".join(filter(None, facts))),
            Cell(main.write(variant.value), variant.value, variant.value / largest if has_bars else None),
            figure(None) if variant.ran_less or base.ran_less else _difference(main, variant, base),
            *(figure(measure.mean(variant.runs), measure.write) for measure in others),
        ]

    columns = ["Variant", main.label, "From baseline", *(measure.label for measure in others)]
    return Table("Variants", columns, [row(variant) for variant in ranked], page_size=12)


def _difference(measure: Measure, variant: Variant, base: Variant) -> Cell:
    cell = change(base.value, variant.value, measure.write, measure.less_is_better)
    paired = paired_difference(measure, variant, base)
    if variant is base or paired is None or paired.interval is None:
        return cell
    low, high = (change(0, end, measure.write).text for end in paired.interval)
    return cell._replace(detail=f"95%: {low} to {high}", tone=cell.tone if paired.is_significant else "quiet")


def _run_name(sweep: Sweep, run: RunRow) -> str:
    return sweep.name_of(run) + (f" (seed {label(run['seed'])})" if "seed" in run else "")


def _run_table(sweep: Sweep) -> Table:
    rows = [
        [
            Cell(_run_name(sweep, run)),
            *(figure(measure.mean([run]), measure.write) for measure in sweep.measures),
        ]
        for run in sweep.finished
    ]
    return Table("Runs", ["Run", *(measure.label for measure in sweep.measures)], rows)


def _failures(sweep: Sweep) -> Section:
    entries = ((_run_name(sweep, run), str(run["error"])) for run in sweep.failed)
    return Section("failures", "What failed", "", remarks.reason_table("Failed runs", "Runs", entries, "; "))


def _method(sweep: Sweep) -> Section:
    names = [name for name in (*sweep.parameters, "seed") if name in sweep.runs[0]]
    pairs = [(name, list(dict.fromkeys(label(run[name]) for run in sweep.runs))) for name in names]
    pairs += [("Left out", _omitted(sweep))] if _omitted(sweep) else []
    return Section(
        "method", "What was tried", "", [Facts([(name, some(values, most=50)) for name, values in pairs])]
    )
