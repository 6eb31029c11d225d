"""The parts that a view is made of. Every string is plain text, which a renderer must escape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

PRICE_SCOPE = "Only the nodes are counted, without disks or traffic. A month is 730 hours."

Tone = Literal["", "good", "bad", "ours", "other", "quiet"]


class Cell(NamedTuple):
    text: str
    value: float | None = None  # What it sorts by, if not by its text.
    bar: float | None = None  # From 0 to 1.
    tone: Tone = ""
    tag: str = ""
    detail: str = ""  # A second line.
    folded: str = ""  # Shown on request, and found by a search.


class Table(NamedTuple):
    """The first column names a row. The others hold figures."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    total: Sequence[Cell] = ()
    note: str = ""
    page_size: int = 10
    half: bool = False  # May stand beside another.
    sorts: bool = True
    minor: bool = False  # Left out of the terminal.


class Key(NamedTuple):
    """An entry of a chart's legend."""

    label: str
    colour: str
    line: str = "solid"  # A CSS border style, or `block`.


class Chart(NamedTuple):
    title: str
    description: str  # For those who cannot see it.
    drawings: Mapping[str, str]  # SVG as Markup, by the name of its width.
    legend: Sequence[Key] = ()
    numbers: Table | None = None
    follows_pointer: bool = False  # The first cells of `numbers` hold the ends of intervals from 0.
    half: bool = True


class Facts(NamedTuple):
    pairs: Sequence[tuple[str, str]]


class Listing(NamedTuple):
    """Commands or manifests, for whoever carries the result out. They are shown on request."""

    title: str
    language: str
    lines: Sequence[str]


class Entry(NamedTuple):
    title: str
    amount: str
    bar: float  # From 0 to 1.
    tag: str
    tone: Tone  # Of the tag.
    explanation: str  # For a reader who is no engineer.
    facts: Sequence[tuple[str, str]]
    listings: Sequence[Listing] = ()


class Ranking(NamedTuple):
    """Entries numbered from 1, each with more to say than fits a row."""

    entries: Sequence[Entry]
    note: str = ""


Block = Table | Chart | Facts | Listing | Ranking


class Section(NamedTuple):
    """One with no block is left out."""

    id: str
    title: str
    introduction: str
    blocks: Sequence[Block]
    minor: bool = False  # Left out of the terminal.


class Figure(NamedTuple):
    label: str
    text: str
    detail: str = ""
    tone: Tone = ""


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    tone: Tone


class Alert(NamedTuple):
    text: str
    section: str  # The id of the one that says more.


@dataclass(frozen=True, kw_only=True)
class View:
    kind: str
    inputs: Sequence[tuple[str, str]] = ()  # Each with a label.
    headline: str
    summary: str
    bars: Sequence[Bar]
    figures: Sequence[Figure]
    alerts: Sequence[Alert]
    prices: Sequence[str]
    sections: Sequence[Section]
