"""Errors on rows that the fit has not seen, without refitting.

Taking the rows Q_f of a fold out of a fit moves its effects by -(I - Q_f'Q_f)⁻¹ Q_f'e_f. For one
row that is the familiar error e / (1 - h).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design import Design
from fitcheck.model.fit import Fit, residuals_of
from fitcheck.model.levels import Levels
from fitcheck.model.qr import compressed
from fitcheck.tolerances import NO_VARIANCE


@dataclass(frozen=True)
class Fold:
    """The rows of one fold, compressed."""

    rows: Floats
    n: int


@dataclass(frozen=True)
class FoldErrors:
    """A sum of squared errors, and how many labels were missing from the fits behind it."""

    squares: float = 0
    new_labels: int = 0

    def __add__(self, other: "FoldErrors") -> "FoldErrors":
        return FoldErrors(self.squares + other.squares, self.new_labels + other.new_labels)


def folds_of(design: Design, folds: Ints) -> Iterator[Fold]:
    """`folds` has the fold of each row."""
    order = folds.astype(np.min_scalar_type(folds.max())).argsort(kind="stable")
    for rows in filter(len, np.split(order, np.bincount(folds).cumsum())):
        yield Fold(compressed(design.take(rows)), len(rows))


def k_fold(fits: Sequence[Fit], folds: Iterable[Fold]) -> list[FoldErrors]:
    totals = [FoldErrors()] * len(fits)
    for fold in folds:
        totals = [
            total + fold_errors(fit, fold.rows) for fit, total in zip(fits, totals, strict=True)
        ]
    return totals


def leave_one_out(fits: Sequence[Fit]) -> list[FoldErrors]:
    found = []
    for fit, residuals in zip(fits, residuals_of(fits), strict=True):
        errors = residuals.loo_errors
        found.append(FoldErrors(float(errors @ errors) * fit.qr.scale**2))
        for row in np.flatnonzero(residuals.is_pinned):
            found[-1] += fold_errors(fit, compressed(fit.qr.design.take(slice(row, row + 1))))
    return found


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
    return FoldErrors(float(errors @ errors) * fit.qr.scale**2, new_labels)


def _smallest_coefficients(fit: Fit, effects: Floats, lost: Floats) -> Floats:
    """Along what only the held-out rows show, keep nothing: such a feature gets no weight."""
    to_features = fit.triangle.inverse[int(fit.qr.intercept) : fit.rank, : fit.rank]
    moves = np.linalg.lstsq(to_features @ lost, to_features @ effects)[0]
    smallest: Floats = effects - lost @ moves
    return smallest


def _average_new_labels(fit: Fit, coefficients: Floats, rows: Floats) -> int:
    """Give labels that only these rows have the average effect. Returns how many there are."""
    design, count = fit.qr.design, 0
    terms = (design.divisors[each] for term in fit.terms for each in term.monomials)
    for monomial in filter(design.labelled_in, set().union(*terms)):
        labelled, columns = design.labelled_in(monomial), design.blocks[monomial]
        every, indicators = design.levels[labelled], design.blocks[design.divisors[monomial][0]]
        weights = every.weights - np.square(rows[:, indicators]).sum(axis=0)
        others = Levels(every.levels, np.where(weights > NO_VARIANCE * every.weights, weights, 0))
        for place in np.flatnonzero(others.weights == 0).tolist():
            coefficients[columns[place]] = others.mix(every.levels[place]) @ coefficients[columns]
            count += len(monomial) == 1
    return count
