"""A diff as a comment for a pull request. Text from the input goes into code spans."""

from collections.abc import Iterator, Sequence

from nodesmith._diffs import wording
from nodesmith._diffs.gate import Verdict
from nodesmith._diffs.result import DiffData
from nodesmith._diffs.wording import Quoted, TextTable
from nodesmith._render import markdown

# With the cap on a code span, these keep a comment within GitHub's 65,536 characters.
_MOST_NOTES = 5
_MOST_OBJECTS = 10
_MOST_TARGETS = 60
_MOST_IN_A_COMMENT = 60_000


def as_markdown(verdict: Verdict, title: str | None) -> str:
    return _page([*_title(title), *_blocks(verdict), *_inputs([verdict])])


def targets_as_markdown(verdicts: Sequence[Verdict], title: str | None) -> str:
    verdicts = wording.most_urgent_first(verdicts)
    table = wording.targets_table(verdicts[:_MOST_TARGETS])
    if rest := verdicts[_MOST_TARGETS:]:
        table.rows.append([f"({len(rest):,} more)", *[""] * (len(table.header) - 1)])
    blocks = [*_title(title), f"### {wording.targets_headline(verdicts)}", _table(table), *_inputs(verdicts)]
    for verdict in verdicts:
        if verdict.changed:
            section = [f"## {_shown(Quoted(verdict.target))}", *_blocks(verdict)]
        elif verdict.diff and verdict.diff.omitted:
            section = [f"## {_shown(Quoted(verdict.target))}", *_unseen(verdict.diff)]
        else:
            continue
        if len(_page([*blocks, *section])) > _MOST_IN_A_COMMENT:
            blocks.append("The other targets' details do not fit here. `-o json` has them.")
            break
        blocks += section
    return _page(blocks)


def _page(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def _title(title: str | None) -> list[str]:
    return [f"## {_shown(Quoted(title))}"] if title else []


def _inputs(verdicts: Sequence[Verdict]) -> list[str]:
    lines = [f"- **{label}:** {_shown(Quoted(text))}" for label, text in wording.inputs(verdicts)]
    return ["#### Input", "\n".join(lines)] if lines else []


def _unseen(diff: DiffData) -> Iterator[str]:
    for title, entries in wording.unseen(diff):
        rows: list[list[str]] = [[Quoted(name), Quoted(reason)] for name, reason in entries[:_MOST_OBJECTS]]
        if rest := entries[_MOST_OBJECTS:]:
            rows.append([f"({len(rest):,} more)", ""])
        yield f"#### {title}"
        yield _table(TextTable(title, ["Object", "Why"], rows, 2))


def _blocks(verdict: Verdict) -> Iterator[str]:
    if not (diff := verdict.diff):
        yield "### Cannot tell: a side cannot be rendered or read"
        yield _list([verdict.error])
        return
    yield f"### {_shown(wording.headline(diff))}"
    if verdict.note:
        yield f"**{_shown(verdict.note)}**"
    yield from map(_table, wording.totals(diff))
    if remarks := [f"- **{label}:** {_shown(text)}." for label, text in wording.remarks(diff)]:
        yield "\n".join(remarks)
    yield from _unseen(diff)
    for title, reasons in wording.reasons(diff):
        yield f"#### {title}"
        rows = [[reason.text, reason.examples, f"{reason.total:,}"] for reason in reasons]
        yield _table(TextTable(title, ["Reason", "Names", "Pods"], rows, 2))
    for table in wording.details(diff):
        yield f"#### {table.title}"
        yield _table(table)
    # Whoever reads the comment does not see standard error.
    warnings = [
        notice.message
        for notice in diff.after._problem.notices
        if notice.kind == "warning" and not any(entry.reason in notice.message for entry in diff.omitted)
    ]
    if warnings:
        yield "#### Warnings"
        yield _list(warnings)
    if notes := diff._price_notes():
        yield "#### Prices"
        yield _list(notes)


def _list(texts: list[str]) -> str:
    lines = [f"- {_shown(Quoted(text))}" for text in texts[:_MOST_NOTES]]
    if len(texts) > _MOST_NOTES:
        lines.append(f"- and {len(texts) - _MOST_NOTES:,} more")
    return "\n".join(lines)


def _table(table: TextTable) -> str:
    rows = ([_shown(text) for text in row] for row in [table.header, *table.rows])
    return markdown.table(*rows, text_columns=table.text_columns)


def _shown(text: str) -> str:
    return markdown.code(text) if isinstance(text, Quoted) else markdown.without_formulas(text)
