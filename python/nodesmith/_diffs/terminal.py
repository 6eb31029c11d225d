"""A diff for people to read."""

from nodesmith._diffs import wording
from nodesmith._diffs.result import DiffData
from nodesmith._render.terminal.layout import Row, Terminal, reason_rows


def print_diff(diff: DiffData, limit_note: str) -> None:
    terminal = Terminal()
    terminal.line(wording.headline(diff), "bold")
    if limit_note:
        terminal.line(limit_note, "bold")
    for table in [wording.totals(diff), *wording.details(diff)]:
        terminal.line()
        terminal.table([name.upper() for name in table.header], map(Row, table.rows), table.text_columns)
    if facts := [*wording.remarks(diff), *(("Prices", note) for note in wording.price_notes(diff))]:
        terminal.line()
        terminal.facts(map(Row, facts))
    for title, reasons in wording.reasons(diff):
        terminal.section(title, reason_rows(reasons, "pod"))
