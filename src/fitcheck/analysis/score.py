"""How good are these predictions, from any kind of model?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from fitcheck import metrics
from fitcheck.analysis.prediction.accuracy import Accuracy
from fitcheck.analysis.prediction.picks import Picks
from fitcheck.analysis.results.result import NOT_IN_JSON, Result, plain
from fitcheck.analysis.study.checking import whole_number
from fitcheck.analysis.study.counts import RowCounts, count_rows
from fitcheck.analysis.study.options import ShapeOptions, checked
from fitcheck.analysis.study.shaping import Shaping, require_numbers
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.model.terms.lists import split_list
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.options import as_texts
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.table import open_table
from fitcheck.tolerances import SUMS_AGREE


@dataclass(frozen=True)
class Prediction:
    """One column of predictions. `bias` is the mean of predicted less actual."""

    name: str
    rss: float
    tss: float
    ess: float
    r2: float
    adj_r2: float | None
    rmse: float
    mae: float
    bias: float


@dataclass(frozen=True)
class Score(Result):
    """Predictions against actual values.

    For each prediction, `sample` has its values and residuals on some rows, to draw.
    """

    source: str = field(metadata=NOT_IN_JSON)
    actual: str
    predictors: int | None
    where: tuple[str, ...]
    rows: RowCounts
    best: str
    predictions: tuple[Prediction, ...]
    notes: tuple[Note, ...]
    sample: tuple[tuple[Floats, Floats], ...] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )

    def records(self) -> list[dict[str, Any]]:
        return [plain(prediction) for prediction in self.predictions]


def score(
    data: Data,
    actual: str,
    predicted: str | Sequence[str],
    *,
    predictors: int | None = None,
    **options: Unpack[ShapeOptions],
) -> Score:
    """Judge one or more columns of predictions, on the rows that are complete for all."""
    count = None if predictors is None else whole_number("--predictors", predictors, 0)
    chosen, typed = checked(options, ShapeOptions), as_texts(predicted)
    with open_table(data, [str(actual), *typed, *chosen.texts], chosen.reading) as table:
        shaping = Shaping(table, chosen, finds_time_for_lags_only=True)
        texts = (text for each in typed for text in split_list(each, shaping.scope))
        if not (candidates := list(dict.fromkeys(map(shaping.variable, texts)))):
            raise FitcheckError("There are no predictions to score.", "Name some in --predicted.")
        target = shaping.variable(str(actual))
        return table.read(lambda: _scored(shaping, target, candidates, count))


def _scored(
    shaping: Shaping, actual: Variable, predicted: list[Variable], predictors: int | None
) -> Score:
    variables = [actual, *predicted]
    recipe = shaping.recipe(shaping.survey(variables), actual, predicted)
    for variable in variables:
        require_numbers(recipe, variable, "column")
    stage, picks = shaping.stage(recipe), Picks(len(variables))
    parts = [Accuracy.of(picks.add(cases.copy_of(variables))) for cases in stage.used_rows()]
    shaping.check(stage)
    rows, left_out = count_rows(stage)
    accuracy = sum(parts[1:], parts[0])
    found = tuple(_predictions(accuracy, actual, predicted, predictors))
    with np.errstate(over="ignore"):
        sample = tuple((values, picks.values[0] - values) for values in picks.values[1:])
    return Score(
        source=shaping.table.name,
        actual=actual.name,
        predictors=predictors,
        where=tuple(each.name for each in recipe.filters),
        rows=rows,
        best=max(found, key=lambda prediction: prediction.r2).name,
        predictions=found,
        notes=(*_advice(found, predictors, accuracy.n), *shaping.notes(stage), *left_out),
        sample=sample,
    )


def _predictions(
    accuracy: Accuracy, actual: Variable, predicted: Iterable[Variable], predictors: int | None
) -> Iterator[Prediction]:
    n = accuracy.n
    for number, variable in enumerate(predicted, 1):
        if (r2 := accuracy.r2(number)) is None:
            raise FitcheckError(
                f"The actual values in {quoted(actual.name)} are constant on the "
                f"{counted(n, 'row')} used, so R² is undefined.",
                "Choose a column that varies, or supply more rows.",
            )
        yield Prediction(
            name=variable.name,
            rss=accuracy.rss(number),
            tss=accuracy.tss,
            ess=float(accuracy.spreads[number]) + n * accuracy.bias(number) ** 2,
            r2=r2,
            adj_r2=None if predictors is None else metrics.adjusted_r2(r2, n, predictors),
            rmse=accuracy.rmse(number),
            mae=accuracy.mae(number),
            bias=accuracy.bias(number),
        )


def _advice(found: Sequence[Prediction], predictors: int | None, n: int) -> Iterator[Note]:
    for each in found:
        if each.r2 < 0:
            offset = n * each.bias**2 > each.rss / 2
            side = "high" if each.bias > 0 else "low"
            cause = f" It is too {side} by {abs(each.bias):.4g} on average." if offset else ""
            yield Note(
                "negative_r2",
                f"R² is negative for {each.name}: always predicting the mean does better.{cause}",
            )
    if names := listed(p.name for p in found if abs(p.tss - p.ess - p.rss) > SUMS_AGREE * p.tss):
        yield Note(
            "sums_differ",
            f"TSS is not ESS + RSS for {names}. That holds only for least squares on its own "
            "rows; R² here is 1 - RSS / TSS.",
        )
    if predictors is not None and found[0].adj_r2 is None:
        yield Note(
            "no_residual_df",
            f"Adjusted R² is undefined: {counted(predictors, 'predictor')} need at least "
            f"{predictors + 2:,} rows.",
        )
