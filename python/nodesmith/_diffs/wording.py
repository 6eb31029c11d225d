"""A diff in words and small tables, for the terminal, Markdown and notebooks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nodesmith._base.text import HOURS_A_MONTH, counted, signed, some
from nodesmith._consolidation import Consolidation
from nodesmith._diffs.changes import NodeChange, PoolChange, WorkloadChange, node_changes
from nodesmith._diffs.gate import Verdict
from nodesmith._diffs.result import DiffData
from nodesmith._plan import UnschedulablePod
from nodesmith._results.reasons import Reason, names_by_reason

_MOST_ROWS = 15
_MOST_REASONS = 10


class Quoted(str):
    """Text from the input."""


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int


def has_no_price(diff: DiffData) -> bool:
    return bool(diff.omitted) and not any(
        end._before.usages or end._after.usages or end.hourly_cost_before or end.hourly_cost_after
        for end in diff._ends
    )


def headline(diff: DiffData) -> str:
    if has_no_price(diff):
        answer = "Cannot tell" if diff.cannot_tell else "No change, and no price"
        return f"{answer}: all that makes pods is left out"
    if not diff.changed:
        return "No change in nodes, cost or unschedulable pods" + (
            ", of what was seen" if diff.omitted else ""
        )
    text = f"cost {_movement(diff)}"
    for end in diff._ends[1:]:
        if end.hourly_cost_change or diff.hourly_cost_change:
            text += f", and at the autoscalers' {end._end_name} it {_movement(end)}"
    if unschedulable := added_unschedulable(diff):
        text += f", and {counted(unschedulable, 'pod')} would become unschedulable"
    return (
        f"Cannot tell the whole change. Of what has a price, the {text}"
        if diff.cannot_tell
        else f"The {text}"
    )


def _movement(diff: DiffData) -> str:
    change = diff.hourly_cost_change
    share = f" ({_percent(abs(diff.percent_change))})" if diff.percent_change else ""
    return (
        f"{'rises' if change > 0 else 'falls'} by {_a_month(change)}{share}" if change else "stays the same"
    )


def targets_headline(verdicts: Sequence[Verdict]) -> str:
    among = counted(len(verdicts), "target")
    if over := sum(bool(verdict.exceeded) for verdict in verdicts):
        return f"The cost rises past the limit in {over:,} of {among}"
    if unknown := sum(verdict.cannot_tell for verdict in verdicts):
        return f"Cannot tell the whole change in {unknown:,} of {among}"
    changed = sum(verdict.changed for verdict in verdicts)
    return f"There is a change in {changed:,} of {among}" if changed else f"No change in any of {among}"


def targets_table(verdicts: Sequence[Verdict]) -> TextTable:
    """In dollars a month, and with no total."""
    has_range = any(verdict.diff and verdict.diff.range for verdict in verdicts)
    header = ["Target", "Verdict", "$/month before", "After", "Change", *["At peak"] * has_range]
    rows = []
    for verdict in verdicts:
        figures = []
        if (diff := verdict.diff) and not has_no_price(diff):
            changes = [diff.hourly_cost_change, diff.range.max if diff.range else diff.hourly_cost_change]
            figures = [_monthly(diff.hourly_cost_before), _monthly(diff.hourly_cost_after)]
            figures += [signed(change, _monthly) for change in changes]
        rows.append([Quoted(verdict.target), verdict.label, *(figures or ["-"] * 4)][: len(header)])
    return TextTable("Targets", header, rows, 2)


def most_urgent_first(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return sorted(
        verdicts, key=lambda verdict: (not verdict.exceeded, not verdict.cannot_tell, not verdict.changed)
    )


def unseen(diff: DiffData) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Objects and their reasons, under titles."""
    doubted = {doubt.object for doubt in diff.cannot_tell}
    for title, entries in [
        ("Cannot tell", [(doubt.object, doubt.reason) for doubt in diff.cannot_tell]),
        (
            "Left out of both sides",
            [(entry.object, entry.reason) for entry in diff.omitted if entry.object not in doubted],
        ),
    ]:
        if entries:
            yield title, entries


def inputs(verdicts: Sequence[Verdict]) -> list[tuple[str, str]]:
    """The name and the date of each side."""
    plans = next((verdict.diff._plans for verdict in verdicts if verdict.diff), ())
    origins = zip(("Before", "After"), (plan._problem._origin for plan in plans), strict=False)
    return [(label, str(origin)) for label, origin in origins if origin]


def added_unschedulable(diff: DiffData) -> int:
    """By workload: a swap of replicas does not count, and one's gain does not hide another's loss."""
    return sum(max(0, row.unschedulable_after - row.unschedulable_before) for row in diff.workloads)


def totals(diff: DiffData) -> list[TextTable]:
    if has_no_price(diff):
        return []
    before, after = diff._before, diff._after

    def row(label: str, old: float, new: float, write: Callable[[float], str]) -> list[str]:
        return [label, write(old), write(new), signed(round(new - old, 9), write)]

    rows = [
        row("$ a month", before.hourly_cost, after.hourly_cost, _monthly),
        *(
            row(f"$ a month, {end._end_name}", end.hourly_cost_before, end.hourly_cost_after, _monthly)
            for end in diff._ends[1:]
        ),
        row("$ an hour", before.hourly_cost, after.hourly_cost, "{:,.3f}".format),
        row("Nodes", len(before.nodes), len(after.nodes), "{:,}".format),
        row("Pods placed", before.pods, after.pods, "{:,}".format),
        row("Unschedulable", before.unschedulable, after.unschedulable, "{:,}".format),
    ]
    return [TextTable("", ["", "Before", "After", "Change"], rows, 1)]


def details(diff: DiffData) -> list[TextTable]:
    pools = [[Quoted(row.name or "-"), row.change, *_node_figures(row)] for row in diff.node_pools]
    tables = [
        TextTable("Workloads", ["Workload", "Change", "Pods", "$/month"], _workload_rows(diff), 2),
        *(
            TextTable(
                f"Workloads at the {end._end_name}",
                [f"At the {end._end_name}", "Change", "Pods", "$/month"],
                _workload_rows(end),
                2,
            )
            for end in diff._ends[1:]
        ),
        TextTable("NodePools", ["Pool", "Change", "Nodes", "$/month"], _capped(pools, diff.node_pools), 2),
        _node_table(diff),
    ]
    return [table for table in tables if table.rows]


def remarks(diff: DiffData) -> Iterator[tuple[str, str]]:
    """What a reader must know to weigh the figures, each under a label."""
    before, after = diff._before, diff._after
    if diff.within_bounds and not diff.omitted:
        costlier = after if diff.hourly_cost_change > 0 else before
        yield (
            "Bound",
            f"the dearer plan is {_a_month(costlier.gap)} above its lower bound, "
            "so a change of this size may come from the packing alone",
        )
    if after.unschedulable or before.unschedulable:
        yield "Pods", "no cost includes the unschedulable ones"
    if any(side.running_nodes and not isinstance(side.plan, Consolidation) for side in (before, after)):
        yield (
            "Running",
            "nodes stay as they are, unless the sides are consolidated; changed templates roll out",
        )
    if unpriced := max(before.unpriced_nodes, after.unpriced_nodes):
        yield "Unpriced", f"the cost leaves out {counted(unpriced, 'node')} of unknown price"
    if extra := max(before.plan._options.node_cost, after.plan._options.node_cost):
        yield "Node cost", f"${extra:g} an hour is part of each node's price"


def reasons(diff: DiffData) -> Iterator[tuple[str, list[Reason]]]:
    for title, pods in [
        ("Newly unschedulable", diff.newly_unschedulable),
        ("No longer unschedulable", diff.no_longer_unschedulable),
    ]:
        if pods:
            yield title, _by_reason(pods)


def _by_reason(pods: list[UnschedulablePod]) -> list[Reason]:
    groups = names_by_reason((pod.name, pod.reason) for pod in pods)
    shown: list[tuple[str, list[str]]] = [(Quoted(text), names) for text, names in groups[:_MOST_REASONS]]
    if rest := groups[_MOST_REASONS:]:
        shown.append(
            (f"for {counted(len(rest), 'other reason')}", [name for _, names in rest for name in names])
        )
    return [Reason(text, len(names), Quoted(some(names))) for text, names in shown]


def _node_table(diff: DiffData) -> TextTable:
    """Zones show only if nothing else changes: among equal prices, the choice of one says nothing."""
    merged = node_changes(diff._before, diff._after, by_zone=False)
    changes = merged or diff.nodes
    columns = {"Pool": "node_pool", "Type": "instance_type", "Zone": "zone", "Capacity": "capacity_type"}
    if merged:
        del columns["Zone"]
    if len(diff.node_pools) == 1:
        del columns["Pool"]
    rows = [
        [*(Quoted(getattr(row, name) or "-") for name in columns.values()), *_node_figures(row)]
        for row in changes
    ]
    return TextTable("Nodes", [*columns, "Nodes", "$/month"], _capped(rows, changes), len(columns))


def _workload_rows(diff: DiffData) -> list[list[str]]:
    """With the idle cost, so that the column adds up to the whole change."""
    rows = [
        [
            Quoted(f"{row.namespace}/{row.name or '(no workload)'}"),
            row.change,
            _from_to(row.pods_before, row.pods_after),
            signed(row.hourly_cost_change, _monthly),
        ]
        for row in diff.workloads
    ]
    rows = _capped(rows, diff.workloads)
    if (idle := signed(diff._after.idle_cost - diff._before.idle_cost, _monthly)) != _monthly(0):
        rows.append(["(idle room)", "", "", idle])
    return rows


def _capped(
    rows: list[list[str]], changes: Sequence[NodeChange | PoolChange | WorkloadChange]
) -> list[list[str]]:
    if len(rows) <= _MOST_ROWS + 1:
        return rows
    rest = changes[_MOST_ROWS:]
    cost = signed(sum(row.hourly_cost_change for row in rest), _monthly)
    return [*rows[:_MOST_ROWS], [f"({len(rest):,} more)", *[""] * (len(rows[0]) - 2), cost]]


def _node_figures(row: NodeChange | PoolChange) -> list[str]:
    return [_from_to(row.nodes_before, row.nodes_after), signed(row.hourly_cost_change, _monthly)]


def _from_to(old: int, new: int) -> str:
    return f"{old:,}" if old == new else f"{old:,} to {new:,}"


def _monthly(hourly: float) -> str:
    return f"{hourly * HOURS_A_MONTH:,.2f}"


def _a_month(hourly: float) -> str:
    return f"${_monthly(abs(hourly))} a month"


def _percent(percent: float) -> str:
    return f"{percent:,.1f}%" if percent >= 0.05 else "under 0.1%"
