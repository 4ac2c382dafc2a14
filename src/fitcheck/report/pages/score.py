"""The report of `score`."""

from itertools import cycle

from fitcheck.analysis.score import Score
from fitcheck.notes import counted
from fitcheck.report.document import Chart, Colour, Column, Report, Series, Table
from fitcheck.report.text import BEST, fixed, r2_decimals, significant

_COLOURS: list[Colour] = ["blue", "orange", "green", "purple", "sky", "red"]


def report(result: Score) -> Report:
    found = result.predictions
    best = next(each for each in found if each.name == result.best)
    decimals = r2_decimals(each.r2 for each in found)
    names = Column("Prediction", [each.name for each in found])
    adjusted = [fixed(each.adj_r2, decimals) for each in found if result.predictors is not None]
    fit = Table(
        "",
        [
            names,
            Column("R²", [fixed(each.r2, decimals) for each in found], numeric=True),
            Column("Adj. R²", adjusted, numeric=True),
            *(_figures(result, name, spare) for spare, name in enumerate(["RMSE", "MAE", "Bias"])),
        ],
        [BEST * (each is best and len(found) > 1) for each in found],
        ["good" if each is best else "plain" for each in found],
    )
    sums = Table(
        "Sums of squares",
        [names, *(_figures(result, name, int(name == "ESS")) for name in ["RSS", "ESS", "TSS"])],
    )
    answer = (
        f"{'Best: ' * (len(found) > 1)}{best.name} has R² {fixed(best.r2, decimals)}, "
        f"and misses by {significant(best.mae)} on average."
    )
    subject = f"{result.actual} · {result.source} · {counted(result.rows.used, 'row')}"
    chart = _chart(result)
    return Report(subject, answer, [fit, sums, chart], result.notes, lambda: [chart])


def _figures(result: Score, heading: str, spare: int = 0) -> Column:
    cells = [significant(getattr(each, heading.lower())) for each in result.predictions]
    return Column(heading, cells, numeric=True, spare=spare)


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
