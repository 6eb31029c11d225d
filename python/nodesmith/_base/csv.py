"""The one writer of CSV. Text from the input never becomes a formula in a spreadsheet."""

import csv
import itertools
import numbers
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

# Spreadsheets skip leading space, and some take the full-width signs for the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A spreadsheet may start a new cell at these too, unless they are in quotes.
_OTHER_SEPARATOR = re.compile(r"[;\t\r]")


def write_rows(out: TextIO, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Numbers are written as numbers, None and NaN as empty cells, and all else as text."""
    plain = csv.writer(out, lineterminator="\n")
    quoted = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in itertools.chain([header], rows):
        cells = [_cell(value) for value in row]
        could_split = any(isinstance(cell, str) and _OTHER_SEPARATOR.search(cell) for cell in cells)
        (quoted if could_split else plain).writerow(cells)


def rows_of(frame: Any) -> tuple[list[object], Iterator[tuple[object, ...]]]:
    """A pandas frame's header and rows, with None for what is missing, and its index if that has a name."""
    if not hasattr(frame, "itertuples"):
        raise TypeError(f"expected a pandas DataFrame, not {type(frame).__name__}")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    values = frame.astype(object).where(frame.notna(), None)
    return list(frame.columns), values.itertuples(index=False, name=None)


def _cell(value: object) -> object:
    if isinstance(value, numbers.Number):
        return value if value == value else ""
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) else text
