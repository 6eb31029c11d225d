"""The report of a consolidation."""

from collections.abc import Sequence

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._render.html.nodes import FULLNESS, fullness_chart, node_table, type_table, utilisation
from nodesmith._render.html.plan import range_figures, surcharge_notes, unplaced_section
from nodesmith._results.consolidation import ConsolidationData, moved_replicas, step_text
from nodesmith._results.fleet import Node, managed_nodes, price_of
from nodesmith._views import remarks
from nodesmith._views.costs import costs_section, monthly_bill
from nodesmith._views.parts import Alert, Bar, Block, Cell, Figure, Section, Table, View
from nodesmith._views.wording import (
    a_month,
    change,
    figure,
    hourly,
    in_brackets,
    monthly,
    tone_of_saving,
    whole,
)


def consolidation_page(result: ConsolidationData) -> View:
    now, after = managed_nodes(result)
    removed = set(result.removed_nodes)
    fullness: list[Block] = [
        *fullness_chart({"Now": now, "After": after}),
        *type_table("Nodes afterwards, by instance type", after),
        *node_table("Nodes afterwards", after, lambda node: "new" if node.is_new else ""),
        *node_table("Nodes to remove, as they are now", [node for node in now if node.name in removed]),
    ]
    kept = remarks.reason_table(
        "Nodes that stay", "Nodes", ((node.name, node.reason) for node in result.kept)
    )
    settings = list(remarks.search_settings(result._options))
    replicas = _engine.summarize(result._answered, result._solved)
    if not result._options.keep_apart:
        settings.append(("Replicas", "not kept apart"))
    if replicas.replicated_workloads:
        settings.append(("Replicas afterwards", moved_replicas(replicas)))
    if result.interrupted:
        settings.append(("Interrupted", "the search was stopped early, and these are the moves until then"))
    return View(
        kind="Consolidation",
        inputs=remarks.inputs(result._problem),
        headline=_headline(result),
        summary=_summary(result),
        bars=[
            Bar("Now", result.hourly_cost_before, a_month(result.hourly_cost_before), "quiet"),
            Bar("After", result.hourly_cost_after, a_month(result.hourly_cost_after), "ours"),
        ],
        figures=_figures(result, now, after) + range_figures(result),
        alerts=_alerts(result, replicas),
        prices=[*remarks.price_notes(result._problem, [*now, *after]), *surcharge_notes(result)],
        sections=[
            Section("nodes", "How full the nodes are", FULLNESS, fullness),
            costs_section("In dollars a month.", [monthly_bill("Now", now), monthly_bill("After", after)]),
            Section(
                "steps",
                "The way there",
                "A step starts its new nodes before it drains the old, and keeps to the disruption budgets.",
                _steps(result, now, after),
            ),
            Section("kept", "Why nodes stay", "", kept),
            unplaced_section(result),
            remarks.omitted_section(result.omitted),
            remarks.method_section(settings, result._problem, result),
        ],
    )


def _alerts(result: ConsolidationData, replicas: _engine.Summary) -> list[Alert]:
    alerts = [
        *remarks.omitted_alerts(result.omitted),
        *remarks.unschedulable_alerts(result._totals.unschedulable),
        *remarks.warning_alerts(result._problem, result),
    ]
    if any(notice.kind == "assumption" for notice in result.notices):
        alerts.append(
            Alert(
                "The input has no PodDisruptionBudget. One in the cluster may forbid these moves.", "method"
            )
        )
    if replicas.workloads_in_one_zone and not result._options.keep_apart:
        workloads = counted(replicas.workloads_in_one_zone, "workload")
        alerts.append(Alert(f"Replicas are not kept apart: one zone holds all of {workloads}.", "method"))
    return alerts


def _headline(result: ConsolidationData) -> str:
    before, after = result.hourly_cost_before, result.hourly_cost_after
    if not result.steps:
        return "No saving is worth making"
    if after > before:
        return f"The pending pods add {a_month(after - before)}"
    return f"Consolidating saves {a_month(before - after)}{in_brackets(before - after, before)}"


def _summary(result: ConsolidationData) -> str:
    if not result.steps and not result.kept:
        return "No node of the input belongs to a NodePool, so none may be removed."
    if not result.steps:
        nodes = counted(len(result.kept), "node")
        return f"The bill stays at {a_month(result.hourly_cost_before)}, for {nodes}."
    return (
        f"It removes {counted(len(result.removed_nodes), 'node')}, launches {result._totals.new_nodes:,} "
        f"and moves {counted(result.evictions, 'running pod')}, in {counted(len(result.steps), 'step')}. "
        "Only nodes of a NodePool are counted."
    )


def _figures(result: ConsolidationData, now: Sequence[Node], after: Sequence[Node]) -> list[Figure]:
    saving = result.hourly_cost_before - result.hourly_cost_after
    return [
        Figure("Saving a month", monthly(saving), f"{hourly(saving)} an hour", tone_of_saving(saving)),
        Figure("Cost an hour", hourly(result.hourly_cost_after), f"now {hourly(result.hourly_cost_before)}"),
        Figure("Nodes", whole(len(after)), f"now {whole(len(now))}"),
        Figure("CPU requested", utilisation(after)[0], f"now {utilisation(now)[0]}"),
        Figure("Evictions", whole(result.evictions), "running pods that move"),
    ]


def _steps(result: ConsolidationData, now: Sequence[Node], after: Sequence[Node]) -> list[Table]:
    old = {node.name: node for node in now}
    new = {node.name: node for node in after if node.is_new}
    rows = []
    cost = result.hourly_cost_before
    for number, step in enumerate(result.steps, 1):
        few, every = step_text(step), step_text(step, most_names=10**6)
        earlier = cost
        cost += price_of(new[name] for name in step.launch) - price_of(old[name] for name in step.remove)
        rows.append(
            [
                Cell(f"Step {number}", number, detail=few, folded=every if every != few else ""),
                change(len(step.remove), len(step.launch), whole, None),
                change(earlier, cost, monthly),
                figure(cost, monthly),
            ]
        )
    return [Table("Steps", ["Step", "Nodes", "Cost a month", "Bill after it"], rows)] if rows else []
