"""An advice in each format. A renderer is imported only when it is asked for."""

import io
from collections.abc import Callable

from nodesmith._base.csv import write_rows
from nodesmith._base.frames import Rows
from nodesmith._render.tables import notebook
from nodesmith._render.tables.advice import advice_tables, csv_rows
from nodesmith._results.advice import AdviceData
from nodesmith._views.advice import advice_view
from nodesmith._views.parts import View
from nodesmith._views.wording import a_month


def print_table(advice: AdviceData) -> None:
    from nodesmith._render.terminal.view import print_view

    print_view(advice_view(advice))


def to_markdown(advice: AdviceData, title: str | None = None) -> str:
    from nodesmith._render.markdown import as_markdown

    return as_markdown(_with_manifests(advice), title)


def to_html(advice: AdviceData, title: str | None = None) -> str:
    from nodesmith._render.html.page import as_html

    return as_html(_with_manifests(advice), title)


def to_notebook(advice: AdviceData) -> str:
    """For `_repr_html_`."""
    view = advice_view(advice)
    levers = [[lever.title, lever.risk, a_month(lever.hourly_saving)] for lever in advice.levers]
    return notebook.output(
        notebook.heading(view.headline),
        *map(notebook.paragraph, [view.summary, *(alert.text for alert in view.alerts)]),
        notebook.table(["Change", "Risk", "Saving on its own"], levers, text_columns=2),
    )


def to_csv(advice: AdviceData) -> str:
    text = io.StringIO()
    write_rows(text, *csv_rows(advice))
    return text.getvalue()


def frames(advice: AdviceData) -> dict[str, Callable[[], Rows]]:
    """By name, as `frame_of` takes them."""
    return advice_tables(advice)


def proposed_yaml(advice: AdviceData) -> str:
    from nodesmith._render.yaml import as_yaml

    return "---\n".join(map(as_yaml, advice.proposal.manifests if advice.proposal else []))


def _with_manifests(advice: AdviceData) -> View:
    return advice_view(advice, proposed_yaml(advice))
