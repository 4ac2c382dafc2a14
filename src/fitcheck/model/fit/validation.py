"""Errors on rows that the fit has not seen, without refitting.

Taking the rows Q_f of a fold out of a fit moves its effects by -(I - Q_f'Q_f)⁻¹ Q_f'e_f. For one
row that is the familiar error e / (1 - h).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.design.compression import Accumulator, compressed
from fitcheck.model.design.factor import Factor
from fitcheck.model.design.rows import DesignRows
from fitcheck.model.design.stand_ins import columns_of, stand_ins_for
from fitcheck.model.fit.fit import Fit, projections
from fitcheck.model.rows.cases import Cases, at_least
from fitcheck.model.rows.splits import Layout
from fitcheck.threads import ordered_map
from fitcheck.tolerances import NO_VARIANCE

_ROWS_PER_FOLD, _MOST_CELLS = 200, 2**21


@dataclass(frozen=True)
class Fold:
    """The rows of one fold, compressed."""

    rows: DesignRows
    n: int


@dataclass(frozen=True)
class FoldErrors:
    """A sum of squared errors, and how many labels were missing from the fits behind it."""

    squares: float = 0
    new_labels: int = 0

    def __add__(self, other: "FoldErrors") -> "FoldErrors":
        return FoldErrors(self.squares + other.squares, self.new_labels + other.new_labels)


def folds_of(factor: Factor, count: int, layout: Layout, batches: Iterable[Cases]) -> list[Fold]:
    design = factor.design
    accumulators, sizes = [Accumulator() for _ in range(count)], np.zeros(count, np.intp)
    size = min(_ROWS_PER_FOLD * count, _MOST_CELLS // len(design.scaling))
    parts = (part for cases in at_least(size, batches) for part in design.slices(cases))
    for cases, folds in layout.folds(count, parts):
        rows, counts = design.rows(cases), np.bincount(folds, minlength=count)
        order, ends = folds.argsort(kind="stable"), counts.cumsum()
        sizes += counts
        for fold in np.flatnonzero(counts).tolist():
            accumulators[fold].add(rows.take(order[ends[fold] - counts[fold] : ends[fold]]))
    pairs = zip(accumulators, sizes.tolist(), strict=True)
    return [Fold(_fewest(accumulator.parts), n) for accumulator, n in pairs if n]


def _fewest(parts: list[DesignRows]) -> DesignRows:
    return parts[0] if len(parts) == 1 else compressed(parts)


def k_fold(fits: Sequence[Fit], folds: Iterable[Fold]) -> list[FoldErrors]:
    totals = [FoldErrors()] * len(fits)
    for fold in folds:
        rows = fold.rows.dense(fits[0].factor.index)
        totals = [total + fold_errors(fit, rows) for fit, total in zip(fits, totals, strict=True)]
    return totals


def leave_one_out(fits: Sequence[Fit], batches: Iterable[Cases]) -> list[FoldErrors]:
    factor, width = fits[0].factor, max(len(fit.triangle.kept) for fit in fits)

    def press(cases: Cases) -> list[FoldErrors]:
        found = []
        for fit, projection in zip(fits, projections(fits, cases), strict=True):
            errors = projection.loo_errors * factor.scale
            found.append(FoldErrors(float(errors @ errors)))
            for row in np.flatnonzero(projection.is_pinned):
                alone = factor.design.rows(cases.take(slice(row, row + 1)))
                found[-1] += fold_errors(fit, alone.dense(factor.index))
        return found

    totals = [FoldErrors()] * len(fits)
    parts = (part for cases in batches for part in factor.design.slices(cases, width))
    for found in ordered_map(press, parts):
        totals = [total + each for total, each in zip(totals, found, strict=True)]
    return totals


def fold_errors(fit: Fit, rows: Floats) -> FoldErrors:
    """The errors on these design rows, if the model were fitted without them."""
    columns, residuals = rows @ fit.to_columns, rows @ fit.to_residuals[:, 0]
    left, sizes, right = np.linalg.svd(columns, full_matrices=False)
    remaining = 1 - sizes**2  # what the other rows know of each direction
    is_lost = remaining < NO_VARIANCE
    change = -(sizes * (residuals @ left) / np.where(is_lost, np.inf, remaining)) @ right
    new_labels = 0
    if not is_lost.any():
        errors = residuals - columns @ change
    else:
        effects = _smallest_coefficients(fit, fit.effects + change, right[is_lost].T)
        coefficients = fit.to_columns @ effects
        new_labels = _average_new_labels(fit, coefficients, rows)
        errors = rows @ (fit.triangle.from_design[:, -1] - coefficients)
    return FoldErrors(float(errors @ errors) * fit.factor.scale**2, new_labels)


def _smallest_coefficients(fit: Fit, effects: Floats, lost: Floats) -> Floats:
    """Along what only the held-out rows show, keep nothing: such a feature gets no weight."""
    to_features = fit.triangle.inverse[int(fit.factor.intercept) : fit.rank, : fit.rank]
    moves = np.linalg.lstsq(to_features @ lost, to_features @ effects)[0]
    smallest: Floats = effects - lost @ moves
    return smallest


def _average_new_labels(fit: Fit, coefficients: Floats, rows: Floats) -> int:
    """Give labels that only these rows have the average effect. Returns how many there are."""
    factor, count = fit.factor, 0
    divisors = factor.design.divisors
    monomials = {low for term in fit.terms for each in term.monomials for low in divisors[each]}
    for monomial in filter(factor.design.labelled_in, monomials):
        stand_ins, columns = stand_ins_for(factor, monomial, rows), columns_of(factor, monomial)
        for place in np.flatnonzero(stand_ins.weights == 0).tolist():
            mix = stand_ins.mix(stand_ins.labels[place])
            coefficients[columns[place]] = mix @ coefficients[columns]
            count += len(monomial) == 1
    return count
