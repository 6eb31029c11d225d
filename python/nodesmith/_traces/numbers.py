"""Numbers with a decimal point or a decimal comma, and with or without thousands."""

import re
from collections.abc import Iterable

from nodesmith._traces.table import CsvCell

_GAPS = "[ '\u00a0\u202f\u2019_]"
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:{_GAPS}|\{other})\d{{3}})+)(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_WITH_UNIT = re.compile(r"(.*?\d)\s*([a-zA-Z%]*)")


class Numbers:
    """Reads the cells of one column. `1,234` and `1.234` mean what the column's other cells show."""

    def __init__(self, cells: Iterable[CsvCell], separator: str) -> None:
        shown: set[str] = set()
        for text in {cell.text for cell in cells if not cell.text.isdigit()}:
            if len(readings := _readings(split_unit(text)[0])) == 1:
                shown.update(readings)
        self._mark = shown.pop() if len(shown) == 1 else None
        self._has_commas_between_cells = separator == ","

    def plain(self, cell: CsvCell) -> str | None:
        """The number as Python spells it, or None if the cell holds none."""
        if cell.text.isascii() and cell.text.isdigit():
            return cell.text
        readings = _readings(cell.text)
        if len(set(readings.values())) <= 1:
            return next(iter(readings.values()), None)
        if self._mark:
            return readings[self._mark]
        if self._has_commas_between_cells and "." in cell.text:
            return readings["."]
        whole, fraction = sorted(readings.values(), key=len)
        raise cell.error(f"{cell.text!r} may be {whole} or {float(fraction):g}; write {whole} or {fraction}0")


def split_unit(text: str) -> tuple[str, str]:
    """`1,5 Gi` gives `1,5` and `Gi`."""
    parts = _WITH_UNIT.fullmatch(text)
    return (parts[1], parts[2]) if parts else (text, "")


def _readings(text: str) -> dict[str, str]:
    """By decimal mark."""
    return {
        mark: re.sub(rf"[^-+\deE\{mark}]", "", text).replace(mark, ".")
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }
