"""The parts that every report on several models shares."""

from collections.abc import Collection, Sequence

from fitcheck.analysis.comparison import Comparison, Fitted
from fitcheck.analysis.models import Model
from fitcheck.notes import counted
from fitcheck.report.document import Chart, Column, Series, Style, Table, Tone
from fitcheck.report.text import BEST, FLAG, fixed, r2_decimals

_MOST_TICKS = 12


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


def r2_chart(
    result: Comparison, title: str, x_label: str, flagged: Collection[str], flag_label: str
) -> Chart:
    """R² and adjusted R² against the number of features."""
    sizes = [len(model.features) for model in result.models]
    step = -(-len(sizes) // _MOST_TICKS)
    ticks = [(float(size), str(size)) for size in sizes[::step]]
    series = r2_series(result, sizes, "line", flagged, flag_label)
    return Chart(title, x_label, "R²", series, ticks)


def r2_series(
    result: Comparison, x: Sequence[float], style: Style, flagged: Collection[str], flag_label: str
) -> list[Series]:
    def points(
        figure: str, names: Collection[str] | None = None
    ) -> tuple[list[float], list[float]]:
        pairs = [
            (at, value)
            for at, model in zip(x, result.models, strict=True)
            if (value := getattr(model, figure)) is not None
            and (names is None or model.name in names)
        ]
        return [at for at, _ in pairs], [value for _, value in pairs]

    series = [
        Series("R²", *points("r2"), style, "blue"),
        Series("adjusted R²", *points("adj_r2"), style, "orange"),
        Series("cross-validated R²", *points("cv_r2"), style, "purple"),
        Series(flag_label, *points("adj_r2", flagged), "flag", "red"),
        Series("best", *points("adj_r2", [result.best or ""]), "best", "green"),
    ]
    return [each for each in series if each.x]
