"""Rows to a pandas frame. pandas is an extra."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nodesmith._errors import require_one_of

if TYPE_CHECKING:
    import pandas


class Rows(NamedTuple):
    columns: Mapping[str, object]  # With their types, which a frame with no rows has too.
    values: Iterable[Sequence[object]]


def rows_of(record: Any, records: Iterable[object]) -> Rows:
    """From a dataclass and its instances."""
    columns = {field.name: field.type for field in dataclasses.fields(record)}
    return Rows(columns, ([getattr(entry, name) for name in columns] for entry in records))


def frame_of(table: str, tables: Mapping[str, Callable[[], Rows]]) -> "pandas.DataFrame":
    require_one_of("table", table, tables)
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame() gives a pandas frame: pip install pandas", name="pandas") from error

    columns, values = tables[table]()
    numbers = {name: kind for name, kind in columns.items() if kind in (int, float)}
    return pandas.DataFrame(list(values), columns=list(columns)).astype(numbers)
