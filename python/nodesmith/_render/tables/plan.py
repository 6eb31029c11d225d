"""The tables of a plan and of a consolidation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from nodesmith import _engine
from nodesmith._base.frames import Rows, frame_of, rows_of
from nodesmith._base.text import counted
from nodesmith._problem import Omitted
from nodesmith._render.tables import coverage, notebook
from nodesmith._results.consolidation import ConsolidationData
from nodesmith._results.fleet import Node, managed_nodes, nodes_of, price_of
from nodesmith._results.plan import PlanData
from nodesmith._results.side import Side, rounded

if TYPE_CHECKING:
    import pandas

_NODE_COLUMNS = {
    **dict.fromkeys(["name", "node_pool", "instance_type", "zone", "capacity_type"], str),
    "price": float,
    "pods": int,
    **{
        f"{resource}_{part}": float
        for resource in ("cpu", "memory_gib", "gpus")
        for part in ("requested", "allocatable")
    },
}
_GPU_COLUMNS = {"gpu_model": str, "gpu_memory_gib": float}


def plan_frame(plan: PlanData, table: str) -> "pandas.DataFrame":
    return frame_of(
        table,
        {
            "nodes": lambda: node_rows(plan),
            "pods": lambda: _pod_rows(plan),
            "workloads": lambda: _workload_rows(plan),
            "unschedulable": lambda: Rows(
                {"pod": str, "reason": str}, ((pod.name, pod.reason) for pod in plan.unschedulable)
            ),
            "omitted": lambda: rows_of(Omitted, plan.omitted),
        },
    )


def node_rows(plan: PlanData) -> Rows:
    if not isinstance(plan, ConsolidationData):
        nodes = nodes_of(plan._answered, plan._solved)
        return Rows(
            _NODE_COLUMNS | _GPU_COLUMNS,
            ([*_cells(node), *_gpu_cells(node)] for node in nodes if node.is_new),
        )
    reasons = {node.name: node.reason for node in plan.kept}
    return Rows(
        {"action": str, **_NODE_COLUMNS, "reason": str, **_GPU_COLUMNS},
        (
            [action, *_cells(node), reasons[node.name] if action == "keep" else None, *_gpu_cells(node)]
            for action, node in _actions(plan)
        ),
    )


def plan_html(plan: PlanData) -> str:
    summary = _engine.summarize(plan._answered, plan._solved)
    if isinstance(plan, ConsolidationData):
        title = (
            f"Consolidation: ${plan.hourly_cost_before:,.3f} to ${plan.hourly_cost_after:,.3f} an hour, "
            f"with {counted(plan.evictions, 'eviction')}"
        )
        actions = [(action, node) for action, node in _actions(plan) if action != "keep"]
        kept = Counter(node.reason for node in plan.kept).most_common()
    else:
        title = f"Plan: {counted(summary.totals.new_nodes, 'new node')} at ${plan.hourly_cost:,.3f} an hour"
        title += "" if plan.omitted else f" (lower bound ${plan.lower_bound:,.3f})"
        actions = [("launch", node) for node in nodes_of(plan._answered, plan._solved) if node.is_new]
        kept = []
    left = [(group.reason, group.count) for group in summary.reasons if not group.buffers]
    return notebook.output(
        notebook.heading(coverage.NO_PRICE if coverage.has_no_price(plan) else title),
        *(
            notebook.paragraph(f"{end}: {cost}.")
            for end, cost in coverage.range_facts(plan, "${:,.3f} an hour".format)
        ),
        notebook.table(["Faults"], [[fault] for fault in plan.faults]),
        _group_table(actions),
        reason_table("Why nodes stay", "Nodes", kept),
        reason_table("Why pods are unschedulable", "Pods", left),
        coverage.omitted_html(plan.omitted),
    )


def reason_table(title: str, noun: str, counts: Iterable[tuple[str, int]]) -> str:
    return notebook.table([title, noun], [[reason, f"{count:,}"] for reason, count in counts])


def _group_table(actions: Sequence[tuple[str, Node]]) -> str:
    groups = defaultdict(list)
    for action, node in actions:
        groups[action, node.pool, node.instance_type, node.capacity_type].append(node)
    rows = [
        [*key, f"{len(nodes):,}", f"{sum(node.pods for node in nodes):,}", f"{price_of(nodes):,.3f}"]
        for key, nodes in sorted(groups.items(), key=lambda group: -price_of(group[1]))
    ]
    return notebook.table(["Action", "Pool", "Type", "Capacity", "Nodes", "Pods", "$ an hour"], rows, 4)


def _actions(result: ConsolidationData) -> list[tuple[str, Node]]:
    now, after = managed_nodes(result)
    removed = set(result.removed_nodes)
    return [
        *(("remove", node) for node in now if node.name in removed),
        *(("launch", node) for node in after if node.is_new),
        *(("keep", node) for node in after if not node.is_new),
    ]


def _cells(node: Node) -> list[object]:
    price = None if node.price is None else rounded(node.price)
    amounts = [
        round(amount, 3) for pair in zip(node.requested, node.allocatable, strict=True) for amount in pair
    ]
    offering = node.pool, node.instance_type, node.zone, node.capacity_type
    return [node.name, *offering, price, node.pods, *amounts]


def _gpu_cells(node: Node) -> list[object]:
    return [node.gpu.name or None, node.gpu.gibibytes]


def _pod_rows(plan: PlanData) -> Rows:
    rows: list[tuple[str, str | None, str | None]] = [
        *((pod, node.name, None) for node in plan.new_nodes for pod in node.pods),
        *((pod, node.name, None) for node in plan.existing_nodes for pod in node.pods),
        *((pod.name, None, pod.reason) for pod in plan.unschedulable),
    ]
    columns = dict.fromkeys(["pod", "node", "reason"], str)
    if cards := plan.gpu_cards:
        return Rows({**columns, "card": float}, ((*row, cards.get(row[0])) for row in rows))
    return Rows(columns, rows)


def _workload_rows(plan: PlanData) -> Rows:
    usages = sorted(Side(plan).usages.items(), key=lambda entry: (-entry[1].hourly_cost, entry[0]))
    return Rows(
        {"namespace": str, "name": str, "kind": str, "pods": int, "unschedulable": int, "hourly_cost": float},
        ([*workload, used.pods, used.unschedulable, rounded(used.hourly_cost)] for workload, used in usages),
    )
