"""A consolidation for people to read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._render.terminal.layout import Page, Row, hourly_and_monthly
from nodesmith._render.terminal.plan import print_nodes, print_reasons
from nodesmith._results.consolidation import ConsolidationData, moved_replicas

_MOST_ROWS = 20
_MOST_NAMES = 3


def print_consolidation(result: ConsolidationData) -> None:
    page = Page()
    summary = _engine.summarize(result._answered, result._solved)
    page.facts(_bill(result, summary))
    if summary.groups:
        page.line()
        page.line("New nodes", "bold")
        print_nodes(page, summary)
    _print_section(page, "Steps", _steps(result))
    _print_section(page, "Nodes that stay", _kept(result))
    print_reasons(page, "Unschedulable pods", [group for group in summary.reasons if not group.buffers])


def _bill(result: ConsolidationData, summary: _engine.Summary) -> Iterator[Row]:
    before, after = result.hourly_cost_before, result.hourly_cost_after
    kept, removed, launched = len(result.kept), len(result.removed_nodes), summary.totals.new_nodes
    yield Row(["Now", f"{hourly_and_monthly(before)}, for {counted(kept + removed, 'managed node')}"])
    if not result.steps:
        yield Row(["Saving", "none is worth making"], "bold")
        return
    yield Row(["After", f"{hourly_and_monthly(after)}, for {counted(kept + launched, 'node')}"])
    evicted = counted(result.evictions, "pod")
    share = f" ({abs(1 - after / before):.1%})" if before else ""
    difference = hourly_and_monthly(abs(before - after)) + share
    yield Row(
        ["Saving", difference] if after <= before else ["Increase", f"{difference}, for pending pods"], "bold"
    )
    yield Row(["Change", f"{counted(removed, 'node')} removed, {launched:,} launched, {evicted} evicted"])
    if summary.replicated_workloads:
        policy = "kept apart" if result._options.keep_apart else "not kept apart"
        yield Row(["Replicas", f"{policy}; {moved_replicas(summary)}"])
    for note in summary.price_notes:
        yield Row(["Prices", note])


def _steps(result: ConsolidationData) -> list[Row]:
    rows = []
    for number, step in enumerate(result.steps[:_MOST_ROWS], 1):
        parts = [
            f"{verb} {_some(names)}"
            for verb, names in (("launch", step.launch), ("remove", step.remove))
            if names
        ]
        rows.append(Row([str(number), "; ".join(parts)]))
    if len(result.steps) > _MOST_ROWS:
        rows.append(Row(["", f"and {len(result.steps) - _MOST_ROWS:,} more; -o json lists every step"]))
    return rows


def _kept(result: ConsolidationData) -> list[Row]:
    by_reason = defaultdict(list)
    for node in result.kept:
        by_reason[node.reason].append(node.name)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    rows = []
    for reason, names in groups[:_MOST_ROWS]:
        rows += [Row([counted(len(names), "node"), reason]), Row(["", _some(names)], "dim")]
    if rest := groups[_MOST_ROWS:]:
        nodes = counted(sum(len(names) for _, names in rest), "node")
        rows.append(Row([nodes, f"for {counted(len(rest), 'other reason')}; -o json lists every node"]))
    return rows


def _some(names: Sequence[str]) -> str:
    unnamed = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {unnamed:,} more" if unnamed > 0 else "")


def _print_section(page: Page, title: str, rows: list[Row]) -> None:
    if rows:
        page.line()
        page.line(title, "bold")
        page.facts(rows)
