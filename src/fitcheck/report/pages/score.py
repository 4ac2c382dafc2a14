"""The report of `score`."""

from dataclasses import replace
from itertools import cycle

from fitcheck.analysis.score import Score
from fitcheck.report.document import Chart, Colour, Field, Grid, Report, Series
from fitcheck.report.pages.models import rows_used
from fitcheck.report.text import BEST, fixed, r2_decimals, significant

_COLOURS: list[Colour] = ["blue", "orange", "green", "purple", "sky", "red"]


def report(result: Score) -> Report:
    found = result.predictions
    best = next(each for each in found if each.name == result.best)
    decimals = r2_decimals(each.r2 for each in found)
    names = Field("Prediction", [each.name for each in found])
    adjusted = [fixed(each.adj_r2, decimals) for each in found if result.predictors is not None]
    fit = Grid(
        "",
        [
            names,
            Field("R²", [fixed(each.r2, decimals) for each in found], numeric=True),
            Field("Adj. R²", adjusted, numeric=True),
            *(_figures(result, name, spare) for spare, name in enumerate(["RMSE", "MAE", "Bias"])),
        ],
        [BEST if each is best and len(found) > 1 else "" for each in found],
        ["good" if each is best else "plain" for each in found],
    )
    sums = Grid(
        "Sums of squares",
        [names, *(_figures(result, name, int(name == "ESS")) for name in ["RSS", "ESS", "TSS"])],
    )
    answer = (
        f"{'Best: ' if len(found) > 1 else ''}{best.name} has R² {fixed(best.r2, decimals)}, "
        f"and misses by {significant(best.mae)} on average."
    )
    subject = " · ".join([result.actual, result.source, *rows_used(result.rows, result.where)])
    chart = _chart(result)
    notes = [note for note in result.notes if note.code != "sums_differ"]
    differ = " ".join(note.message for note in result.notes if note not in notes)
    details = [replace(sums, caption=differ)]
    return Report(subject, answer, [fit, chart], notes, lambda: [chart], details)


def _figures(result: Score, heading: str, spare: int = 0) -> Field:
    cells = [significant(getattr(each, heading.lower())) for each in result.predictions]
    return Field(heading, cells, numeric=True, spare=spare)


def _chart(result: Score) -> Chart:
    series = [
        Series(each.name, x.tolist(), y.tolist(), "dots", colour)
        for each, (x, y), colour in zip(
            result.predictions, result.sample, cycle(_COLOURS), strict=False
        )
    ]
    ends = [min(min(each.x) for each in series), max(max(each.x) for each in series)]
    guide = Series("", ends, [0, 0], "guide", "grey")
    x_label = f"Predicted {result.actual}"
    return Chart("Residuals against predicted", x_label, "Actual - predicted", [guide, *series])
