"""The report of a diff."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nodesmith._base.text import counted
from nodesmith._diffs import wording as words
from nodesmith._diffs.changes import NodeChange, PoolChange, WorkloadChange, node_changes
from nodesmith._diffs.gate import Verdict
from nodesmith._diffs.result import DiffData
from nodesmith._render.html.nodes import FULLNESS, fullness_chart, node_table, type_table, utilisation
from nodesmith._results.fleet import WorkloadKey
from nodesmith._results.side import Side
from nodesmith._views import remarks
from nodesmith._views.costs import IDLE, costs_section, monthly_bill, workload_name
from nodesmith._views.parts import Alert, Bar, Block, Cell, Facts, Figure, Section, Table, View
from nodesmith._views.wording import a_month, change, dotted, figure, hourly, monthly, percent, whole

# For the causes whose own word would not be understood.
_CAUSES = {"placement": "", "nodes": "", "schedulability": "fits differently"}


def targets_page(verdicts: Sequence[Verdict]) -> View:
    verdicts = words.most_urgent_first(verdicts)
    summary = words.targets_table(verdicts)
    rows = [[Cell(str(name), tag=label), *map(Cell, figures)] for name, label, *figures in summary.rows]
    table = Table("Targets", [summary.header[0], *summary.header[2:]], rows, page_size=25, sorts=False)
    sections = [_target_section(f"target-{number}", verdict) for number, verdict in enumerate(verdicts)]
    return View(
        kind="Diff",
        inputs=words.inputs(verdicts),
        headline=words.targets_headline(verdicts),
        summary="Each target is judged by itself. Their costs are never added up.",
        bars=[],
        figures=[],
        alerts=[],
        prices=sorted({note for verdict in verdicts if verdict.diff for note in verdict.diff._price_notes()}),
        sections=[Section("targets", "What each costs", "In dollars a month.", [table]), *sections],
    )


def _target_section(section_id: str, verdict: Verdict) -> Section:
    if not (diff := verdict.diff):
        return Section(section_id, verdict.target, "", [Facts([("Cannot tell", verdict.error)])])
    blocks: list[Block] = [*_unseen_tables(diff)]
    if diff.changed:
        blocks += [*_change_tables(diff), *_unschedulable_section(diff).blocks]
    return Section(section_id, verdict.target, f"{words.headline(diff)}. {verdict.note}".strip(), blocks)


def diff_page(verdict: Verdict) -> View:
    diff = verdict.diff
    assert diff
    before, after = diff._before, diff._after
    problems = [side.plan._problem for side in (before, after) if not _is_empty(side)]
    fullness: list[Block] = [
        *fullness_chart({"Before": before.nodes, "After": after.nodes}),
        *type_table("Nodes after the change, by instance type", after.nodes),
        *node_table("Nodes after the change", after.nodes),
    ]
    bills = [monthly_bill("Before", before.nodes), monthly_bill("After", after.nodes)]
    settings = [*remarks.search_settings(diff.after._options), *words.remarks(diff)]
    page = View(
        kind="Diff",
        inputs=words.inputs([verdict]),
        headline=words.headline(diff),
        summary=" ".join(filter(None, [verdict.note, *_summary(diff)])),
        bars=[
            Bar("Before", before.hourly_cost, a_month(before.hourly_cost), "quiet"),
            Bar("After", after.hourly_cost, a_month(after.hourly_cost), "ours"),
        ],
        figures=list(_figures(diff)),
        alerts=[*_unseen_alerts(diff), *_alerts(diff), *remarks.warning_alerts(*problems)],
        prices=diff._price_notes(),
        sections=[
            Section("changes", "What changes", "Only what differs is listed.", _change_tables(diff)),
            Section("nodes", "How full the nodes are", FULLNESS, fullness),
            costs_section("In dollars a month.", bills),
            _unschedulable_section(diff),
            Section("omitted", "What was not seen", "", _unseen_tables(diff)),
            remarks.method_section(settings, *problems),
        ],
    )
    if words.has_no_price(diff):
        sections = [section for section in page.sections if section.id in ("omitted", "method")]
        return replace(page, summary=verdict.note, bars=[], figures=[], prices=[], sections=sections)
    return page


def _is_empty(side: Side) -> bool:
    """Then its assumptions played no part."""
    has_warnings = any(notice.kind == "warning" for notice in side.plan._problem.notices)
    return not (side.nodes or side.unschedulable or has_warnings)


def _summary(diff: DiffData) -> Iterator[str]:
    before, after = diff._before, diff._after
    yield (
        f"The cluster goes from {counted(before.pods, 'pod')} on {counted(len(before.nodes), 'node')} "
        f"to {after.pods:,} on {len(after.nodes):,}."
    )
    if diff.within_bounds and not diff.omitted:
        yield "The difference is small enough to come from the packing alone."


def _figures(diff: DiffData) -> Iterator[Figure]:
    before, after = diff._before, diff._after
    a_month_more, an_hour_more = (change(0, diff.hourly_cost_change, write) for write in (monthly, hourly))
    yield Figure("Change a month", a_month_more.text, f"{an_hour_more.text} an hour", a_month_more.tone)
    yield Figure("Cost a month", monthly(after.hourly_cost), f"before: {monthly(before.hourly_cost)}")
    for end in diff._ends[1:]:
        yield Figure(
            f"At the {end._end_name}",
            monthly(end.hourly_cost_after),
            f"before: {monthly(end.hourly_cost_before)}",
        )
    if (
        (bound := after.hourly_cost - after.gap) > 0
        and not diff.omitted
        and len(after.nodes) > after.running_nodes
    ):
        yield Figure("Above the bound", percent(after.gap / bound), f"of {hourly(bound)} an hour")
    yield Figure("Nodes", whole(len(after.nodes)), f"before: {whole(len(before.nodes))}")
    yield Figure("CPU requested", utilisation(after.nodes)[0], f"before: {utilisation(before.nodes)[0]}")


def _unseen_alerts(diff: DiffData) -> list[Alert]:
    if count := len(diff.cannot_tell):
        return [Alert(f"The cost of {counted(count, 'change')} cannot be told.", "omitted")]
    return remarks.omitted_alerts(diff.omitted)


def _unseen_tables(diff: DiffData) -> list[Table]:
    return [table for title, entries in words.unseen(diff) for table in remarks.object_table(title, entries)]


def _alerts(diff: DiffData) -> list[Alert]:
    before, after = diff._before.unschedulable, diff._after.unschedulable
    if before and not after:
        text = f"The earlier cost leaves out {counted(before, 'pod')} that got no node."
        return [Alert(text, "unschedulable")]
    return remarks.unschedulable_alerts(after, f" after the change ({before:,} before it)")


def _change_tables(diff: DiffData) -> list[Table]:
    before, after = diff._before, diff._after
    total = change(0, diff.hourly_cost_change, monthly)
    workloads = [_workload_row(row) for row in diff.workloads]
    if (idle := change(before.idle_cost, after.idle_cost, monthly)).tone != "quiet":
        workloads.append([IDLE, figure(None), figure(None), idle])
    # Among equal prices the choice of a zone says nothing, so zones show only if nothing else changes.
    types = [
        _node_row(Cell(row.instance_type, detail=dotted([row.capacity_type, row.zone, row.node_pool])), row)
        for row in node_changes(before, after, by_zone=False) or diff.nodes
    ]
    pools = [
        _node_row(Cell(row.name or "No NodePool", tag=_CAUSES.get(row.change, row.change)), row)
        for row in diff.node_pools
    ]
    nodes = ["Nodes before", "Nodes after", "Cost a month"]
    tables = [
        Table(
            "Workloads that change",
            ["Workload", "Pods before", "Pods after", "Cost a month"],
            workloads,
            [Cell("Total"), Cell(""), Cell(""), total],
            note="A workload with no tag is as it was, on other nodes or at other prices.",
        ),
        *(
            Table(
                f"Workloads that change at the {end._end_name}",
                ["Workload", "Pods before", "Pods after", "Cost a month"],
                [_workload_row(row) for row in end.workloads],
            )
            for end in diff._ends[1:]
        ),
        Table("Instance types that change", ["Type", *nodes], types, half=True),
        Table("NodePools that change", ["NodePool", *nodes], pools, half=True),
    ]
    return [table for table in tables if table.rows]


def _workload_row(row: WorkloadChange) -> list[Cell]:
    unschedulable = f"{row.unschedulable_after:,} unschedulable" if row.unschedulable_after else ""
    name = Cell(
        workload_name(WorkloadKey(row.namespace, row.name)),
        tag=_CAUSES.get(row.change, row.change),
        detail=dotted([row.namespace, row.kind, unschedulable]),
    )
    return [name, figure(row.pods_before), figure(row.pods_after), change(0, row.hourly_cost_change, monthly)]


def _node_row(name: Cell, row: NodeChange | PoolChange) -> list[Cell]:
    cost = change(0, row.hourly_cost_change, monthly)
    return [name, figure(row.nodes_before), figure(row.nodes_after), cost]


def _unschedulable_section(diff: DiffData) -> Section:
    newly = set(diff.newly_unschedulable)
    return remarks.unschedulable_section(
        {
            "Newly unschedulable": diff.newly_unschedulable,
            "Unschedulable on both sides": [pod for pod in diff.after.unschedulable if pod not in newly],
            "No longer unschedulable, or gone": diff.no_longer_unschedulable,
        }
    )
