"""The report of `predict`: a summary and the first rows."""

import math

from fitcheck.analysis.predict import Predictions
from fitcheck.notes import counted
from fitcheck.report.document import Chart, Field, Grid, Report, Series
from fitcheck.report.pages.models import subject
from fitcheck.report.text import fixed, r2_decimals, shortened, significant

_FIRST_ROWS = 10
_MOST_CELLS = 3


def report(result: Predictions) -> Report:
    return Report(
        subject(result), _answer(result), [_first(result)], result.notes, lambda: [_chart(result)]
    )


def _answer(result: Predictions) -> str:
    table = result.table
    rows = counted(len(table), "row")
    if table.predicted < len(table):
        rows = f"{table.predicted:,} of {rows}"
    place = f" of {table.source}" if result.are_new else ""
    quality = fixed(result.adj_r2, r2_decimals([result.adj_r2]))
    scale = "" if result.predicts == result.target else f" on {result.target}"
    return f"Predicted {result.predicts} for {rows}{place}. Adjusted R²{scale} is {quality}."


def _first(result: Predictions) -> Grid:
    table = result.table
    cells, figures = table.cells(slice(_FIRST_ROWS)), table.figures.head(_FIRST_ROWS)

    def numbers(heading: str, name: str, spare: int = 0) -> Field:
        values = figures[name].tolist()
        return Field(
            heading, ["" if math.isnan(v) else significant(v) for v in values], True, spare
        )

    fields = [Field("Line", [str(line) for line in figures.index], numeric=True)]
    for spare, position in enumerate(table.shown[:_MOST_CELLS], 2):
        texts = [shortened(cell, 20) for cell in cells[position].to_pylist()]
        fields.append(Field(table.header[position], texts, spare=spare))
    fields += [numbers("Predicted", "predicted"), numbers("95% from", "low"), numbers("to", "high")]
    fields += [
        numbers("Residual", "residual", 1),
        Field("", figures["remark"].tolist(), prose=True),
    ]
    has_more = len(table) > len(figures)
    return Grid("The first rows (-o FILE.csv saves all)" if has_more else "", fields)


def _chart(result: Predictions) -> Chart:
    """From the lowest prediction to the highest."""
    rows = sorted(
        result.table.picks()[["predicted", "low", "high", "residual"]].to_numpy().tolist()
    )
    places = [float(place) for place in range(1, len(rows) + 1)]
    predicted, lows, highs, residuals = ([row[part] for row in rows] for part in range(4))
    known = {
        x: p + e for x, p, e in zip(places, predicted, residuals, strict=True) if not math.isnan(e)
    }
    series = [
        Series("95% interval", places, lows, "band", "sky", ends=highs),
        Series("actual", list(known), list(known.values()), "dots", "orange"),
        Series("predicted", places, predicted, "line", "blue"),
    ]
    label = "Rows" if len(rows) == result.table.predicted else "A sample of rows"
    shown = [each for each in series if each.x]
    return Chart(f"Predicted {result.predicts}", f"{label}, by prediction", result.predicts, shown)
