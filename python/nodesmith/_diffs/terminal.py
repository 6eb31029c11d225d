"""A diff for people to read."""

from nodesmith._diffs import wording
from nodesmith._diffs.result import DiffData
from nodesmith._render.terminal.layout import Page, Row, reason_rows


def print_diff(diff: DiffData, verdict: str) -> None:
    page = Page()
    page.line(wording.headline(diff), "bold")
    if verdict:
        page.line(verdict, "bold")
    for table in [wording.totals(diff), *wording.details(diff)]:
        page.line()
        page.table([name.upper() for name in table.header], map(Row, table.rows), table.text_columns)
    if facts := [*wording.remarks(diff), *(("Prices", note) for note in wording.price_notes(diff))]:
        page.line()
        page.facts(map(Row, facts))
    for title, reasons in wording.reasons(diff):
        page.section(title, reason_rows(reasons, "pod"))
