"""Nodes, and how full they are."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from nodesmith._base.text import counted, some
from nodesmith._results.fleet import Node, Size, price_of, total_size
from nodesmith._views.costs import workload_name
from nodesmith._views.parts import Cell, Chart, Key, Table
from nodesmith._views.wording import dotted, figure, monthly, number, whole

FULLNESS = (
    "Each bar is the share of a node's allocatable CPU or memory that its pods and daemons request, "
    "whatever they really use."
)
_RESOURCES = (("CPU", ""), ("Memory", " GiB"), ("GPU", ""))
_NODES_A_PAGE = 12
_MOST_WORKLOADS = 12
_BINS = 10


def node_table(
    title: str, nodes: Sequence[Node], tag: Callable[[Node], str] = lambda node: ""
) -> list[Table]:
    """Most expensive first. No table if there is no node."""
    resources = _resource_count(nodes)

    def row(node: Node) -> list[Cell]:
        workloads = [
            f"{workload.namespace}/{workload_name(workload)} \N{MULTIPLICATION SIGN}{pods}"
            for workload, pods, _ in node.shares[:_MOST_WORKLOADS]
        ]
        name = Cell(
            node.name,
            tag=tag(node),
            detail=dotted([node.instance_type, node.capacity_type, node.zone, node.pool or "no NodePool"]),
            folded=some(workloads, len(node.shares), _MOST_WORKLOADS) or "No pods",
        )
        return [
            name,
            figure(node.pods),
            *_node_fullness(node)[:resources],
            _cost([node]),
        ]

    total = [
        Cell(f"All {counted(len(nodes), 'node')}"),
        figure(sum(node.pods for node in nodes)),
        *_overall_fullness(nodes)[:resources],
        _cost(nodes),
    ]
    table = Table(
        title,
        ["Node", "Pods", *(name for name, _ in _RESOURCES[:resources]), "A month"],
        [row(node) for node in sorted(nodes, key=lambda node: -(node.price or 0))],
        total if len(nodes) > 1 else (),
        _estimates(nodes),
        _NODES_A_PAGE,
    )
    return [table] if nodes else []


def type_table(title: str, nodes: Sequence[Node]) -> list[Table]:
    """No table if the nodes fit on a page themselves."""
    if len(nodes) <= _NODES_A_PAGE:
        return []
    groups = defaultdict(list)
    for node in nodes:
        groups[node.instance_type or "Unknown type", node.capacity_type].append(node)
    rows = [
        [Cell(dotted([name, capacity_type])), figure(len(group)), _cost(group)]
        for (name, capacity_type), group in sorted(groups.items(), key=lambda entry: -price_of(entry[1]))
    ]
    return [Table(title, ["Type", "Nodes", "A month"], rows, page_size=5, half=True)]


def fullness_chart(sides: dict[str, Sequence[Node]]) -> list[Chart]:
    """One set of nodes, or an earlier and a later one. No chart if the nodes fit on a page."""
    if max(map(len, sides.values())) <= _NODES_A_PAGE:
        return []
    from nodesmith._render.html import charts  # Matplotlib is slow to import.

    colours = [charts.GREY, charts.OURS][-len(sides) :]
    series = [
        charts.Series(Key(label, colour, "block"), _histogram(nodes))
        for (label, nodes), colour in zip(sides.items(), colours, strict=True)
    ]
    edges = [100 * edge / _BINS for edge in range(_BINS + 1)]
    rows = [
        [Cell(f"{edges[at]:.0f}% to {edges[at + 1]:.0f}%", at), *(figure(side.values[at]) for side in series)]
        for at in range(_BINS)
    ]
    title = "Nodes by how full they are"
    drawings = charts.draw(
        title,
        charts.grouped_bars(edges, series),
        charts.Axis("Share requested of the node's fullest resource", "{:.0f}%".format),
        charts.Axis("Nodes", whole, whole_numbers=True),
    )
    description = "; ".join(
        f"{key.label}: {whole(sum(counts[-2:]))} of {whole(sum(counts))} are at least 80% full"
        for key, counts in series
    )
    legend = [side.key for side in series] if len(series) > 1 else []
    return [
        Chart(title, f"Histogram. {description}.", drawings, legend, Table(title, ["Full", *sides], rows))
    ]


def utilisation(nodes: Sequence[Node]) -> tuple[str, str]:
    """Of CPU and of memory."""
    cpu, memory, _ = _overall_fullness(nodes)
    return cpu.text, memory.text


def _histogram(nodes: Sequence[Node]) -> list[int]:
    counts = [0] * _BINS
    for node in nodes:
        shares = [used / size for used, size in zip(node.requested, node.allocatable, strict=True) if size]
        counts[min(int(max(shares, default=0) * _BINS + 1e-9), _BINS - 1)] += 1
    return counts


def _resource_count(nodes: Sequence[Node]) -> int:
    return 3 if any(node.allocatable.accelerators for node in nodes) else 2


def _node_fullness(node: Node) -> list[Cell]:
    cpu, memory, gpus = _fullness(node.requested, node.allocatable)
    if node.allocatable.accelerators:
        used = f"{number(node.requested.accelerators)} of {number(node.allocatable.accelerators)}"
        size = f"{number(node.gpu.gibibytes)} GiB" if node.gpu.gibibytes else ""
        gpus = gpus._replace(detail=dotted([used, node.gpu.name, size]))
    return [cpu, memory, gpus]


def _overall_fullness(nodes: Sequence[Node]) -> list[Cell]:
    return _fullness(
        total_size(nodes, lambda node: node.requested), total_size(nodes, lambda node: node.allocatable)
    )


def _fullness(requested: Size, allocatable: Size) -> list[Cell]:
    return [
        Cell(
            f"{used / capacity:.0%}",
            round(used / capacity, 4),
            min(used / capacity, 1),
            detail=f"of {number(capacity)}{unit}",
        )
        if capacity
        else figure(None)
        for used, capacity, (_, unit) in zip(requested, allocatable, _RESOURCES, strict=True)
    ]


def _cost(nodes: Sequence[Node]) -> Cell:
    if all(node.price is None for node in nodes):
        return figure(None)
    mark = "~" if any(node.price_is_estimate for node in nodes) else ""
    return Cell(mark + monthly(price_of(nodes)), price_of(nodes))


def _estimates(nodes: Sequence[Node]) -> str:
    notes = []
    if any(node.price_is_estimate for node in nodes):
        notes.append("~ marks an estimated price.")
    if unpriced := sum(node.price is None for node in nodes):
        notes.append(f"The price of {counted(unpriced, 'node')} is not known, and is in no total.")
    return " ".join(notes)
