"""The parts that all reports share: their input, what is left out, warnings and settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from nodesmith import _engine
from nodesmith._base.text import counted, some
from nodesmith._problem import Notice, Omitted, Problem
from nodesmith._results.fleet import Node
from nodesmith._results.plan import UnschedulablePod
from nodesmith._results.reasons import names_by_reason
from nodesmith._views.parts import Alert, Cell, Facts, Section, Table
from nodesmith._views.wording import figure, hourly

OMITTED_TITLE = "Left out"
_MOST_FOLDED_NAMES = 200
_MOST_NOTICES = 50


class HasNotices(Protocol):
    @property
    def notices(self) -> Sequence[Notice]: ...


def reason_table(
    title: str, noun: str, entries: Iterable[tuple[str, str]], separator: str = ", "
) -> list[Table]:
    """From names and their reasons, the commonest reason first. No table if there is no entry."""
    groups = names_by_reason(entries)
    rows = []
    for reason, names in groups:
        few, many = (some(names, most=most, separator=separator) for most in (3, _MOST_FOLDED_NAMES))
        rows.append([Cell(reason, detail=few, folded=many if many != few else ""), figure(len(names))])
    total = [Cell("Total"), figure(sum(len(names) for _, names in groups))] if len(rows) > 1 else []
    return [Table(title, ["Reason", noun], rows, total)] if rows else []


def unschedulable_section(pods_by_title: Mapping[str, Iterable[UnschedulablePod]]) -> Section:
    tables = [
        table
        for title, pods in pods_by_title.items()
        for table in reason_table(title, "Pods", ((pod.name, pod.reason) for pod in pods))
    ]
    return Section(
        "unschedulable", "What is unschedulable", "No cost includes a pod that gets no node.", tables
    )


def unschedulable_alerts(count: int, when: str = "") -> list[Alert]:
    verb, them = ("gets", "it") if count == 1 else ("get", "them")
    text = f"{counted(count, 'pod')} {verb} no node{when}, and the cost leaves {them} out."
    return [Alert(text, "unschedulable")] if count else []


def inputs(problem: Problem, label: str = "Input") -> list[tuple[str, str]]:
    return [(label, str(problem._origin))] if problem._origin else []


def object_table(title: str, entries: Iterable[tuple[str, str]]) -> list[Table]:
    """From objects and their reasons. No table if there is no entry."""
    rows = [[Cell(name, detail=reason)] for name, reason in entries]
    return [Table(title, ["Object"], rows)] if rows else []


def omitted_section(omitted: Iterable[Omitted]) -> Section:
    table = object_table(OMITTED_TITLE, ((entry.object, entry.reason) for entry in omitted))
    return Section("omitted", "What was not seen", "No cost includes the pods that these make.", table)


def left_out(omitted: Sequence[Omitted]) -> str:
    count = len(omitted)
    return (
        f"{counted(count, 'object')} that may make pods {'is' if count == 1 else 'are'} left out of the cost"
    )


def omitted_alerts(omitted: Sequence[Omitted]) -> list[Alert]:
    return [Alert(f"{left_out(omitted)}.", "omitted")] if omitted else []


def warning_alerts(*sources: HasNotices) -> list[Alert]:
    count = len({notice for source in sources for notice in source.notices if notice.kind == "warning"})
    text = f"The input drew {counted(count, 'warning')}, so the figures may mislead."
    return [Alert(text, "method")] if count else []


def price_notes(problem: Problem, nodes: Iterable[Node] = ()) -> list[str]:
    """Of the catalogs that price these nodes, or of all if there is no such node."""
    notes = _engine.price_notes(problem._loaded)
    pools = {node.pool for node in nodes if node.price is not None} or notes.keys()
    return sorted({notes.get(pool, "") for pool in pools} - {""})


def resilience_settings(keep_apart: bool, headroom: float) -> Iterator[tuple[str, str]]:
    if keep_apart:
        yield (
            "Replicas",
            "kept apart: at most half of a workload on one node or in one zone, where its rules allow",
        )
    if headroom:
        yield "Headroom", f"{headroom:g}% of each node's CPU and memory is left free"


def search_settings(options: _engine.SolveOptions, strategy_name: str = "") -> Iterator[tuple[str, str]]:
    first_fit = options.strategy == _engine.Strategy.FIRST_FIT
    strategy = "first fit, in Karpenter's order of decisions" if first_fit else "cheapest"
    limit = f", within {options.time_limit_seconds:g} s" if options.time_limit_seconds else ""
    yield "Strategy", f"{strategy_name or strategy}, with seed {options.seed}{limit}"
    yield from resilience_settings(options.keep_apart, options.headroom_percent)
    if options.node_cost:
        yield "Node cost", f"{hourly(options.node_cost)} an hour for each new node, on top of its price"
    if options.preference_policy == _engine.PreferencePolicy.IGNORE:
        yield "Preferences", "ignored"


def method_section(settings: Iterable[tuple[str, str]], *sources: HasNotices) -> Section:
    notices = sorted(
        dict.fromkeys(notice for source in sources for notice in source.notices),
        key=lambda notice: notice.kind != "warning",
    )
    pairs = [*settings, *((notice.kind.capitalize(), notice.message) for notice in notices[:_MOST_NOTICES])]
    if len(notices) > _MOST_NOTICES:
        pairs.append(("Not shown", counted(len(notices) - _MOST_NOTICES, "more notice")))
    return Section("method", "How it was worked out", "", [Facts(pairs)])
