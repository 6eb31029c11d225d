"""The view of an advice: what the cluster costs, what it could cost, and the way there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nodesmith._base.text import HOURS_A_MONTH, SAME_COST, counted, some
from nodesmith._results.advice import AdviceData
from nodesmith._results.fleet import Node, WorkloadKey, nodes_of, price_of
from nodesmith._results.proposal import Proposal
from nodesmith._views import remarks
from nodesmith._views.costs import Bill, costs_section
from nodesmith._views.levers import levers_section
from nodesmith._views.parts import Alert, Bar, Block, Cell, Facts, Figure, Listing, Section, Table, View
from nodesmith._views.wording import (
    a_month,
    change,
    dotted,
    figure,
    in_brackets,
    monthly,
    percent,
    round_dollars,
    tone_of_saving,
)

_WORDS = [
    ("Node", "a machine that is rented from the cloud by the hour"),
    ("Pod", "a running copy of an application, which reserves a part of a node"),
    ("Workload", "an application with all its pods; a namespace usually holds those of one team or product"),
    ("Consolidation", "moving the same pods onto fewer or cheaper nodes, without breaking any rule"),
    ("Lower bound", "a proved limit: under today's rules, no choice of nodes costs less"),
    ("NodePool", "a description of the nodes that may be bought, from which a provisioner picks as needed"),
]


class Line(NamedTuple):
    """Of the bill, for an hour. None is not known."""

    item: str
    now: float | None
    after: float | None


def advice_view(advice: AdviceData, pools_yaml: str = "") -> View:
    """`pools_yaml` is the proposal's manifests, for an output that shows them."""
    moves = advice.consolidation
    has_price = _has_price(advice)
    return View(
        kind="Advice",
        inputs=remarks.inputs(moves._problem),
        headline=_headline(advice),
        summary=" ".join(_summary(advice)),
        bars=list(_bars(advice)) if has_price else [],
        figures=list(_figures(advice)) if has_price else [],
        alerts=[
            *_unpriced_alerts(advice),
            *remarks.omitted_alerts(advice.omitted),
            *remarks.unschedulable_alerts(len(advice.unschedulable)),
            *remarks.warning_alerts(advice),
        ],
        prices=price_notes(advice),
        sections=[
            levers_section(advice),
            _bill_section(advice),
            _costs_section(advice),
            _way_section(advice, pools_yaml),
            _unpriced_section(advice),
            remarks.unschedulable_section({"Pods": advice.unschedulable}),
            remarks.omitted_section(advice.omitted),
            remarks.method_section(remarks.search_settings(moves._options), advice)._replace(minor=True),
            Section("words", "Glossary", "", [Facts(_WORDS)], minor=True),
        ],
    )


def price_notes(advice: AdviceData) -> list[str]:
    notes = [note.removesuffix(".") for note in advice.price_notes]
    for when, bill in ("Today", advice.now), ("After consolidation", advice.after):
        if bill.estimated_nodes:
            nodes = counted(bill.estimated_nodes, "node")
            notes.append(f"{when}, {a_month(bill.estimated)} for {nodes} is an estimate")
    return notes


def _has_price(advice: AdviceData) -> bool:
    return bool(advice.hourly_cost_now or advice.hourly_cost_after)


def _further_saving(advice: AdviceData) -> float:
    """The most that was measured, of all levers at once or of any one."""
    return max([advice.hourly_saving_together or 0, *(lever.hourly_saving for lever in advice.levers)])


def _headline(advice: AdviceData) -> str:
    now, after = advice.hourly_cost_now, advice.hourly_cost_after
    if not now:
        if advice.now.nodes:
            return "No node of this cluster has a price"
        return f"No node runs yet, and the pods need {a_month(after)}" if after else "The input has no node"
    costs = f"{'The priced nodes cost' if advice.unpriced_nodes else 'This cluster costs'} {a_month(now)}"
    if advice.hourly_saving > SAME_COST:
        return f"{costs}, and could cost {_money(after)}"
    if advice.hourly_saving < -SAME_COST:
        return f"{costs}, and waiting pods will add {_money(after - now)}"
    if advice.levers:
        return f"{costs}, and other rules could save {_money(_further_saving(advice))}"
    return f"{costs}, and no saving was found"


def _summary(advice: AdviceData) -> Iterator[str]:
    saving = advice.hourly_saving
    if not advice.now.nodes:
        yield "Advice is about running nodes, so give it a cluster or a snapshot of one."
    elif not advice.hourly_cost_now:
        yield "So no saving can be worked out."
    elif saving > SAME_COST:
        yield (
            f"Moving the same work onto fewer or cheaper nodes saves {a_month(saving)}"
            f"{in_brackets(saving, advice.hourly_cost_now)}, and keeps every rule that is set today."
        )
        if advice.proposal and advice.proposal.groups:
            yield "It takes NodePools, which choose each node's type and size, in place of the node groups."
    elif saving < -SAME_COST:
        yield "The pods that wait for a node need more than consolidation saves."
    elif advice.committed < advice.after.instances:
        yield "Under the rules that are set today, no move of the work is worth making."
    if advice.committed and advice.committed >= advice.after.instances:
        yield f"{a_month(advice.committed)} is committed, and is paid whatever runs."
    if len(advice.levers) == 1:
        yield f"Changing one of the rules would save a further {a_month(_further_saving(advice))}."
    elif advice.levers:
        yield (
            f"Changing the rules could save a further {a_month(_further_saving(advice))}, "
            "at some risk to be weighed for each."
        )


def _bars(advice: AdviceData) -> Iterator[Bar]:
    now, after = advice.hourly_cost_now, advice.hourly_cost_after
    yield Bar("Today", now, a_month(now), "quiet")
    yield Bar("After consolidation", after, a_month(after), "ours")
    if further := _further_saving(advice):
        label = (
            "And every rule change"
            if further == advice.hourly_saving_together
            else "And the best rule change"
        )
        yield Bar(label, after - further, a_month(after - further), "other")


def _figures(advice: AdviceData) -> Iterator[Figure]:
    now, saving = advice.now, advice.hourly_saving
    yield Figure("Today", _money(advice.hourly_cost_now), f"a month, for {counted(now.nodes, 'node')}")
    nodes = counted(advice.after.nodes, "node")
    yield Figure("After consolidation", _money(advice.hourly_cost_after), f"a month, for {nodes}")
    if not advice.omitted:
        yield Figure("Lower bound", _money(advice.lower_bound), "a month, under today's rules")
    a_year = f"a month, or {_money(12 * abs(saving))} a year" if saving else "a month"
    yield Figure("Increase" if saving < 0 else "Saving", _money(abs(saving)), a_year, tone_of_saving(saving))
    if now.instances:
        yield Figure("Idle today", percent(now.idle / now.instances), f"of the cost, or {a_month(now.idle)}")


def _money(hourly: float) -> str:
    return round_dollars(hourly * HOURS_A_MONTH)


def instance_lines(advice: AdviceData) -> list[Line]:
    """They add up to `hourly_cost_now` and `hourly_cost_after`."""
    now, after = advice.now, advice.after
    unused = advice.hourly_cost_now - now.instances, advice.hourly_cost_after - after.instances
    return [
        Line("Reserved by pods", now.instances - now.idle, after.instances - after.idle),
        Line("Idle", now.idle, after.idle),
        *([Line("Committed and not used", *unused)] if any(unused) else []),
    ]


def surcharge_lines(advice: AdviceData) -> list[Line]:
    lines = [
        Line("Root disks", advice.now.root_disks, advice.after.root_disks),
        Line("EKS Auto Mode's fee, estimated", advice.now.auto_mode_fees, advice.after.auto_mode_fees),
    ]
    return [line for line in lines if line.now or line.after]


def _bill_section(advice: AdviceData) -> Section:
    def row(line: Line) -> list[Cell]:
        name, now, after = line
        difference = figure(None) if now is None or after is None else change(now, after, monthly)
        return [Cell(name), figure(now, monthly), figure(after, monthly), difference]

    columns = ["Today", "After", "Change"]
    total = row(Line("Total", advice.hourly_cost_now, advice.hourly_cost_after))
    rows = list(map(row, instance_lines(advice)))
    tables = [Table("Instance prices", ["Nodes", *columns], rows, total, half=True, sorts=False)]
    if rows := list(map(row, surcharge_lines(advice))):
        note = "These come on top of every other figure in this report."
        tables.append(Table("Surcharges", ["On top", *columns], rows, note=note, half=True, sorts=False))
    introduction = (
        "In dollars a month. Idle is the part of the nodes that is paid for, and that no pod reserves."
    )
    return Section("bill", "What is paid for", introduction, tables if _has_price(advice) else [])


def _costs_section(advice: AdviceData) -> Section:
    shares = {WorkloadKey(share.namespace, share.name, share.kind): share for share in advice.workloads}
    now = {key: share.hourly_cost_now * HOURS_A_MONTH for key, share in shares.items()}
    after = {key: share.hourly_cost_after * HOURS_A_MONTH for key, share in shares.items()}
    bills = [
        Bill("Today", advice.now.instances * HOURS_A_MONTH, now),
        Bill("After", advice.after.instances * HOURS_A_MONTH, after),
    ]
    return costs_section("In dollars a month.", bills)


def _way_section(advice: AdviceData, pools_yaml: str) -> Section:
    moves = advice.consolidation
    facts, blocks = [], list[Block]()
    if moves.steps:
        removed, launched = counted(len(moves.removed_nodes), "node"), moves._totals.new_nodes
        evicted, steps = counted(moves.evictions, "pod"), counted(len(moves.steps), "step")
        facts.append(
            ("Consolidation", f"removes {removed}, launches {launched:,} and restarts {evicted}, in {steps}")
        )
    if advice.proposal:
        facts += _proposal_facts(advice.proposal)
        if pools_yaml:
            blocks.append(Listing("The proposed NodePools", "yaml", pools_yaml.splitlines()))
    blocks += _type_table(advice)
    kept = remarks.reason_table("Why nodes stay", "Nodes", ((node.name, node.reason) for node in moves.kept))
    blocks += [table._replace(columns=["Why nodes stay", "Nodes"]) for table in kept]
    return Section("way", "The way there", "", [Facts(facts), *blocks] if facts else blocks)


def _proposal_facts(proposal: Proposal) -> Iterator[tuple[str, str]]:
    pools = [entry["metadata"]["name"] for entry in proposal.manifests if entry["kind"] == "NodePool"]
    if pools:
        yield "Node groups", some(sorted(proposal.groups), most=10)
        yield "Replaced by", f"{counted(len(pools), 'NodePool')}: {some(pools, most=10)}"
        nodes = counted(proposal.node_count, "node")
        yield (
            "Bought afresh",
            f"{a_month(proposal.hourly_cost)}, for {nodes} in place of theirs, with no guard holding any",
        )
        yield "To get them", "run advise with --write-pools FILE"
    for note in proposal.notes:
        yield "Note", note


def _type_table(advice: AdviceData) -> list[Table]:
    moves = advice.consolidation
    removed = set(moves.removed_nodes)
    now = nodes_of(moves._problem._loaded)
    after = [
        node for node in nodes_of(moves._answered, moves._solved) if node.is_new or node.name not in removed
    ]
    kinds: defaultdict[tuple[str, str], tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
    for side, nodes in enumerate([now, after]):
        for node in nodes:
            kinds[node.instance_type, node.capacity_type][side].append(node)

    def row(name: Cell, sides: Sequence[Sequence[Node]]) -> list[Cell]:
        costs = [
            None if nodes and all(node.price is None for node in nodes) else price_of(nodes)
            for nodes in sides
        ]
        return [name, *(figure(len(nodes)) for nodes in sides), *(figure(cost, monthly) for cost in costs)]

    def name(instance_type: str, capacity_type: str, nodes: Sequence[Node]) -> Cell:
        is_estimate = any(node.price_is_estimate for node in nodes)
        return Cell(
            dotted([instance_type or "Unknown", capacity_type]), tag="estimate" if is_estimate else ""
        )

    ranked = sorted(kinds.items(), key=lambda entry: (-max(map(price_of, entry[1])), entry[0]))
    rows = [row(name(*kind, [*sides[0], *sides[1]]), sides) for kind, sides in ranked]
    columns = ["Type", "Nodes today", "Nodes after", "Cost today", "Cost after"]
    total = row(Cell("Total"), [now, after])
    return [Table("Nodes by type, and their cost a month", columns, rows, total, minor=True)] if rows else []


def _unpriced_alerts(advice: AdviceData) -> list[Alert]:
    count = len(advice.unpriced_nodes)
    verb, them = ("has", "it") if count == 1 else ("have", "them")
    text = f"{counted(count, 'node')} {verb} no known price, and the costs leave {them} out."
    return [Alert(text, "unpriced")] if count else []


def _unpriced_section(advice: AdviceData) -> Section:
    def why(instance_type: str) -> str:
        return f"no price is known for {instance_type}" if instance_type else "no label names its type"

    reasons = ((node.name, why(node.instance_type)) for node in advice.unpriced_nodes)
    introduction = "These nodes are not free: the real bill is higher by what they cost."
    return Section(
        "unpriced",
        "Nodes with no price",
        introduction,
        remarks.reason_table("Unpriced nodes", "Nodes", reasons),
    )
