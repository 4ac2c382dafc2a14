"""A chart in the terminal, drawn by plotext."""

import math

import plotext
from rich.text import Text

from fitcheck.report.document import Chart, Series
from fitcheck.report.text import BEST, FLAG, inert, shortened, significant

_HEIGHT = 16
_NARROWEST, _WIDEST = 24, 100
_MOST_DOTS = 600
# The nearest of the 256 terminal colours to Okabe and Ito's colour-blind-safe set.
_COLOURS = {
    "blue": 32,
    "orange": 214,
    "green": 36,
    "red": 166,
    "purple": 175,
    "sky": 75,
    "grey": 244,
}
_DOTS = {"blue": "•", "orange": "o", "green": "+", "red": "x", "purple": "#", "sky": "="}


def draw(chart: Chart, width: int) -> list[Text]:
    """The plot, its axis labels and a legend. Series differ in their marks, not only in colour."""
    width = max(min(width, _WIDEST), _NARROWEST)
    return [
        Text(shortened(inert(chart.y_label), width), "dim"),
        *Text.from_ansi(_plot(chart, width).rstrip("\n")).split(),
        Text(shortened(inert(chart.x_label), width).center(width), "dim"),
        *_legend(chart, width),
    ]


def _plot(chart: Chart, width: int) -> str:
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(width, _HEIGHT)
    figure.theme("colorless")
    for series in chart.series:
        if series.style in ("line", "guide"):
            trace = plotext.marker("·", _COLOURS[series.colour])
            figure.draw(figure.signal(series.x, series.y, marker=trace).lines())
    for series in chart.series:
        if series.style != "guide":
            marker = plotext.marker(_symbol(series), _COLOURS[series.colour])
            figure.draw(figure.signal(*_one_per_cell(series), marker=marker))
    for axis, given, most in (("x", chart.x_ticks, width // 12), ("y", (), 7)):
        values = [value for series in chart.series for value in getattr(series, axis)]
        low, high = min(values), max(values)
        ticks = given or _round_ticks(low, high, most)
        margin = (abs(low) or 1) / 10 if math.isclose(low, high, rel_tol=1e-12) else 0
        figure.ruler(axis).lim(low - margin, high + margin)
        figure.ruler(axis).ticks([place for place, _ in ticks], [label for _, label in ticks])
    return str(figure.build().string())


def _round_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Multiples of 1, 2 or 5: plotext's own ticks read like 8.2e2 and -6.1e1."""
    if math.isclose(low, high, rel_tol=1e-12):
        return [(low, significant(low))]
    power = math.floor(math.log10((high - low) / most))
    step = next(m * 10.0**power for m in (1, 2, 5, 10) if (high - low) / (m * 10.0**power) <= most)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    spelling = f",.{decimals}f" if decimals < 8 and step < 1e9 else ".10g"
    places = (count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(place, format(place, spelling)) for place in places]


def _legend(chart: Chart, width: int) -> list[Text]:
    lines: list[Text] = []
    for series in (series for series in chart.series if series.label):
        mark = (f"  {_symbol(series)} ", f"color({_COLOURS[series.colour]})")
        entry = Text.assemble(mark, shortened(inert(series.label), width - 4))
        if lines and lines[-1].cell_len + entry.cell_len <= width:
            lines[-1].append(entry)
        else:
            lines.append(entry)
    return lines


def _symbol(series: Series) -> str:
    return {"best": BEST, "flag": FLAG}.get(series.style) or _DOTS.get(series.colour, "·")


def _one_per_cell(series: Series) -> tuple[list[float], list[float]]:
    """Few enough points to draw quickly, with no outlier lost."""
    points = list(zip(series.x, series.y, strict=True))
    if len(points) > _MOST_DOTS:
        x_step = (max(series.x) - min(series.x)) / _WIDEST or 1
        y_step = (max(series.y) - min(series.y)) / _HEIGHT / 2 or 1
        points = list({(x // x_step, y // y_step): (x, y) for x, y in points}.values())
    return [x for x, _ in points], [y for _, y in points]
