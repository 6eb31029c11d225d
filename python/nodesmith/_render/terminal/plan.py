"""A plan for people to read."""

from collections import defaultdict
from collections.abc import Iterator

from nodesmith import _engine
from nodesmith._base.text import SAME_COST, counted, some
from nodesmith._engine import Comparison, NodeGroup, ReasonGroup, Summary, Totals
from nodesmith._render.tables import coverage
from nodesmith._render.terminal.layout import (
    ACCELERATORS,
    Row,
    Terminal,
    hourly,
    hourly_and_monthly,
    reason_rows,
)
from nodesmith._results.fleet import nodes_of, price_of
from nodesmith._results.plan import PlanData
from nodesmith._results.reasons import Reason

_MOST_GROUPS = 50


def print_plan(plan: PlanData, comparison: Comparison | None) -> None:
    terminal = Terminal()
    if coverage.has_no_price(plan):
        terminal.line(f"{coverage.NO_PRICE}.", "bold")
        terminal.omitted(plan.omitted)
        return
    summary = _engine.summarize(plan._answered, plan._solved)
    if summary.groups:
        print_nodes(terminal, plan, summary)
    else:
        terminal.line("No new nodes.", "bold")
    terminal.line()
    terminal.facts(_facts(plan, summary))
    if comparison:
        terminal.line()
        _print_comparison(terminal, comparison)
    reasons = summary.reasons
    print_reasons(terminal, "Unschedulable pods", [group for group in reasons if not group.buffers])
    print_reasons(terminal, "Buffer pods with no room", [group for group in reasons if group.buffers])
    terminal.omitted(plan.omitted)


def print_nodes(terminal: Terminal, plan: PlanData, summary: Summary) -> None:
    columns = {"CPU": ["cpu"], "MEM": ["memory"]}
    if accelerators := [name for name in ACCELERATORS if name in summary.usage]:
        columns["GPU"] = accelerators

    def fullness(usage: dict[str, float]) -> list[str]:
        shares = ([usage[name] for name in names if name in usage] for names in columns.values())
        return [f"{max(found):.0%}" if found else "-" for found in shares]

    def figures(groups: list[NodeGroup], usage: list[str]) -> list[str]:
        mark = "~" if any(group.price_is_estimate for group in groups) else ""
        nodes, pods = sum(group.nodes for group in groups), sum(group.pods for group in groups)
        return [f"{nodes:,}", f"{pods:,}", *usage, mark + hourly(sum(group.hourly_cost for group in groups))]

    groups = summary.groups
    shown, rest = groups[:_MOST_GROUPS], groups[_MOST_GROUPS:]
    has_several_pools = len({group.pool for group in groups}) > 1
    rows = []
    for pool in sorted({group.pool for group in shown}):
        if has_several_pools:
            rows.append(Row([f"{pool}:"], "cyan"))
        for group in (group for group in shown if group.pool == pool):
            name = f"  {group.instance_type}" if has_several_pools else group.instance_type
            offering = [name, group.zone or "-", group.capacity_type or "-"]
            rows.append(Row([*offering, *figures([group], fullness(group.usage))]))
    if rest:
        rows.append(Row([f"({len(rest):,} more)", "", "", *figures(rest, [""] * len(columns))]))
    rows.append(Row(["Total", "", "", *figures(groups, fullness(summary.usage))], "bold"))
    first = "POOL, TYPE" if has_several_pools else "TYPE"
    terminal.table([first, "ZONE", "CAPACITY", "NODES", "PODS", *columns, "$/HOUR"], rows, text_columns=3)
    if accelerators:
        _print_gpus(terminal, plan)


def _print_gpus(terminal: Terminal, plan: PlanData) -> None:
    by_type = defaultdict(list)
    for node in nodes_of(plan._answered, plan._solved):
        if node.is_new and node.allocatable.accelerators and any(node.gpu):
            by_type[node.instance_type, node.gpu].append(node)
    rows = []
    for (name, gpu), nodes in sorted(by_type.items(), key=lambda entry: -price_of(entry[1])):
        used = sum(node.requested.accelerators for node in nodes)
        cards = sum(node.allocatable.accelerators for node in nodes)
        size = f"{gpu.gibibytes:g}" if gpu.gibibytes else "-"
        rows.append(Row([name, gpu.name or "-", size, f"{round(used, 2):,g} of {cards:,g}"]))
    if rows:
        terminal.line()
        terminal.table(["TYPE", "GPU", "GiB EACH", "IN USE"], rows, text_columns=2)


def _facts(plan: PlanData, summary: Summary) -> Iterator[Row]:
    totals = summary.totals
    if totals.new_nodes:
        yield Row(["Cost", hourly_and_monthly(totals.hourly_cost)])
        if totals.node_cost:
            in_all = hourly_and_monthly(totals.hourly_cost + totals.node_cost)
            yield Row(["Node cost", f"${hourly(totals.node_cost)} an hour more; in all {in_all}"])
        if not plan.faults:
            yield Row(["Bound", coverage.NO_BOUND if plan.omitted else _distance_from_bound(totals)])
    yield from map(Row, coverage.range_facts(plan, hourly_and_monthly))
    yield Row(["Pods", _whereabouts(totals)], "red" if totals.unschedulable else "")
    if totals.buffers_placed or totals.buffers_unplaced:
        wanted = counted(totals.buffers_placed + totals.buffers_unplaced, "buffer pod")
        yield Row(["Buffers", f"room is kept for {totals.buffers_placed:,} of {wanted}"])
    if summary.replicated_workloads:
        replicated = counted(summary.replicated_workloads, "replicated workload")
        hint = " (see --keep-apart)" if summary.workloads_on_one_node and not plan._options.keep_apart else ""
        yield Row(["Replicas", f"{summary.workloads_on_one_node:,} of {replicated} on a single node{hint}"])
    yield from map(Row, coverage.price_facts(plan, hourly_and_monthly))
    if any(group.price_is_estimate for group in summary.groups):
        yield Row(["", "~ marks an estimate"])


def _distance_from_bound(totals: Totals) -> str:
    cost, bound = totals.hourly_cost, totals.lower_bound
    if cost - bound <= SAME_COST:
        return "optimal: no plan for these pods costs less"
    if bound <= 0:
        return "none above $0 is proved"
    gap = cost / bound - 1
    distance = f"{gap:.1%}" if gap >= 0.001 else "under 0.1%"
    return f"{distance} above ${hourly(bound)}; no plan for these pods costs less than that"


def _whereabouts(totals: Totals) -> str:
    parts = []
    if totals.pods_on_new_nodes:
        parts.append(f"{totals.pods_on_new_nodes:,} on {counted(totals.new_nodes, 'new node')}")
    if totals.pods_on_existing_nodes:
        parts.append(
            f"{totals.pods_on_existing_nodes:,} on {counted(totals.existing_nodes, 'existing node')}"
        )
    if totals.unschedulable:
        parts.append(f"{totals.unschedulable:,} unschedulable")
    return ", ".join(parts) or "none are pending"


def _print_comparison(terminal: Terminal, comparison: Comparison) -> None:
    sides = {"first-fit": comparison.first_fit, "cheapest": comparison.cheapest}
    rows = [
        Row(
            [
                name,
                f"{side.new_nodes:,}",
                f"{side.unschedulable:,}",
                hourly(side.hourly_cost + side.node_cost),
            ]
        )
        for name, side in sides.items()
    ]
    terminal.table(["STRATEGY", "NODES", "UNSCHEDULABLE", "$/HOUR"], rows, text_columns=1)
    saving = comparison.hourly_saving
    verb = "saves" if saving >= -SAME_COST else "costs an extra"
    share = f" ({abs(comparison.saving_percent):.1f}%)" if comparison.saving_percent else ""
    terminal.line(f"cheapest {verb} {hourly_and_monthly(abs(saving))}{share}", "bold")
    if comparison.cheapest.unschedulable != comparison.first_fit.unschedulable:
        terminal.line("The two plans do not place the same pods.")


def print_reasons(terminal: Terminal, title: str, groups: list[ReasonGroup]) -> None:
    reasons = [
        Reason(group.reason, group.count, some(group.examples, group.count, most=len(group.examples)))
        for group in groups
    ]
    terminal.section(title, reason_rows(reasons, "pod"), "bold red")
