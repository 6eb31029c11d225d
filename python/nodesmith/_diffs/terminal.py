"""A diff for people to read."""

from collections.abc import Sequence

from nodesmith._diffs import wording
from nodesmith._diffs.gate import Verdict
from nodesmith._render.terminal.layout import Row, Terminal, reason_rows


def print_targets(verdicts: Sequence[Verdict], title: str | None) -> None:
    terminal = Terminal()
    if title:
        terminal.line(title, "bold")
    terminal.line(wording.targets_headline(verdicts), "bold")
    terminal.line()
    _print_table(terminal, wording.targets_table(verdicts))
    for verdict in wording.most_urgent_first(verdicts):
        if verdict.changed:
            terminal.line()
            print_diff(verdict, f"Target {verdict.target}")
        elif verdict.diff:
            terminal.objects(
                f"Left out of {verdict.target}",
                [(entry.object, entry.reason) for entry in verdict.diff.omitted],
            )


def print_diff(verdict: Verdict, title: str | None) -> None:
    terminal = Terminal()
    if title:
        terminal.line(title, "bold")
    if not (diff := verdict.diff):
        terminal.line(verdict.error, "red")
        return
    terminal.line(wording.headline(diff), "bold")
    if verdict.note:
        terminal.line(verdict.note, "bold")
    for table in [*wording.totals(diff), *wording.details(diff)]:
        terminal.line()
        _print_table(terminal, table)
    if facts := [*wording.remarks(diff), *(("Prices", note) for note in diff._price_notes())]:
        terminal.line()
        terminal.facts(map(Row, facts))
    for heading, reasons in wording.reasons(diff):
        terminal.section(heading, reason_rows(reasons, "pod"))
    for heading, entries in wording.unseen(diff):
        terminal.objects(heading, entries)


def _print_table(terminal: Terminal, table: wording.TextTable) -> None:
    terminal.table([name.upper() for name in table.header], map(Row, table.rows), table.text_columns)
