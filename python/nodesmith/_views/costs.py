"""Who the money is spent on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from nodesmith._base.text import HOURS_A_MONTH
from nodesmith._results.fleet import Node, WorkloadKey, price_of
from nodesmith._results.usage import usage_on
from nodesmith._views.parts import Cell, Section, Table
from nodesmith._views.wording import change, dollars, dotted, figure, percent

IDLE = Cell("Idle", tone="quiet", detail="room that no pod asks for")
_RULE = (
    "A node's price is shared among its pods by what they request, with a CPU weighed as 9 GiB of memory "
    "and a GPU as 10 CPUs."
)


class Bill(NamedTuple):
    label: str
    total: float
    parts: Mapping[WorkloadKey, float]


def monthly_bill(label: str, nodes: Sequence[Node]) -> Bill:
    parts = {workload: used.hourly_cost * HOURS_A_MONTH for workload, used in usage_on(nodes).items()}
    return Bill(label, price_of(nodes) * HOURS_A_MONTH, parts)


def workload_name(workload: WorkloadKey) -> str:
    return workload.name or "Pods of no workload"


def costs_section(scope: str, bills: Sequence[Bill]) -> Section:
    """One bill, or an earlier and a later one."""
    namespaces: defaultdict[Cell, list[float]] = defaultdict(lambda: [0.0] * len(bills))
    workloads: defaultdict[Cell, list[float]] = defaultdict(lambda: [0.0] * len(bills))
    for side, bill in enumerate(bills):
        for workload, cost in bill.parts.items():
            namespaces[Cell(workload.namespace)][side] += cost
            name = Cell(workload_name(workload), detail=dotted([workload.namespace, workload.kind]))
            workloads[name][side] += cost
    tables = [_table("Namespace", namespaces.items(), bills), _table("Workload", workloads.items(), bills)]
    has_cost = any(bill.total for bill in bills)
    return Section("costs", "Where the money goes", f"{scope} {_RULE}", tables if has_cost else [])


def _table(subject: str, entries: Iterable[tuple[Cell, list[float]]], bills: Sequence[Bill]) -> Table:
    totals = [bill.total for bill in bills]
    idle = [max(0, bill.total - sum(bill.parts.values())) for bill in bills]
    ranked = sorted([*entries, (IDLE, idle)], key=lambda entry: (-max(entry[1]), entry[0].text))

    def row(name: Cell, costs: list[float]) -> list[Cell]:
        cells = [name, *(figure(cost, dollars) for cost in costs)]
        if len(bills) > 1:
            return [*cells, change(costs[0], costs[1], dollars)]
        share = costs[0] / totals[0] if totals[0] else 0
        return [*cells, Cell(percent(share), share, None if costs is totals else share, name.tone)]

    return Table(
        f"By {subject.lower()}",
        [subject, *(bill.label for bill in bills), "Change" if len(bills) > 1 else "Share"],
        [row(*entry) for entry in ranked],
        total=row(Cell("Total"), totals),
        half=True,
        minor=subject == "Workload",
    )
