"""The report of a plan."""

from collections.abc import Iterator, Sequence

from nodesmith import _engine
from nodesmith._base.text import HOURS_A_MONTH, SAME_COST, counted
from nodesmith._render.html.nodes import FULLNESS, fullness_chart, node_table, type_table, utilisation
from nodesmith._render.tables import coverage
from nodesmith._results.fleet import Node, nodes_of, price_of
from nodesmith._results.plan import PlanData
from nodesmith._views import remarks
from nodesmith._views.costs import costs_section, monthly_bill
from nodesmith._views.parts import Alert, Bar, Block, Cell, Figure, Section, Table, View
from nodesmith._views.wording import (
    a_month,
    hourly,
    in_brackets,
    monthly,
    percent,
    round_dollars,
    tone_of_saving,
    whole,
)


def plan_page(plan: PlanData, comparison: _engine.Comparison | None = None) -> View:
    if coverage.has_no_price(plan):
        return _page_without_price(plan)
    nodes = nodes_of(plan._answered, plan._solved)
    new = [node for node in nodes if node.is_new]
    existing = [node for node in nodes if not node.is_new]
    totals = plan._totals
    verb = "costs" if len(new) == 1 else "cost"
    nothing = "No new node can help" if totals.unschedulable else "No new nodes are needed"
    fullness: list[Block] = [
        *fullness_chart({"New nodes": new}),
        *type_table("New nodes by instance type", new),
        *node_table("New nodes", new),
        *node_table("Nodes that run already, with the pods that they get", existing),
    ]
    return View(
        kind="Plan",
        inputs=remarks.inputs(plan._problem),
        headline=f"{counted(len(new), 'new node')} {verb} {a_month(plan.hourly_cost)}" if new else nothing,
        summary=" ".join(_summary(plan, comparison)),
        bars=_bars(plan, comparison) if new else [],
        figures=list(_figures(plan, new, comparison)) + range_figures(plan) + _running_cost(existing),
        alerts=[
            *(
                [Alert(f"It cannot be carried out: it has {counted(len(plan.faults), 'fault')}.", "faults")]
                if plan.faults
                else []
            ),
            *remarks.omitted_alerts(plan.omitted),
            *remarks.unschedulable_alerts(totals.unschedulable),
            *remarks.warning_alerts(plan._problem),
        ],
        prices=[*remarks.price_notes(plan._problem, nodes), *surcharge_notes(plan)],
        sections=[
            Section(
                "faults",
                "The rules that it breaks",
                "",
                [Table("Faults", ["Fault"], [[Cell(fault)] for fault in plan.faults])] if plan.faults else [],
            ),
            Section("nodes", "How full the nodes are", FULLNESS, fullness),
            costs_section("For the new nodes only.", [monthly_bill("A month", new)]),
            unplaced_section(plan),
            remarks.omitted_section(plan.omitted),
            remarks.method_section(
                [*remarks.search_settings(plan._options, plan._solved.strategy_name), *_caveats(plan)],
                plan._problem,
            ),
        ],
    )


def _page_without_price(plan: PlanData) -> View:
    return View(
        kind="Plan",
        inputs=remarks.inputs(plan._problem),
        headline=coverage.NO_PRICE,
        summary="The input refers to what makes its pods, and does not hold it.",
        bars=[],
        figures=[],
        alerts=remarks.omitted_alerts(plan.omitted),
        prices=[],
        sections=[remarks.omitted_section(plan.omitted), remarks.method_section([], plan._problem)],
    )


def surcharge_notes(plan: PlanData) -> list[str]:
    return [text[0].upper() + text[1:] for _, text in coverage.surcharge_facts(plan, a_month)]


def range_figures(plan: PlanData) -> list[Figure]:
    """The end of the autoscalers' range that the rest of the page is not about."""
    if not plan.range:
        return []
    other = plan._other_end
    unplaced = other._totals.unschedulable
    label = "At the peak" if other._problem._loaded.at_peak else "At the least"
    detail = f"a month, without {counted(unplaced, 'pod')}" if unplaced else "a month, with autoscalers"
    return [Figure(label, monthly(other._ranged_cost()), detail, "bad" if unplaced else "")]


def unplaced_section(plan: PlanData) -> Section:
    return remarks.unschedulable_section(
        {"Pods": plan.unschedulable, "Spare room of CapacityBuffers": plan.unplaced_buffer_pods}
    )


def _summary(plan: PlanData, comparison: _engine.Comparison | None) -> Iterator[str]:
    totals = plan._totals
    if totals.new_nodes:
        holds = "It holds" if totals.new_nodes == 1 else "They hold"
        yield f"{holds} {counted(totals.pods_on_new_nodes, 'pod')}."
    if totals.pods_on_existing_nodes:
        yield f"Nodes that run already take {counted(totals.pods_on_existing_nodes, 'pod')}."
    if not (totals.new_nodes or totals.pods_on_existing_nodes):
        yield "No pending pod fits anywhere." if totals.unschedulable else "No pod is waiting for one."
    if comparison and abs(saving := comparison.hourly_saving) > SAME_COST:
        baseline = comparison.first_fit.hourly_cost + comparison.first_fit.node_cost
        yield (
            f"The cheapest strategy costs {a_month(abs(saving))}{in_brackets(saving, baseline)} "
            f"{'less' if saving > 0 else 'more'} than first fit, which is how Karpenter launches nodes "
            "before it consolidates."
        )
    if comparison and comparison.cheapest.unschedulable != comparison.first_fit.unschedulable:
        yield "The two strategies do not place the same pods."
    if plan.range:
        yield f"Autoscalers are at their {'peak' if plan._problem._loaded.at_peak else 'least'}."
    if plan.omitted:
        yield "That is for a part of the cluster only."
    elif totals.new_nodes and totals.hourly_cost - totals.lower_bound <= SAME_COST and not plan.faults:
        yield "It is proved that no plan for these pods costs less."
    elif totals.lower_bound > 0:
        yield f"It is proved that no plan for these pods costs less than {a_month(totals.lower_bound)}."


def _bars(plan: PlanData, comparison: _engine.Comparison | None) -> list[Bar]:
    costs = [Bar("This plan", plan.hourly_cost, "", "ours")]
    if not plan.omitted:
        costs.append(Bar("Lower bound", plan.lower_bound, "", "quiet"))
    if comparison and plan._options.strategy == _engine.Strategy.CHEAPEST:
        costs.insert(0, Bar("First fit", comparison.first_fit.hourly_cost, "", "other"))
    elif comparison:
        costs.insert(1, Bar("Cheapest strategy", comparison.cheapest.hourly_cost, "", "other"))
    return [bar._replace(text=a_month(bar.value)) for bar in costs]


def _figures(plan: PlanData, new: Sequence[Node], comparison: _engine.Comparison | None) -> Iterator[Figure]:
    totals, is_cheapest = plan._totals, plan._options.strategy == _engine.Strategy.CHEAPEST
    cost, bound = totals.hourly_cost, totals.lower_bound
    yield Figure("Cost a month", monthly(cost), f"{hourly(cost)} an hour")
    if totals.node_cost:
        yield Figure("Node cost on top", monthly(totals.node_cost), f"{hourly(totals.node_cost)} an hour")
    if comparison:
        saving = comparison.hourly_saving
        yield Figure(
            "Saving a month",
            monthly(saving),
            "against first fit" if is_cheapest else "if it were the cheapest",
            tone_of_saving(saving),
        )
    if plan.objective:
        yield Figure(
            "Objective", hourly(plan.objective.value), f"at least {hourly(plan.objective.lower_bound)}"
        )
    if bound > 0 and not plan.omitted and not plan.faults:
        gap = cost / bound - 1 if cost - bound > SAME_COST else 0
        yield Figure("Above the bound", percent(gap), f"of {hourly(bound)} an hour")
    placed = totals.pods_on_new_nodes + totals.pods_on_existing_nodes
    yield Figure("Pods placed", whole(placed), f"of {whole(placed + totals.unschedulable)} pending")
    if new:
        cpu, memory = utilisation(new)
        yield Figure("CPU requested", cpu, f"and {memory} of memory")


def _running_cost(existing: Sequence[Node]) -> list[Figure]:
    priced = [node for node in existing if node.price is not None]
    cost = round_dollars(price_of(priced) * HOURS_A_MONTH)
    return [Figure("Running already", cost, f"a month, for {counted(len(priced), 'node')}")] if priced else []


def _caveats(plan: PlanData) -> Iterator[tuple[str, str]]:
    if plan.interrupted:
        yield "Interrupted", "the search was stopped early, and this is the best plan until then"
    summary = _engine.summarize(plan._answered, plan._solved)
    if summary.workloads_on_one_node:
        replicated = counted(summary.replicated_workloads, "replicated workload")
        yield (
            "Resilience",
            f"{summary.workloads_on_one_node:,} of {replicated} would lose every replica with one node",
        )
