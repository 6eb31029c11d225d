"""A view as one page of HTML. Every string is escaped on the way."""

import base64
import functools
import hashlib
from importlib import resources

import jinja2
from markupsafe import Markup

from nodesmith import _engine
from nodesmith._base.text import printable
from nodesmith._views.parts import PRICE_SCOPE, Alert, Cell, Facts, Section, Table, View

__all__ = ["Alert", "Cell", "Facts", "Section", "Table", "as_html"]

# Rows beyond these are counted but left out, so that a report can still be mailed.
MOST_ROWS = 10_000


def as_html(view: View, title: str | None = None) -> str:
    """In ASCII, so that no pipe, editor or mail program can spoil it."""
    script = _asset("page.js")
    text = _template().render(
        page=view,
        title=title,
        sections=[section for section in view.sections if section.blocks],
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        most_rows=MOST_ROWS,
        price_scope=PRICE_SCOPE,
        version=_engine.version,
    )
    return text.lstrip().encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="ascii")


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.from_string(_asset("page.html"))
