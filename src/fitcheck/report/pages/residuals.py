"""The charts of `diagnose`."""

import datetime
import math

from fitcheck.analysis.diagnose import Diagnosis
from fitcheck.analysis.diagnostics.points import Values
from fitcheck.report.document import Chart, Series
from fitcheck.report.pages.coefficients import coefficient_chart

_GOLDEN_RATIO = 0.618


def against_fitted(result: Diagnosis) -> Chart:
    series = _residuals(result, result.points.fitted.tolist())
    return Chart("Residuals against fitted", f"Fitted {result.target}", "Residual", series)


def all_charts(result: Diagnosis) -> list[Chart]:
    points = result.points
    quantiles = _scatter(points.normal_quantiles.tolist(), points.residual_quantiles.tolist(), 1)
    agreement = _scatter(points.fitted.tolist(), points.actual.tolist(), 1)
    return [
        against_fitted(result),
        Chart("Normal Q-Q", "Normal quantile", "Standardised residual", quantiles),
        Chart("Actual against fitted", f"Fitted {result.target}", result.target, agreement),
        *coefficient_chart(result.coefficients, "Coefficients"),
        *(_against(result, each) for each in filter(None, [points.time, *points.features])),
    ]


def _scatter(x: list[float], y: list[float], slope: float) -> list[Series]:
    """Points, over a guide through the origin."""
    known = [(a, b) for a, b in zip(x, y, strict=True) if not math.isnan(a)]
    x, y = [a for a, _ in known], [b for _, b in known]
    ends = [min(x, default=0), max(x, default=0)]
    guide = Series("", ends, [slope * end for end in ends], "guide", "grey")
    return [guide, Series("", x, y, "dots", "blue")]


def _residuals(result: Diagnosis, x: list[float]) -> list[Series]:
    """With the outliers labelled by their lines."""
    points = result.points
    series = _scatter(x, points.residuals.tolist(), 0)
    if rows := points.outliers.tolist():
        lines = [f"line {line}" for line in points.lines[rows].tolist()]
        heights = points.residuals[rows].tolist()
        series.append(Series("", [x[row] for row in rows], heights, "dots", "red", lines))
    return series


def _against(result: Diagnosis, variable: Values) -> Chart:
    x = variable.values.tolist()
    ticks = [(float(place), label) for place, label in enumerate(variable.labels)]
    if variable.labels:  # spread the dots
        x = [place + (row * _GOLDEN_RATIO % 1 - 0.5) * 0.4 for row, place in enumerate(x)]
    series = _residuals(result, x)
    if variable.is_date:
        first, last = series[0].x
        days = (first + (last - first) * share for share in (0.1, 0.5, 0.9))
        ticks = [(day, str(datetime.date(1970, 1, 1) + datetime.timedelta(day))) for day in days]
    return Chart(f"Residuals against {variable.name}", variable.name, "Residual", series, ticks)
