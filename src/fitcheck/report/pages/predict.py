"""The report of `predict`: a summary and the first rows."""

import math

from fitcheck.analysis.predict import Predictions
from fitcheck.notes import counted
from fitcheck.report.document import Chart, Field, Grid, Report, Series
from fitcheck.report.pages.coefficients import interval_chart
from fitcheck.report.pages.models import scatter, subject
from fitcheck.report.text import fixed, r2_decimals, shortened, significant

_FIRST_ROWS = 10
_MOST_CELLS, _MOST_NAMED = 3, 60


def report(result: Predictions) -> Report:
    return Report(
        subject(result), _answer(result), [_first(result)], result.notes, lambda: [_chart(result)]
    )


def _answer(result: Predictions) -> str:
    table = result.predictions
    rows = counted(len(table), "row")
    if table.predicted < len(table):
        rows = f"{table.predicted:,} of {rows}"
    place = f" of {table.source}" if result.are_new else ""
    quality = fixed(result.adj_r2, r2_decimals([result.adj_r2]))
    scale = "" if result.predicts == result.target else f" on {result.target}"
    blanks = ""
    if count := len(table) - table.predicted:
        fillable = table.looks.fillable
        way_out = f": --gaps fill predicts {fillable:,} of those" if fillable else ""
        blanks = f" {counted(count, 'row')} {'is' if count == 1 else 'are'} blank{way_out}."
    return (
        f"Predicted {result.predicts} for {rows}{place}.{blanks} Adjusted R²{scale} is {quality}."
    )


def _first(result: Predictions) -> Grid:
    table = result.predictions
    cells, figures = table.cells(slice(_FIRST_ROWS)), table.figures.head(_FIRST_ROWS)

    def numbers(heading: str, name: str, spare: int = 0) -> Field:
        values = figures[name].tolist()
        return Field(
            heading, ["" if math.isnan(v) else significant(v) for v in values], True, spare
        )

    fields = [Field("Line", [str(line) for line in figures.index], numeric=True)]
    for spare, position in enumerate(table.looks.shown[:_MOST_CELLS], 2):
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
    """Along the time or the only feature. Else against the actual values, or by line."""
    rows, looks, name = result.predictions.picks(), result.predictions.looks, result.predicts
    x, predicted, low, high = (rows[key].tolist() for key in ("x", "predicted", "low", "high"))
    actual, title = (rows.predicted + rows.residual).tolist(), f"Predicted {name}"
    has_actual = bool(rows.residual.notna().any())
    if looks.axis:
        series = [Series("95% interval", x, low, "band", "sky", ends=high)]
        if has_actual:
            series.append(
                Series("actual", x, actual, "cloud" if looks.history else "dots", "orange")
            )
        if looks.history:
            times, past = looks.history
            series.append(Series("before", list(times), list(past), "curve", "grey"))
        series.append(Series("predicted", x, predicted, "line", "blue"))
        return Chart(title, looks.axis.name, name, series, is_dated=looks.axis.kind == "date")
    if has_actual:
        return Chart("Actual against predicted", title, name, scatter(predicted, actual, 1))
    names = _names(result) if len(result.predictions) <= _MOST_NAMED else {}
    shown = {
        names.get(line, f"line {int(line)}"): figures
        for line, *figures in zip(x, predicted, low, high, strict=True)
    }
    return interval_chart(title, f"{name}, with 95% interval", shown)


def _names(result: Predictions) -> dict[float, str]:
    """For each line, its first cells, if those tell all rows apart."""
    table = result.predictions
    cells = table.cells(slice(None))
    columns = (cells[position].to_pylist() for position in table.looks.shown[:2])
    names = list(map(" ".join, zip(*columns, strict=True)))
    are_distinct = len(set(names)) == len(table)
    return dict(zip(table.figures.index, names, strict=True)) if are_distinct else {}
