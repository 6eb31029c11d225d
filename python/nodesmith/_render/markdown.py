"""Markdown in which text from the input stays text.

A code span is the one place where GitHub and GitLab see no markup, HTML, link, mention or issue number.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from nodesmith._base.text import printable
from nodesmith._views.parts import PRICE_SCOPE, Block, Cell, Entry, Facts, Listing, Ranking, Table, View

_MOST_CHARACTERS = 320
_MOST_LINES = 300
# A number, a date or a word of letters. Nothing can make markup of those.
_ORDINARY = re.compile(
    r"[+\N{MINUS SIGN}]?\$?\d[\d,]*(?:\.\d+)?%?|\d{4}-\d\d-\d\d|\d\d:\d\d|[A-Za-z]+(?:['-][a-z]+)*'?"
    r"|[\N{MIDDLE DOT}\N{EN DASH}]"
)
_PUNCTUATED_WORD = re.compile(r"(\(?)(\S+?)(\)?[.,;:]?)(?!\S)")


def code(text: str) -> str:
    plain = printable(text)
    if len(plain) > _MOST_CHARACTERS:
        plain = f"{plain[: _MOST_CHARACTERS - 3]}..."
    # A fence longer than any run of backticks inside could be too long for a renderer to match.
    plain = plain.replace("`", "\\x60") if "```" in plain else plain
    fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
    return f"{fence} {plain} {fence}" if "`" in plain or not plain else f"`{plain}`"


def without_formulas(text: str) -> str:
    return text.replace("$", "\\$")  # Two of them would enclose one.


def prose(text: str) -> str:
    """For a sentence that names things from the input: all but its ordinary words go into code spans."""
    return _PUNCTUATED_WORD.sub(_word, printable(text).strip())


def table(header: Sequence[str], *rows: Sequence[str], text_columns: int) -> str:
    """Of cells that are Markdown already."""
    rule = ["---" if column < text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(map(_without_bars, row))} |" for row in [header, rule, *rows])


def as_markdown(view: View, title: str | None = None) -> str:
    """With the first page of each table, so that it fits in an issue or a comment."""
    blocks = [f"# {prose(title)}"] if title else []
    blocks += [f"## {prose(view.headline)}", prose(view.summary)]
    figures = ((figure.label, f"{figure.text} {figure.detail}") for figure in view.figures)
    blocks.append(_facts([*figures, *view.inputs]))
    blocks += [f"> **{prose(alert.text)}**" for alert in view.alerts]
    for section in view.sections:
        if section.blocks:
            blocks += [f"### {prose(section.title)}", prose(section.introduction)]
            blocks += itertools.chain.from_iterable(map(_block, section.blocks))
    if view.prices:
        blocks += ["### Prices", "\n".join(f"- {prose(note)}" for note in view.prices), PRICE_SCOPE]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        yield from (f"#### {prose(block.title)}", _table(block), prose(block.note))
    elif isinstance(block, Facts):
        yield _facts(block.pairs)
    elif isinstance(block, Listing):
        yield from _listing(block)
    elif isinstance(block, Ranking):
        yield prose(block.note)
        yield from itertools.chain.from_iterable(itertools.starmap(_entry, enumerate(block.entries, 1)))
    elif block.numbers:
        yield from _block(block.numbers)


def _table(block: Table) -> str:
    rows = [list(map(_cell, row)) for row in block.rows[: block.page_size]]
    if rest := block.rows[block.page_size :]:
        rows.append([f"({len(rest):,} more)", *[""] * (len(block.columns) - 1)])
    if block.total:
        rows.append([f"**{text}**" if text else "" for text in map(_cell, block.total)])
    return table(list(map(prose, block.columns)), *rows, text_columns=1)


def _cell(cell: Cell) -> str:
    remarks = (f"({prose(remark)})" for remark in (cell.tag, cell.detail) if remark)
    return " ".join([prose(cell.text), *remarks])


def _facts(pairs: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{prose(label)}:** {prose(text)}" for label, text in pairs)


def _entry(rank: int, entry: Entry) -> Iterator[str]:
    """Without its listings, which could make up most of the text."""
    yield f"#### {rank}. {prose(entry.title)}"
    yield f"**{prose(entry.amount)}, {prose(entry.tag)}.** {prose(entry.explanation)}"
    yield _facts(entry.facts)


def _listing(block: Listing) -> Iterator[str]:
    if len(block.lines) <= _MOST_LINES:
        text = "\n".join(map(printable, block.lines)).replace("```", "\\x60" * 3)
        yield from (f"#### {prose(block.title)}", f"```{block.language}\n{text}\n```")


def _word(parts: re.Match[str]) -> str:
    opening, word, closing = parts.groups()
    return opening + (without_formulas(word) if _ORDINARY.fullmatch(word) else code(word)) + closing


def _without_bars(cell: str) -> str:
    # Renderers disagree on whether a backslash can undo the escape of a bar, so such a bar is spelt out.
    return cell.replace("\\|", "\\\\x7c").replace("|", "\\|")
