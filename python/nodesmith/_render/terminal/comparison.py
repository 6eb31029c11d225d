"""A comparison of policies for people to read."""

from nodesmith._render.tables import comparison
from nodesmith._render.tables.simulation import MODEL_ERROR
from nodesmith._render.terminal.layout import Row, Terminal
from nodesmith._results.comparison import ComparisonData


def print_comparison(result: ComparisonData) -> None:
    terminal = Terminal()
    prices = result._problem._price_notes()
    terminal.facts(
        [
            Row(["Answer", comparison.headline(result)], "bold"),
            Row(["", comparison.summary(result)]),
            Row(["Model", MODEL_ERROR]),
            *(Row(["Prices", note]) for note in prices),
        ]
    )
    terminal.line()
    header = [column.upper() for column in comparison.COLUMNS]
    terminal.table(header, map(Row, comparison.rows_of(result)), text_columns=1)
    terminal.line()
    terminal.line(comparison.legend(result))
    terminal.omitted(result.omitted)
