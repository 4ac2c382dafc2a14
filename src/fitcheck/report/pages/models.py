"""The parts that every report on several models shares."""

from collections.abc import Collection, Sequence

from fitcheck.analysis.comparison import Comparison, Fitted
from fitcheck.analysis.models import Model
from fitcheck.notes import counted
from fitcheck.report.document import Chart, Colour, Column, Series, Style, Table, Tone
from fitcheck.report.text import BEST, FLAG, fixed, r2_decimals

_MOST_TICKS = 12
_FIGURES: list[tuple[str, str, Colour]] = [
    ("r2", "R²", "blue"),
    ("adj_r2", "adjusted R²", "orange"),
    ("cv_r2", "cross-validated R²", "purple"),
]


def subject(result: Fitted) -> str:
    parts = [result.target, result.source, counted(result.rows.used, "row")]
    parts += [f"weighted by {result.weights}"] * bool(result.weights)
    return " · ".join(parts + ["no intercept"] * (not result.intercept))


def best_model(result: Comparison) -> Model | None:
    return next((model for model in result.models if model.name == result.best), None)


def adjusted(model: Model) -> str:
    return f"adjusted R² {fixed(model.adj_r2, r2_decimals([model.adj_r2]))}"


def model_table(
    result: Comparison,
    models: Sequence[Model],
    features: Column,
    figures: Sequence[Column],
    title: str = "",
    flagged: Collection[str] = (),
) -> Table:
    """A row for each model: its R² and adjusted R², then the other figures."""
    decimals = r2_decimals(model.r2 for model in models)
    columns = [
        Column("Model", [model.name for model in models]),
        features,
        Column("R²", [fixed(model.r2, decimals) for model in models], numeric=True),
        Column("Adj. R²", [fixed(model.adj_r2, decimals) for model in models], numeric=True),
    ]
    if result.cv:
        columns.append(Column("CV R²", [fixed(m.cv_r2, decimals) for m in models], numeric=True))
    marks = [BEST if m.name == result.best else FLAG * (m.name in flagged) for m in models]
    tones: dict[str, Tone] = {BEST: "good", FLAG: "bad", "": "plain"}
    return Table(title, [*columns, *figures], marks, [tones[mark] for mark in marks])


def criterion(heading: str, models: Sequence[Model], spare: int) -> Column:
    cells = [fixed(getattr(model, heading.lower()), 1) for model in models]
    return Column(heading, cells, numeric=True, spare=spare)


def r2_chart(result: Comparison, title: str, falls: Collection[str] = ()) -> Chart:
    """R² and adjusted R² against the number of features."""
    sizes = [len(model.features) for model in result.models]

    def marks(names: Collection[str | None]) -> tuple[list[float], list[float]]:
        marked = [model for model in result.models if model.name in names]
        return [len(m.features) for m in marked], [m.adj_r2 or 0 for m in marked]

    series = [
        *figure_series(result, sizes, "line"),
        Series("adjusted R² falls", *marks(falls), "flag", "red"),
        Series("best", *marks([result.best]), "best", "green"),
    ]
    ticks = [(size, str(size)) for size in sizes[:: -(-len(sizes) // _MOST_TICKS)]]
    return Chart(title, "Number of features", "R²", [each for each in series if each.x], ticks)


def figure_series(result: Comparison, places: Sequence[float], style: Style) -> list[Series]:
    """A series for each kind of R² that any model has."""
    series = []
    for figure, label, colour in _FIGURES:
        values = (getattr(model, figure) for model in result.models)
        if points := {x: y for x, y in zip(places, values, strict=True) if y is not None}:
            series.append(Series(label, list(points), list(points.values()), style, colour))
    return series
