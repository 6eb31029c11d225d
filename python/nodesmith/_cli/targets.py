"""Several clusters or overlays, each with its own price. They are never added up."""

import dataclasses
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nodesmith._base.csv import write_rows
from nodesmith._base.text import HOURS_A_MONTH, counted, some
from nodesmith._cli import status
from nodesmith._cli.messages import Progress, print_page, say
from nodesmith._cli.output import print_document
from nodesmith._errors import InputError
from nodesmith._plan import Plan
from nodesmith._problem import Notice, Problem
from nodesmith._repository import Rendered, Target

_NEVER_ADDED = "Each is planned on its own. --target NAME shows the nodes of one."
_MOST_NAMED = 10  # Of one target's left-out objects, in the table.


class _Entry(NamedTuple):
    name: str
    plan: dict[str, Any]  # Empty if there is an error.
    problem: Problem | None
    error: str = ""

    @property
    def notices(self) -> list[Notice]:
        return self.problem.notices if self.problem else []

    @property
    def warnings(self) -> list[str]:
        """Other than those that repeat what is left out."""
        reasons = tuple(item["reason"] for item in self.omitted)
        messages = (notice.message for notice in self.notices if notice.kind == "warning")
        return [message for message in messages if not any(reason in message for reason in reasons)]

    @property
    def pods(self) -> int:
        return sum(
            len(node["pods"]) for key in ("newNodes", "existingNodes") for node in self.plan.get(key, [])
        )

    @property
    def unschedulable(self) -> int:
        return len(self.plan.get("unschedulable", []))

    @property
    def omitted(self) -> list[dict[str, str]]:
        return list(self.plan.get("omitted", []))

    @property
    def cost(self) -> float | None:
        """None where a price of 0 would only mean that nothing was seen or placed."""
        is_blank = not self.pods and (self.omitted or self.unschedulable) and not self.plan["hourlyCost"]
        return None if self.error or is_blank else self.plan["hourlyCost"]

    @property
    def peak(self) -> float | None:
        return None if self.cost is None else self.plan.get("range", {}).get("max")


def run(targets: Sequence[Target], args: Namespace, plan_of: Callable[[Rendered], Plan]) -> int:
    """Prints the list, and returns the exit status."""
    entries = []
    with Progress() as progress:
        for target in targets:
            progress.show(f"Planning {target.name}")
            entries.append(_entry(target, plan_of))
    _say_notices(targets, entries)
    if args.output == "table":
        _print_table(entries)
    elif args.output == "html":
        _print_page(entries, args.title)
    elif args.output == "csv":
        _print_csv(entries)
    else:
        print_document({"formatVersion": 1, "targets": list(map(_document, entries))}, args.output)
    if all(entry.error for entry in entries):
        return status.BAD_INPUT
    return status.of_result(
        cannot_tell=args.strict and any(entry.error or entry.omitted for entry in entries),
        unschedulable=any(entry.unschedulable for entry in entries),
    )


def _entry(target: Target, plan_of: Callable[[Rendered], Plan]) -> _Entry:
    try:
        plan = plan_of(target.render())
    except InputError as error:
        return _Entry(target.name, {}, None, str(error))
    if plan.interrupted:
        raise KeyboardInterrupt
    return _Entry(target.name, plan.to_dict(), plan._problem)


def _say_notices(targets: Sequence[Target], entries: Sequence[_Entry]) -> None:
    """All of them would bury the list, so a note is shown if it is about rendering or about every plan."""
    planned = [entry.notices for entry in entries if entry.problem]
    shared = [
        notice for notices in planned[:1] for notice in notices if all(notice in own for own in planned)
    ]
    of_rendering = [
        remark
        for target in targets
        if isinstance(target.outcome, Rendered)
        for remark in target.outcome.notices
    ]
    for message in dict.fromkeys(
        [each.message for each in shared if each.kind != "warning"] + [each.message for each in of_rendering]
    ):
        say("note", message)
    if warned := [entry.name for entry in entries if entry.warnings]:
        say("warning", f"the input of {some(warned)} drew warnings; --target NAME or -o json shows them")
    for entry in entries:
        if entry.error:
            say("warning", f"{entry.name} has no price: {entry.error}")


def _document(entry: _Entry) -> dict[str, Any]:
    if entry.error:
        return {"name": entry.name, "hourlyCost": None, "error": entry.error}
    notices = list(map(dataclasses.asdict, entry.notices))
    return {"name": entry.name, **entry.plan, "hourlyCost": entry.cost, "notices": notices}


def _cells(entries: Sequence[_Entry]) -> tuple[list[str], list[list[tuple[str, float | None]]]]:
    """The header and the rows. Each cell has its text, and the number behind it."""

    def money(cost: float | None) -> tuple[str, float | None]:
        return ("-" if cost is None else f"${cost * HOURS_A_MONTH:,.2f}"), cost

    def count(number: int) -> tuple[str, float | None]:
        return f"{number:,}", number

    columns: list[tuple[str, bool, Callable[[_Entry], tuple[str, float | None]]]] = [
        ("Pods", True, lambda entry: count(entry.pods)),
        ("Nodes", True, lambda entry: count(len(entry.plan["newNodes"]))),
        ("A month", True, lambda entry: money(entry.cost)),
        ("At peak", any(entry.peak for entry in entries), lambda entry: money(entry.peak)),
        ("Unplaced", any(entry.unschedulable for entry in entries), lambda entry: count(entry.unschedulable)),
        ("Left out", any(entry.omitted for entry in entries), lambda entry: count(len(entry.omitted))),
    ]
    shown = [(title, cell) for title, is_shown, cell in columns if is_shown]
    rows = [
        [
            (entry.name, None),
            *(
                ("failed" if title == "A month" else "-", None) if entry.error else cell(entry)
                for title, cell in shown
            ),
        ]
        for entry in entries
    ]
    return ["Target", *(title for title, _ in shown)], rows


def _remarks(entry: _Entry) -> list[tuple[str, str]]:
    remarks = [("Not rendered", entry.error)] if entry.error else []
    remarks += [(item["object"], item["reason"]) for item in entry.omitted]
    return remarks + [("Warning", message) for message in entry.warnings]


def _print_table(entries: Sequence[_Entry]) -> None:
    from nodesmith._render.terminal.layout import Row, Terminal  # rich is slow to import.

    terminal = Terminal()
    header, rows = _cells(entries)
    terminal.line(f"{counted(len(entries), 'target')}. {_NEVER_ADDED}")
    terminal.line()
    terminal.table(header, (Row([text for text, _ in row]) for row in rows), text_columns=1)
    for entry in entries:
        if entry.omitted:
            terminal.line()
            terminal.line(f"Left out of {entry.name}", "bold")
            for item in entry.omitted[:_MOST_NAMED]:
                terminal.line(item["object"])
                terminal.facts([Row(["", item["reason"]], "dim")])
            if rest := entry.omitted[_MOST_NAMED:]:
                terminal.line(f"and {len(rest):,} more; -o json lists them", "dim")


def _print_csv(entries: Sequence[_Entry]) -> None:
    header = ["name", "pods", "nodes", "hourlyCost", "hourlyCostAtPeak", "unschedulable", "omitted", "error"]
    rows = [
        [entry.name, *[None] * 6, entry.error]
        if entry.error
        else [
            entry.name,
            entry.pods,
            len(entry.plan["newNodes"]),
            entry.cost,
            entry.peak,
            entry.unschedulable,
            len(entry.omitted),
            "",
        ]
        for entry in entries
    ]
    write_rows(sys.stdout, header, rows)


def _print_page(entries: Sequence[_Entry], title: str | None) -> None:
    from nodesmith._render.html.page import as_html
    from nodesmith._views import remarks
    from nodesmith._views.parts import Alert, Cell, Facts, Section, Table, View

    header, rows = _cells(entries)
    table = Table("Targets", header, [[Cell(*cell) for cell in row] for row in rows], page_size=25)
    details = [
        Section(f"target-{number}", entry.name, "", [Facts(pairs)])
        for number, entry in enumerate(entries)
        if (pairs := _remarks(entry))
    ]
    incomplete = [number for number, entry in enumerate(entries) if entry.error or entry.omitted]
    alert = f"Not all was seen of {counted(len(incomplete), 'target')}."
    problems = [entry.problem for entry in entries if entry.problem]
    page = View(
        kind="Plan",
        headline=counted(len(entries), "target"),
        summary=_NEVER_ADDED,
        bars=[],
        figures=[],
        alerts=[Alert(alert, f"target-{number}") for number in incomplete[:1]],
        prices=sorted({note for problem in problems for note in remarks.price_notes(problem)}),
        inputs=remarks.inputs(problems[0]) if problems else [],
        sections=[Section("targets", "What each costs", "", [table]), *details],
    )
    print_page(as_html(page, title))
