"""Tables and numbers on standard output. Every string is shown as it is, never as markup."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nodesmith._text import printable

# What a table's GPU column counts.
ACCELERATORS = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron")
_HOURS_A_MONTH = 730
_WIDTH = 80


class Row(NamedTuple):
    cells: Sequence[str]
    style: str = ""


class Page:
    """Standard output, 80 columns wide unless it is a terminal of another width."""

    def __init__(self) -> None:
        self._console = Console(width=None if sys.stdout.isatty() else _WIDTH)

    def line(self, text: str = "", style: str = "") -> None:
        self._print(self._text(text, style))

    def facts(self, rows: Iterable[Row]) -> None:
        """Pairs of a label and a sentence, which wraps beside it."""
        grid = Table.grid(padding=(0, 2))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for (label, sentence), style in rows:
            grid.add_row(self._text(label, f"bold {style}"), self._text(sentence, style))
        self._print(grid)

    def table(self, header: Sequence[str], rows: Iterable[Row], text_columns: int) -> None:
        """The first columns hold text, which folds if it must. The rest hold numbers, which stay whole."""
        lines = [[self._text(cell, row.style) for cell in row.cells] for row in [Row(header, "bold"), *rows]]
        widths = [
            max(cell_len(line[column].plain) for line in lines if column < len(line))
            for column in range(len(header))
        ]
        is_roomy = sum(widths) + 2 * (len(header) - 1) <= self._console.width
        grid = Table.grid(padding=(0, 2 if is_roomy else 1))
        for column in range(len(header)):
            is_text = column < text_columns
            grid.add_column(justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold")
        for line in lines:
            grid.add_row(*line)
        self._print(grid)

    def _text(self, text: str, style: str) -> Text:
        # Escaped here and not by the stream, so that columns are measured as they will be shown.
        encoding = self._console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def _print(self, renderable: RenderableType) -> None:
        # Written by us, since rich would turn a broken pipe into exit status 1.
        with self._console.capture() as capture:
            self._console.print(renderable)
        sys.stdout.writelines(f"{line.rstrip()}\n" for line in capture.get().splitlines())


def hourly(amount: float) -> str:
    """A price with three decimals, or four where three would say too little."""
    return f"{amount:,.4f}" if 0 < abs(amount) < 0.01 else f"{amount:,.3f}"


def hourly_and_monthly(amount: float) -> str:
    return f"${hourly(amount)} an hour, ${amount * _HOURS_A_MONTH:,.2f} a month"
