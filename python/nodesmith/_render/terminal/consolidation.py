"""A consolidation for people to read."""

from collections.abc import Iterator

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._render.tables.coverage import price_facts, range_facts
from nodesmith._render.terminal.layout import Row, Terminal, hourly_and_monthly, reason_rows
from nodesmith._render.terminal.plan import print_nodes, print_reasons
from nodesmith._results.consolidation import ConsolidationData, moved_replicas, step_text
from nodesmith._results.reasons import reasons_of

_MOST_STEPS = 20


def print_consolidation(result: ConsolidationData) -> None:
    terminal = Terminal()
    summary = _engine.summarize(result._answered, result._solved)
    facts = [*range_facts(result, hourly_and_monthly), *price_facts(result, hourly_and_monthly)]
    terminal.facts([*_bill(result, summary), *map(Row, facts)])
    if summary.groups:
        terminal.line()
        terminal.line("New nodes", "bold")
        print_nodes(terminal, result, summary)
    terminal.section("Steps", _steps(result))
    kept = reasons_of((node.name, node.reason) for node in result.kept)
    terminal.section("Nodes that stay", reason_rows(kept, "node"))
    print_reasons(terminal, "Unschedulable pods", [group for group in summary.reasons if not group.buffers])
    terminal.omitted(result.omitted)


def _bill(result: ConsolidationData, summary: _engine.Summary) -> Iterator[Row]:
    before, after = result.hourly_cost_before, result.hourly_cost_after
    kept, removed, launched = len(result.kept), len(result.removed_nodes), summary.totals.new_nodes
    yield Row(["Now", f"{hourly_and_monthly(before)}, for {counted(kept + removed, 'managed node')}"])
    if not result.steps:
        yield Row(["Saving", "none is worth making"], "bold")
        return
    yield Row(["After", f"{hourly_and_monthly(after)}, for {counted(kept + launched, 'node')}"])
    evicted = counted(result.evictions, "pod")
    share = f" ({abs(1 - after / before):.1%})" if before else ""
    difference = hourly_and_monthly(abs(before - after)) + share
    yield Row(
        ["Saving", difference] if after <= before else ["Increase", f"{difference}, for pending pods"], "bold"
    )
    yield Row(["Change", f"{counted(removed, 'node')} removed, {launched:,} launched, {evicted} evicted"])
    if summary.replicated_workloads:
        policy = "kept apart" if result._options.keep_apart else "not kept apart"
        yield Row(["Replicas", f"{policy}; {moved_replicas(summary)}"])


def _steps(result: ConsolidationData) -> list[Row]:
    rows = []
    for number, step in enumerate(result.steps[:_MOST_STEPS], 1):
        rows.append(Row([str(number), step_text(step)]))
    if len(result.steps) > _MOST_STEPS:
        rows.append(Row(["", f"and {len(result.steps) - _MOST_STEPS:,} more; -o json lists every step"]))
    return rows
