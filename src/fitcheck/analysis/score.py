"""How good are these predictions, from any kind of model?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Unpack

import numpy as np

from fitcheck import metrics
from fitcheck.analysis.checking import whole_number
from fitcheck.analysis.counts import RowCounts, count_rows, require_numbers
from fitcheck.analysis.result import NOT_IN_JSON, Result, plain
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.complete import Block, blocks
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.limits import out_of_range
from fitcheck.reading.options import ReadOptions, Settings, as_texts
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.table import open_table

_IDENTITY = 1e-6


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
    rows: RowCounts
    best: str
    predictions: tuple[Prediction, ...]
    notes: tuple[Note, ...]
    sample: tuple[tuple[Floats, Floats], ...] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )

    def records(self) -> list[dict[str, Any]]:
        return [plain(prediction) for prediction in self.predictions]


@dataclass(frozen=True)
class _Sums:
    """Of the actual values and each column of predictions, less a common centre."""

    n: int
    means: Floats
    spreads: Floats
    squared_errors: Floats
    absolute_errors: Floats
    tickets: Floats
    sample: Floats

    def __add__(self, other: "_Sums") -> "_Sums":
        n, step = self.n + other.n, other.means - self.means
        weight = other.n / max(n, 1)
        tickets = np.r_[self.tickets, other.tickets]
        drawn = randomness.lowest(tickets)
        return _Sums(
            n,
            self.means + step * weight,
            self.spreads + other.spreads + step**2 * self.n * weight,
            self.squared_errors + other.squared_errors,
            self.absolute_errors + other.absolute_errors,
            tickets[drawn],
            np.vstack([self.sample, other.sample])[drawn],
        )


@np.errstate(over="ignore", invalid="ignore")
def score(
    data: Data,
    actual: str,
    predicted: str | Sequence[str],
    *,
    predictors: int | None = None,
    **options: Unpack[ReadOptions],
) -> Score:
    """Judge one or more columns of predictions, on the rows that are complete for all."""
    count = None if predictors is None else whole_number("--predictors", predictors, 0)
    names = as_texts(predicted)
    if not names:
        raise FitcheckError("There are no predictions to score.", "Name a column in --predicted.")
    with open_table(data, [str(actual), *names], Settings.of(options)) as table:
        order = [table.names.find(str(actual)), *dict.fromkeys(table.names.find_all(names))]

        def job() -> tuple[Any, float, _Sums]:
            columns = table.survey(set(order))
            for at in order:
                require_numbers(columns[at], "column")
            examples = columns[order[0]].examples
            centre = float(next(iter(examples[len(examples) // 2 :]), 0))
            parts = map(partial(_block_sums, order, centre), blocks(table, list(columns.values())))
            return columns, centre, reduce(_Sums.__add__, parts)

        columns, centre, sums = table.read(job)
        rows, left_out = count_rows(table, sums.n, sums.n)
    name, *names_found = (columns[at].name for at in order)
    _check(sums, name, centre)
    found = tuple(_prediction(sums, at, each, count) for at, each in enumerate(names_found, 1))
    best = max(found, key=lambda prediction: prediction.r2).name
    notes = (*_advice(found, count, sums.n), *table.notes(table.tallies), *left_out)
    sample = tuple((column, sums.sample[:, 0] - column) for column in sums.sample.T[1:])
    return Score(table.name, name, count, rows, best, found, notes, sample)


@np.errstate(over="ignore", invalid="ignore")
def _block_sums(order: list[int], centre: float, block: Block) -> _Sums:
    values = block.numbers(order).compress(block.complete, axis=1)
    n = values.shape[1]
    errors, shifted = values - values[0], values - centre
    means = shifted.sum(axis=1) / max(n, 1)
    spreads = np.square(shifted - means[:, None]).sum(axis=1)
    tickets = randomness.tickets(block.start, len(block.lines))[block.complete]
    drawn = randomness.lowest(tickets)
    squared, absolute = np.square(errors).sum(axis=1), np.abs(errors).sum(axis=1)
    return _Sums(n, means, spreads, squared, absolute, tickets[drawn], values.T[drawn])


def _check(sums: _Sums, actual: str, centre: float) -> None:
    rounding = 4 * np.finfo(float).eps * max(abs(sums.means[0]), abs(sums.means[0] + centre))
    if not np.isfinite([sums.spreads, sums.squared_errors]).all():
        raise out_of_range()
    if metrics.rmse(sums.spreads[0], sums.n) <= rounding:
        raise FitcheckError(
            f"The actual values in {quoted(actual)} are constant on the "
            f"{counted(sums.n, 'row')} used, so R² is undefined.",
            "Choose a column that varies, or supply more rows.",
        )
    if not np.isfinite(sums.squared_errors / sums.spreads[0] * sums.n).all():
        raise out_of_range()


def _prediction(sums: _Sums, at: int, name: str, predictors: int | None) -> Prediction:
    rss, tss = float(sums.squared_errors[at]), float(sums.spreads[0])
    bias = float(sums.means[at] - sums.means[0])
    r2 = metrics.r2(rss, tss)
    return Prediction(
        name=name,
        rss=rss,
        tss=tss,
        ess=float(sums.spreads[at]) + sums.n * bias**2,
        r2=r2,
        adj_r2=None if predictors is None else metrics.adjusted_r2(r2, sums.n, predictors),
        rmse=metrics.rmse(rss, sums.n),
        mae=float(sums.absolute_errors[at]) / sums.n,
        bias=bias,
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
    if names := listed(p.name for p in found if abs(p.tss - p.ess - p.rss) > _IDENTITY * p.tss):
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
