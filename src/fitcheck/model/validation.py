"""Sums of squared errors on rows that the fit has not seen. None where one is undefined."""

from collections.abc import Iterable, Sequence

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.factor import Factor
from fitcheck.model.fit import Family
from fitcheck.model.folding import Folded, Kept
from fitcheck.model.rows import Rows
from fitcheck.model.triangle import Triangle
from fitcheck.threads import ordered_map

FULL_LEVERAGE = 1 - 1e-9
_SLICE_CELLS = 2**20


def leave_one_out(families: Sequence[Family], kept: Iterable[Kept]) -> dict[int, float | None]:
    """PRESS for each model, from leverages and without refitting."""
    factor = families[0].triangle.factor
    plans = [(f.triangle.orthonormal_recipe(), *_selectors(f)) for f in families]

    step = _SLICE_CELLS // max(recipe.shape[1] for recipe, _, _ in plans)
    slices = (each.rows[at : at + step] for each in kept for at in range(0, len(each.rows), step))

    def press(rows: Rows) -> Floats:
        sums = []
        for recipe, to_errors, to_leverage in plans:
            product = rows.times(factor.index, recipe)
            errors = product @ to_errors
            leverage = np.square(product, out=product) @ to_leverage
            errors /= np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
            sums.append(np.einsum("ij,ij->j", errors, errors))
        return np.concatenate(sums)

    return _by_model(families, np.asarray(sum(ordered_map(press, slices))) * factor.scale**2)


def k_fold(families: Sequence[Family], folded: Folded) -> dict[int, float | None]:
    """The squared errors of each model on each fold, when it is fitted on the others."""
    factor = families[0].triangle.factor
    total = np.zeros(sum(len(family.sizes) for family in families))
    for held_out, count in zip(folded.piles, folded.counts.tolist(), strict=True):
        if count == factor.n:
            total += np.nan
        elif count:
            parts = [part for pile in folded.piles if pile is not held_out for part in pile.parts]
            training = factor.over(parts, factor.n - count)
            test = factor.over(held_out.parts, count).matrix
            total += np.concatenate([_test_errors(family, training, test) for family in families])
    return _by_model(families, total)


def _test_errors(family: Family, training: Factor, test: Floats) -> Floats:
    """NaN for a model with a column that only the held-out rows tell from the others."""
    trained = Family(Triangle(training, family.triangle.terms), family.sizes)
    errors = test @ (trained.triangle.orthonormal_recipe() @ _selectors(trained)[0])
    squares = np.square(errors * training.scale).sum(axis=0)
    return np.where(trained.ranks == family.ranks, squares, np.nan)


def _selectors(family: Family) -> tuple[Floats, Floats]:
    """A column for each model: from [Q, y] to its residuals, and from their squares to leverage."""
    z = family.triangle.z
    leading = (np.arange(len(z) + 1)[:, None] < family.ranks).astype(float)
    to_errors = leading * -np.r_[z, 0][:, None]
    to_errors[-1] = 1
    return to_errors, leading


def _by_model(families: Sequence[Family], sums: Floats) -> dict[int, float | None]:
    models = (at for family in families for at in family.sizes)
    return {
        at: float(total) if np.isfinite(total) else None
        for at, total in zip(models, sums, strict=True)
    }
