"""How good are these predictions, from any kind of model?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from fitcheck import metrics
from fitcheck.analysis.results.result import NOT_IN_JSON, Result, plain
from fitcheck.analysis.scorers import accuracy_of
from fitcheck.analysis.study.options import ShapeOptions, checked
from fitcheck.analysis.study.recipe import (
    make,
    read_for,
    recipe_of,
    require_numbers,
    scope_of,
    variable_in,
)
from fitcheck.analysis.study.selection import RowCounts, notes_on_reading, select
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError, whole_number
from fitcheck.model import randomness
from fitcheck.model.frame import Frame
from fitcheck.model.terms.lists import split_list
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.options import as_texts
from fitcheck.reading.table import Data, open_table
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
    with open_table(data, [str(actual), *typed, *chosen.texts], chosen.reading) as reader:
        scope = scope_of(reader.names, chosen)
        texts = [text for each in typed for text in split_list(each, scope)]
        if not texts:
            raise FitcheckError("There are no predictions to score.", "Name some in --predicted.")
        recipe = recipe_of(scope, chosen, str(actual), (variable_in(scope, each) for each in texts))
        recipe = replace(recipe, finds_time=recipe.finds_time and recipe.has_lags)
        made = make(recipe, read_for(recipe, reader))
    for variable in (recipe.target, *recipe.features):
        require_numbers(made.columns[variable], variable, "column")
    selection = select(made)
    frame = Frame(made.columns, selection.rows, recipe.target)
    found = tuple(_prediction(frame, variable, count) for variable in recipe.features)
    drawn = frame.take(randomness.picks(len(frame)))
    return Score(
        source=made.table.name,
        actual=recipe.target.name,
        predictors=count,
        where=tuple(each.name for each in recipe.filters),
        rows=selection.counts,
        best=max(found, key=lambda prediction: prediction.r2).name,
        predictions=found,
        notes=(*_advice(found, count, len(frame)), *notes_on_reading(made), *selection.notes),
        sample=tuple(
            (drawn.of(each), drawn.of(recipe.target) - drawn.of(each)) for each in recipe.features
        ),
    )


def _prediction(frame: Frame, predicted: Variable, predictors: int | None) -> Prediction:
    accuracy = accuracy_of(frame.of(frame.target), frame.of(predicted))
    if (r2 := accuracy.r2) is None:
        raise FitcheckError(
            f"The actual values in {quoted(frame.target.name)} are constant on the "
            f"{counted(len(frame), 'row')} used, so R² is undefined.",
            "Choose a column that varies, or supply more rows.",
        )
    adj_r2 = None if predictors is None else metrics.adjusted_r2(r2, len(frame), predictors)
    return Prediction(predicted.name, adj_r2=adj_r2, **vars(accuracy))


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
