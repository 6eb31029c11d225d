"""Small HTML tables with no style or script of their own, so that they take the notebook's."""

import html
from collections.abc import Sequence

from nodesmith._base.text import printable

MOST_ROWS = 10


def heading(text: str) -> str:
    return f"<p><strong>{_escaped(text)}</strong></p>"


def paragraph(text: str) -> str:
    return f"<p>{_escaped(text)}</p>"


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1, most: int = MOST_ROWS
) -> str:
    """The first columns hold text, and the rest numbers. Nothing if there is no row."""
    if not rows:
        return ""

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ("left" if column < text_columns else "right" for column in range(len(cells)))
        inner = (
            f'<{tag} style="text-align:{side}">{_escaped(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    body = [line("td", row) for row in rows[:most]]
    if len(rows) > most:
        rest = f"and {len(rows) - most:,} more"
        body.append(f'<tr><td colspan="{len(header)}" style="text-align:left">{rest}</td></tr>')
    return f"<table><thead>{line('th', header)}</thead><tbody>{''.join(body)}</tbody></table>"


def output(*parts: str) -> str:
    """The classes keep MathJax 2 and 3 from reading what stands between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _escaped(text: str) -> str:
    # JupyterLab's sanitizer may drop the classes, but no formula spans two elements.
    return html.escape(printable(text)).replace("$", "<span>$</span>")
