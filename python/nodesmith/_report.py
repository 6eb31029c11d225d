"""Saving results as HTML reports and CSV files. The renderers are imported only when one is asked for."""

import io
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, overload

from nodesmith._base.files import save

if TYPE_CHECKING:
    import pandas


class Reportable:
    """A result that has a report."""

    def to_html(self, title: str | None = None) -> str:
        """The report that `-o html` prints: one page that needs no other file and no network."""
        raise NotImplementedError

    def write_html(self, file: str | os.PathLike[str], title: str | None = None) -> None:
        """Saves the report. The title stands above its answer, and names the page.

        Raises:
            InputError: The file cannot be written.
        """
        save(file, self.to_html(title).encode())


@overload
def sweep_report(
    frame: "pandas.DataFrame",
    file: None = None,
    *,
    title: str | None = None,
    figures: str | Sequence[str] | None = None,
    baseline: Mapping[str, object] | None = None,
) -> str: ...
@overload
def sweep_report(
    frame: "pandas.DataFrame",
    file: str | os.PathLike[str],
    *,
    title: str | None = None,
    figures: str | Sequence[str] | None = None,
    baseline: Mapping[str, object] | None = None,
) -> None: ...
def sweep_report(
    frame: "pandas.DataFrame",
    file: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    figures: str | Sequence[str] | None = None,
    baseline: Mapping[str, object] | None = None,
) -> str | None:
    """Saves a page that compares the variants of a sweep. Without a file, it returns the page's HTML.

    Args:
        frame: What `sweep` gave, or some of its rows.
        title: The question that the sweep asks, shown above the answer.
        figures: The columns to show. The first ranks the variants. By default the cost comes first.
        baseline: The parameters of the variant that the others are compared with. By default the first.

    Raises:
        ValueError: The frame has no rows, no such figure or no such variant.
        InputError: The file cannot be written.
    """
    from nodesmith._render.html.page import as_html
    from nodesmith._render.html.sweep import sweep_page
    from nodesmith._render.html.variants import Sweep

    sweep = Sweep(frame, [figures] if isinstance(figures, str) else figures)
    html = as_html(sweep_page(sweep, title, baseline))
    if file is None:
        return html
    save(file, html.encode())
    return None


def write_csv(frame: "pandas.DataFrame", file: str | os.PathLike[str]) -> None:
    """Saves a frame as CSV that is safe to open in a spreadsheet.

    Text that starts with `=`, `+`, `-` or `@` gets a `'` before it. Negative numbers stay numbers. An index
    is written only if it has a name.

    Raises:
        InputError: The file cannot be written.
    """
    from nodesmith._base.csv import rows_of, write_rows

    text = io.StringIO()
    write_rows(text, *rows_of(frame))
    save(file, text.getvalue().encode(errors="backslashreplace"))
