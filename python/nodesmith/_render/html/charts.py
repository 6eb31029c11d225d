"""Charts, drawn by Matplotlib as SVG whose text stays text."""

import io
import math
import statistics
import textwrap
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter, MaxNLocator

from nodesmith._base.text import printable
from nodesmith._views.parts import Key
from nodesmith._views.wording import Format, dollars

OURS = "#1a5fd0"
OTHER = "#b45a09"
GREY = "#8794a1"

# In CSS pixels. page.css shows the one that fits.
_SIZES = {"narrow": (350, 215), "medium": (500, 235), "wide": (1040, 290)}
_INK = "#14212e"
_TEXT = "#55626f"
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": _TEXT,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 11.5,
    "grid.color": "#e6ebf0",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": _TEXT,
    "ytick.labelcolor": _TEXT,
    "ytick.left": False,
}
_SVG = "{http://www.w3.org/2000/svg}"
_LINK = "{http://www.w3.org/1999/xlink}href"
_DRAWING = threading.Lock()  # Matplotlib's settings are global.


class Axis(NamedTuple):
    label: str
    write: Format
    whole_numbers: bool = False


class Series(NamedTuple):
    key: Key
    values: Sequence[float]


class Spread(NamedTuple):
    """Any number of values at each position on the x axis."""

    key: Key
    values: Sequence[Sequence[float]]

    def means(self) -> list[float | None]:
        return [statistics.fmean(values) if values else None for values in self.values]


class Points(NamedTuple):
    label: str
    xs: Sequence[float]
    ys: Sequence[float]


def draw(name: str, plot: Callable[[Axes], None], x: Axis, y: Axis, wide: bool = False) -> dict[str, Markup]:
    """`name` differs from that of the page's other charts. The y axis includes 0."""
    drawings = {}
    for width, size in _SIZES.items():
        if width == "wide" and not wide:
            continue
        style = _STYLE | {"svg.hashsalt": f"{name} {width}"}
        with _DRAWING, matplotlib.style.context(["default", style]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts will have it.
            drawings[width] = _inline(_svg(plot, x, y, size))
    return drawings


def _svg(plot: Callable[[Axes], None], x: Axis, y: Axis, size: tuple[int, int]) -> bytes:
    figure = Figure(figsize=(size[0] / 72, size[1] / 72), layout="constrained")
    axes = figure.add_subplot()
    axes.patch.set_gid("plot")
    for axis, meaning, ticks in ((axes.xaxis, x, min(size[0] // 65, 12)), (axes.yaxis, y, 6)):
        axis.set_label_text(printable(meaning.label))
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=meaning.whole_numbers))
        axis.set_major_formatter(FuncFormatter(lambda value, _, write=meaning.write: write(value)))
    plot(axes)
    least, most = min(0, axes.dataLim.ymin), max(0, axes.dataLim.ymax)
    marks = axes.yaxis.get_major_locator().tick_values(least, most if most > least else 1)
    axes.yaxis.set_major_locator(FixedLocator(list(marks)))
    axes.set_ylim(marks[0], marks[-1] * 1.02)
    text = io.BytesIO()
    figure.savefig(text, format="svg")
    return text.getvalue()


def _inline(document: bytes) -> Markup:
    """Takes out what would clash among the drawings of one page: numbered ids, and a global style."""
    root = ElementTree.fromstring(document)
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    for element in root.iter():
        element[:] = [child for child in element if child.tag not in (f"{_SVG}metadata", f"{_SVG}style")]
        element.tag = element.tag.removeprefix(_SVG)
        element.tail = None
        if element.tag != "text":
            element.text = None
        if element.tag == "g" and element.attrib.pop("id", "") == "plot":
            element.set("class", "plot")
        if _LINK in element.attrib:
            element.set("href", element.attrib.pop(_LINK))
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def grouped_bars(edges: Sequence[float], series: Sequence[Series]) -> Callable[[Axes], None]:
    """Counts in bins of one width."""

    def plot(axes: Axes) -> None:
        step = edges[1] - edges[0]
        width = 0.86 * step / len(series)
        for place, (key, values) in enumerate(series):
            lefts = [edge + 0.07 * step + place * width for edge in edges[:-1]]
            axes.bar(lefts, values, width, align="edge", color=key.colour)
        axes.set_xlim(edges[0], edges[-1])

    return plot


def steps(edges: Sequence[float], series: Sequence[Series]) -> Callable[[Axes], None]:
    """A value for each interval. The first series lies on top."""

    def plot(axes: Axes) -> None:
        axes.stairs(series[0].values, edges, fill=True, color=series[0].key.colour, alpha=0.08, linewidth=0)
        for key, values in reversed(series):
            axes.stairs(values, edges, baseline=None, color=key.colour, linestyle=key.line, linewidth=1.5)
        axes.set_xlim(edges[0], edges[-1])

    return plot


def lines_with_whiskers(places: Sequence[float], spreads: Sequence[Spread]) -> Callable[[Axes], None]:
    def plot(axes: Axes) -> None:
        for spread, marker in zip(spreads, "os^Dv", strict=False):
            key = spread.key
            means = _with_gaps(spread.means())
            axes.plot(places, means, color=key.colour, linestyle=key.line, marker=marker, markersize=4)
            _whiskers(axes, places, spread, key.colour)

    return plot


def curves_through_points(curves: Mapping[Key, Sequence[Points]]) -> Callable[[Axes], None]:
    """Each curve joins the means of its groups of points."""

    def plot(axes: Axes) -> None:
        for (key, groups), marker in zip(curves.items(), "os", strict=False):
            means = [(statistics.fmean(group.xs), statistics.fmean(group.ys)) for group in groups]
            axes.plot(*zip(*means, strict=True), color=key.colour, marker=marker, markersize=5)
            for at, (group, mean) in enumerate(zip(groups, means, strict=True)):
                axes.plot(group.xs, group.ys, marker, color=key.colour, markersize=3, alpha=0.4)
                # On alternate sides, since neighbours may be close.
                offset = (0, -16 if at % 2 == 0 else 7)
                axes.annotate(group.label, mean, offset, textcoords="offset points", ha="center", color=_TEXT)
        axes.set_xlim(left=0)

    return plot


def bars_with_whiskers(labels: Sequence[str], spreads: Sequence[Spread]) -> Callable[[Axes], None]:
    def plot(axes: Axes) -> None:
        width = min(0.76 / len(spreads), 0.4)
        for place, spread in enumerate(spreads):
            middles = [at + (place - (len(spreads) - 1) / 2) * width for at in range(len(labels))]
            axes.bar(middles, _with_gaps(spread.means()), 0.94 * width, color=spread.key.colour)
            _whiskers(axes, middles, spread, _INK)
        letters = max(int((axes.figure.bbox.width * 72 / axes.figure.dpi - 70) / len(labels) / 7), 3)
        wrapped = [textwrap.wrap(printable(text), letters) for text in labels]
        ticks = ["\n".join(lines[:3]) + "\N{HORIZONTAL ELLIPSIS}" * (len(lines) > 3) for lines in wrapped]
        axes.xaxis.set_major_locator(FixedLocator(range(len(labels))))
        axes.xaxis.set_major_formatter(FixedFormatter(ticks))
        axes.set_xlim(-0.5, len(labels) - 0.5)

    return plot


def _with_gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _whiskers(axes: Axes, places: Sequence[float], spread: Spread, colour: str) -> None:
    for place, values in zip(places, spread.values, strict=True):
        if values and min(values) < max(values):
            axes.plot([place] * 2, [min(values), max(values)], color=colour, linewidth=1, marker="_")


def plain_tick(value: float) -> str:
    return f"{round(value, 12) + 0.0:,.10g}"


def share_tick(value: float) -> str:
    return f"{plain_tick(100 * value)}%"


def dollar_tick(value: float) -> str:
    decimals = len(plain_tick(value).partition(".")[2])
    return dollars(value, max(decimals, 2) if decimals else 0)
