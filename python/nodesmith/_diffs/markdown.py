"""A diff as a comment for a pull request.

Text from the input goes into code spans, the one place where GitHub and GitLab see no markup, HTML, link,
mention or issue number.
"""

import re
from collections.abc import Iterator

from nodesmith._base.text import printable
from nodesmith._diffs import wording
from nodesmith._diffs.result import DiffData
from nodesmith._diffs.wording import Quoted, TextTable

# With the caps on rows, this keeps a comment within GitHub's 65,536 characters.
_MOST_CHARACTERS = 320
_MOST_NOTES = 5


def as_markdown(diff: DiffData, limit_note: str = "") -> str:
    return "\n\n".join(_blocks(diff, limit_note)) + "\n"


def _blocks(diff: DiffData, limit_note: str) -> Iterator[str]:
    yield f"### {_shown(wording.headline(diff))}"
    if limit_note:
        yield f"**{_shown(limit_note)}**"
    yield _table(wording.totals(diff))
    if remarks := [f"- **{label}:** {_shown(text)}." for label, text in wording.remarks(diff)]:
        yield "\n".join(remarks)
    for title, reasons in wording.reasons(diff):
        yield f"#### {title}"
        rows = [[reason.text, reason.examples, f"{reason.total:,}"] for reason in reasons]
        yield _table(TextTable(title, ["Reason", "Names", "Pods"], rows, 2))
    for table in wording.details(diff):
        yield f"#### {table.title}"
        yield _table(table)
    # Whoever reads the comment does not see standard error.
    warnings = [notice.message for notice in diff.after._problem.notices if notice.kind == "warning"]
    if warnings:
        yield "#### Warnings"
        yield _list(warnings)
    if notes := wording.price_notes(diff):
        yield "#### Prices"
        yield _list(notes)


def _list(texts: list[str]) -> str:
    lines = [f"- {_shown(Quoted(text))}" for text in texts[:_MOST_NOTES]]
    if len(texts) > _MOST_NOTES:
        lines.append(f"- and {len(texts) - _MOST_NOTES:,} more")
    return "\n".join(lines)


def _table(table: TextTable) -> str:
    rule = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in [table.header, rule, *table.rows])


def _cell(text: str) -> str:
    # Renderers disagree on whether a backslash can undo the escape of a bar, so such a bar is spelt out.
    return _shown(text).replace("\\|", "\\\\x7c").replace("|", "\\|")


def _shown(text: str) -> str:
    if not isinstance(text, Quoted):
        return text.replace("$", "\\$")  # Two of them would enclose a formula.
    plain = printable(text)
    if len(plain) > _MOST_CHARACTERS:
        plain = f"{plain[: _MOST_CHARACTERS - 3]}..."
    # A fence longer than any run of backticks inside could be too long for a renderer to match.
    plain = plain.replace("`", "\\x60") if "```" in plain else plain
    fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
    return f"{fence} {plain} {fence}" if "`" in plain or not plain else f"`{plain}`"
