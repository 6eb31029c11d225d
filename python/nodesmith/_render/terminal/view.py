"""A view on standard output: its answer, and the first rows of what is not minor."""

from collections.abc import Iterable, Iterator, Sequence

from nodesmith._render.terminal.layout import Row, Terminal
from nodesmith._views.parts import Block, Cell, Facts, Ranking, Table, View

_MOST_ENTRIES_IN_FULL = 5
# So that the output can be read in any locale.
_ASCII = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{MIDDLE DOT}": "/"})


def print_view(view: View) -> None:
    terminal = Terminal()
    terminal.line(view.headline, "bold")
    terminal.line(view.summary)
    terminal.line()
    figures = [(figure.label, f"{figure.text} {figure.detail}") for figure in view.figures]
    prices = [("" if place else "Prices", note) for place, note in enumerate(view.prices)]
    terminal.facts(_facts([*figures, *prices]))
    if view.alerts:
        terminal.line()
    for alert in view.alerts:
        terminal.line(alert.text, "red")
    for section in view.sections:
        blocks = [] if section.minor else list(filter(_is_shown, section.blocks))
        for place, block in enumerate(blocks):
            terminal.line()
            if place == 0:
                terminal.line(section.title, "bold underline")
            _print_block(terminal, block)


def _is_shown(block: Block) -> bool:
    return not block.minor if isinstance(block, Table) else isinstance(block, Facts | Ranking)


def _print_block(terminal: Terminal, block: Block) -> None:
    if isinstance(block, Table):
        _print_table(terminal, block)
    elif isinstance(block, Facts):
        terminal.facts(_facts(block.pairs))
    elif isinstance(block, Ranking):
        _print_ranking(terminal, block)


def _facts(pairs: Iterable[tuple[str, str]]) -> Iterator[Row]:
    return (Row([label, text.translate(_ASCII)]) for label, text in pairs)


def _print_table(terminal: Terminal, table: Table) -> None:
    rows = [line for row in table.rows[: table.page_size] for line in _lines(row)]
    if rest := table.rows[table.page_size :]:
        rows.append(Row([f"({len(rest):,} more)"]))
    if table.total:
        rows += _lines(table.total, "bold")
    terminal.table([column.upper() for column in table.columns], rows, text_columns=1)


def _lines(cells: Sequence[Cell], style: str = "") -> Iterator[Row]:
    yield Row([cell.text.translate(_ASCII) for cell in cells], style)
    if cells[0].detail:
        yield Row([f"  {cells[0].detail.translate(_ASCII)}"], "dim")


def _print_ranking(terminal: Terminal, ranking: Ranking) -> None:
    if ranking.note:
        terminal.line(ranking.note)
    width = len(str(len(ranking.entries)))
    for rank, entry in enumerate(ranking.entries, 1):
        if rank <= _MOST_ENTRIES_IN_FULL + 1:
            terminal.line()
        terminal.facts([Row([f"{rank:>{width}}", f"{entry.title}: {entry.amount}, {entry.tag}"], "bold")])
        if rank <= _MOST_ENTRIES_IN_FULL:
            terminal.facts(_facts((" " * (width + 2) + label, text) for label, text in entry.facts))
    if len(ranking.entries) > _MOST_ENTRIES_IN_FULL:
        terminal.line()
        terminal.line("-o html describes them all.", "dim")
