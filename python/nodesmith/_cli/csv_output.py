"""Results as CSV on standard output."""

import dataclasses
import sys
from typing import TYPE_CHECKING

from nodesmith._cli.messages import say
from nodesmith._consolidation import Consolidation
from nodesmith._csv import write_rows
from nodesmith._fleet import Node, managed_nodes, nodes_of
from nodesmith._plan import Plan
from nodesmith._text import camel_case, counted

if TYPE_CHECKING:
    from nodesmith._diffs.result import Diff
    from nodesmith._simulation import Simulation

_NODE_COLUMNS = [
    "name",
    "nodePool",
    "instanceType",
    "zone",
    "capacityType",
    "price",
    "pods",
    "cpuRequested",
    "cpuAllocatable",
    "memoryGiBRequested",
    "memoryGiBAllocatable",
    "gpusRequested",
    "gpusAllocatable",
]


def print_plan(plan: Plan) -> None:
    nodes = nodes_of(plan._answered, plan._solved)
    write_rows(sys.stdout, _NODE_COLUMNS, (_cells(node) for node in nodes if node.is_new))
    _warn_of_unschedulable(plan._totals.unschedulable)


def print_consolidation(result: Consolidation) -> None:
    now, after = managed_nodes(result)
    removed = set(result.removed_nodes)
    reasons = {node.name: node.reason for node in result.kept}
    rows = [["remove", *_cells(node), ""] for node in now if node.name in removed]
    rows += [["launch", *_cells(node), ""] for node in after if node.is_new]
    rows += [["keep", *_cells(node), reasons[node.name]] for node in after if not node.is_new]
    write_rows(sys.stdout, ["action", *_NODE_COLUMNS, "reason"], rows)
    _warn_of_unschedulable(result._totals.unschedulable)


def print_diff(result: "Diff") -> None:
    """With the idle room, so that the rows add up to the whole change."""
    from nodesmith._diffs.changes import WorkloadChange
    from nodesmith._diffs.side import rounded

    document = result.to_dict()
    rows = document["workloads"]
    before, after = (document[side]["idleCost"] for side in ("before", "after"))
    if change := rounded(after - before):
        rows.append(
            {
                "change": "idle",
                "hourlyCostBefore": before,
                "hourlyCostAfter": after,
                "hourlyCostChange": change,
            }
        )
    columns = [camel_case(field.name) for field in dataclasses.fields(WorkloadChange)]
    write_rows(sys.stdout, columns, (map(row.get, columns) for row in rows))


def print_simulation(result: "Simulation") -> None:
    document = result.to_dict()
    columns = document["timeline"]
    for name, values in document.get("baseline", {}).get("timeline", {}).items():
        if name != "seconds":
            columns[f"baseline{name[0].upper()}{name[1:]}"] = values
    write_rows(sys.stdout, columns, zip(*columns.values(), strict=True))
    _warn_of_unschedulable(len(result.unschedulable))


def _cells(node: Node) -> list[object]:
    price = None if node.price is None else round(node.price, 9)
    amounts = [
        round(amount, 3) for pair in zip(node.requested, node.allocatable, strict=True) for amount in pair
    ]
    return [
        node.name,
        node.pool,
        node.instance_type,
        node.zone,
        node.capacity_type,
        price,
        node.pods,
        *amounts,
    ]


def _warn_of_unschedulable(count: int) -> None:
    if count:
        say("warning", f"the CSV leaves out {counted(count, 'unschedulable pod')}; -o json lists them")
