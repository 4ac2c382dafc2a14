"""Charts as PNG, SVG or PDF, drawn by matplotlib."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fitcheck.report.document import Chart, Series
from fitcheck.report.text import inert, shortened

# Okabe and Ito's colour-blind-safe set, each with a marker of its own.
_LOOKS = {
    "blue": ("#0072B2", "o"),
    "orange": ("#E69F00", "s"),
    "green": ("#009E73", "^"),
    "red": ("#D55E00", "v"),
    "purple": ("#CC79A7", "D"),
    "sky": ("#56B4E9", "P"),
    "grey": ("#888888", ""),
}
_SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "timezone": "UTC",
    "date.converter": "concise",
    "svg.hashsalt": "fitcheck",
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.alpha": 0.25,
}
_NO_DATE: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_LEGEND: dict[str, Any] = {
    "loc": "outside lower center",
    "ncols": 3,
    "frameon": False,
    "fontsize": 9,
}
_TEXT: dict[str, Any] = {"textcoords": "offset points", "fontsize": 7.5}
_UPRIGHT: dict[str, Any] = {"rotation": 55, "rotation_mode": "anchor"}
_SLANTED: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor", "fontsize": 7}
_PER_ROW = 3
_MOST_TICKS = 30
_FEW_DOTS, _MOST_NAMED = 60, 4


def picture(charts: Sequence[Chart], kind: str, width: float = 7) -> bytes:
    """One picture of these charts, in a grid."""
    columns = min(len(charts), _PER_ROW)
    rows = -(-len(charts) // columns)
    size = (width, 0.7 * width) if len(charts) == 1 else (4.6 * columns, 3.7 * rows)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        for place, chart in enumerate(charts, 1):
            _draw(figure.add_subplot(rows, columns, place), chart, len(charts) == 1)
        file = io.BytesIO()
        figure.savefig(file, format=kind, metadata=_NO_DATE[kind])
    return file.getvalue()


def _draw(axes: Axes, chart: Chart, is_alone: bool) -> None:
    handles = [_plot(axes, series) for series in chart.series]
    for series in (series for series in chart.series if series.texts):
        _annotate(axes, series)
    axes.set_title(_label(chart.title, 46))
    axes.set_xlabel(_label(chart.x_label, 46))
    axes.set_ylabel(_label(chart.y_label, 36))
    _set_ticks(axes, chart)
    named = [
        (h, _label(s.label, 30)) for h, s in zip(handles, chart.series, strict=True) if s.label
    ]
    if named and is_alone:
        axes.figure.legend(*zip(*named, strict=True), **_LEGEND)
    elif named:
        axes.legend(*zip(*named, strict=True), fontsize=7, ncols=1 + len(named) // 6)


def _annotate(axes: Axes, series: Series) -> None:
    """Among dots, a text that would touch an earlier one is left off."""
    axes.margins(x=0.1, y=0.15)
    width, height = (np.ptp(ends) for ends in (axes.get_xlim(), axes.get_ylim()))
    place: dict[str, Any] = _UPRIGHT if series.style == "line" else {"ha": "center"}
    taken: list[tuple[float, float]] = []
    for y, x, text in sorted(
        zip(series.y, series.x, series.texts, strict=False), key=lambda point: -abs(point[0])
    ):
        is_near = any(abs(x - a) < 0.3 * width and abs(y - b) < 0.07 * height for a, b in taken)
        if series.style != "dots" or not (is_near or len(taken) == _MOST_NAMED):
            axes.annotate(_label(text, 24), (x, y), (0, 6), **_TEXT, **place)
            taken.append((x, y))


def _set_ticks(axes: Axes, chart: Chart) -> None:
    if chart.y_ticks:
        places, labels = _thinned(chart.y_ticks, 48 if len(chart.y_ticks) < 12 else 24)
        labels = [textwrap.fill(label, 26) for label in labels]
        axes.set_yticks(places, labels, fontsize=9 if len(places) < 15 else 7)
        axes.set_ylim(chart.y_ticks[-1][0] - 0.6, chart.y_ticks[0][0] + 0.6)
    if chart.is_dated:
        axes.xaxis_date()
        return
    if not chart.x_ticks:
        axes.locator_params(axis="x", nbins=5)
        return
    places, labels = _thinned(chart.x_ticks, 18)
    is_crowded = len(labels) * max(map(len, labels)) > 40
    axes.set_xticks(places, labels, **(_SLANTED if is_crowded else {}))
    axes.margins(x=0.5 / max(len(places), 3))


def _thinned(ticks: Sequence[tuple[float, str]], longest: int) -> tuple[list[float], list[str]]:
    ticks = ticks[:: -(-len(ticks) // _MOST_TICKS)]
    return [place for place, _ in ticks], [_label(label, longest) for _, label in ticks]


def _plot(axes: Axes, series: Series) -> Any:
    colour, marker = _LOOKS[series.colour]
    if series.style == "spans":
        return axes.hlines(series.y, series.x, series.ends, colour, linewidth=2, alpha=0.6)
    if series.style == "band":
        return axes.fill_between(series.x, series.y, series.ends, color=colour, alpha=0.3, lw=0)
    few = len(series.x) <= _FEW_DOTS
    styles: dict[str, dict[str, Any]] = {
        "line": {"marker": marker if few else "", "markersize": 4},
        "guide": {"linestyle": "--", "linewidth": 1},
        "dots": {
            "linestyle": "",
            "marker": marker,
            "markersize": 7 if few else 4,
            "markeredgewidth": 0,
            "alpha": 0.9 if few else 0.5,
        },
        "curve": {"linewidth": 1.8},
        "cloud": {"linestyle": "", "marker": "o", "markersize": 3.5, "mew": 0, "alpha": 0.35},
        "best": {"linestyle": "", "marker": "*", "markersize": 15},
        "flag": {"linestyle": "", "marker": marker, "markersize": 8 if few else 4},
    }
    return axes.plot(series.x, series.y, color=colour, **styles[series.style])[0]


def _label(text: str, most: int) -> str:
    return shortened(inert(text), most)
