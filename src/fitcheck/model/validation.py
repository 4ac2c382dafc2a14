"""Errors on rows that the fit has not seen, without refitting.

Taking the rows Q_f of a fold out of a fit moves its effects by -(I - Q_f'Q_f)⁻¹ Q_f'e_f. For one
row that is the familiar error e / (1 - h). Only absorbed labels need a new fit for each fold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design import Design
from fitcheck.model.fit import Fit, fit_model, residuals_of
from fitcheck.model.frame import Frame
from fitcheck.model.levels import Levels
from fitcheck.model.qr import QR, compressed, qr_of
from fitcheck.model.terms.term import Term
from fitcheck.tolerances import NO_VARIANCE


@dataclass(frozen=True)
class FoldErrors:
    """A sum of squared errors, and how many labels were missing from the fits behind it."""

    squares: float = 0
    new_labels: int = 0

    def __add__(self, other: "FoldErrors") -> "FoldErrors":
        return FoldErrors(self.squares + other.squares, self.new_labels + other.new_labels)


def folds_of(design: Design, folds: Ints) -> Iterator[tuple[Floats, int]]:
    """The compressed rows of each fold, and their count. `folds` has the fold of each row."""
    order = folds.astype(np.min_scalar_type(folds.max())).argsort(kind="stable")
    for rows in filter(len, np.split(order, np.bincount(folds).cumsum())):
        yield compressed(design.take(rows)), len(rows)


def leave_one_out(fits: Sequence[Fit]) -> list[FoldErrors]:
    found = []
    for fit, residuals in zip(fits, residuals_of(fits), strict=True):
        errors = residuals.loo_errors
        found.append(FoldErrors(float(errors @ errors) * fit.qr.scale**2))
        found[-1] += sum(_pinned_errors(fit, np.flatnonzero(residuals.is_pinned)), FoldErrors())
    return found


def _pinned_errors(fit: Fit, rows: Ints) -> Iterator[FoldErrors]:
    """A row that is alone in an absorbed label misses by that label's effect."""
    design = fit.qr.design
    errors, weights = np.zeros(len(rows)), np.square(design.frame.root_weights[rows])
    for factor, effects in zip(design.absorbed, design.effects, strict=True):
        codes, total = factor.codes[rows], factor.total
        is_alone = np.bincount(factor.codes)[codes] == 1
        errors += (
            is_alone * (effects.values[codes] @ fit.to_residuals[:, 0]) / (1 - weights / total)
        )
    yield FoldErrors(float(errors**2 @ weights) * fit.qr.scale**2, int(np.count_nonzero(errors)))
    for row in rows[errors == 0].tolist():
        if fit.absorbed:
            is_held = np.arange(fit.qr.n) == row
            others = fit_model(design.frame.take(~is_held), fit.terms)
            yield held_out_errors(others, design.frame.take(is_held))
        else:
            yield fold_errors(fit, compressed(design.take(slice(row, row + 1))))


def splits_of(qr: QR, terms: Sequence[Term], folds: Ints) -> Iterator[tuple[QR, Frame]]:
    """For each fold, the QR of the other rows, and its own rows."""
    frame = qr.design.frame
    for fold in np.unique(folds):
        yield qr_of(frame.take(folds != fold), terms, qr.intercept), frame.take(folds == fold)


def held_out_errors(fit: Fit, frame: Frame) -> FoldErrors:
    design = fit.qr.design.on(frame)
    errors = (frame.of(frame.target) - fit.predict(design)[0]) * frame.root_weights
    new = (frame.of(key[0])[rows] for key, rows in design.unseen() if len(key) == 1)
    return FoldErrors(float(errors @ errors), sum(len(np.unique(labels)) for labels in new))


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
