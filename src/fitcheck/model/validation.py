"""Sums of squared errors on rows that the fit has not seen. None where one is undefined."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.model.fit import Fit
from fitcheck.model.folding import Folded, Kept
from fitcheck.model.triangle import Triangle
from fitcheck.reading.threads import ordered_map

Family = Mapping[int, Fit]
FULL_LEVERAGE = 1 - 1e-9


def leave_one_out(families: Sequence[Family], kept: Iterable[Kept]) -> dict[int, float | None]:
    """PRESS for each model, from leverages and without refitting."""
    plans = []
    for family in families:
        triangle = _triangle(family)
        leading = _leading(triangle, [fit.rank for fit in family.values()])
        plans.append((triangle, triangle.orthonormal_recipe(), leading))

    def block_press(block: Kept) -> Floats:
        sums = []
        for triangle, recipe, leading in plans:
            product = block.rows.times(triangle.factor.index, recipe)
            errors = product @ np.vstack(
                [leading * -triangle.z[:, None], np.ones(leading.shape[1])]
            )
            leverage = np.square(product, out=product)[:, :-1] @ leading
            errors /= np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
            sums.append(np.einsum("ij,ij->j", errors, errors) * triangle.factor.scale**2)
        return np.concatenate(sums)

    return _by_model(families, np.asarray(sum(ordered_map(block_press, kept))))


def k_fold(families: Sequence[Family], folded: Folded) -> dict[int, float | None]:
    """The squared errors of each model on each fold, when it is fitted on the others."""
    factor = _triangle(families[0]).factor
    total = np.zeros(sum(map(len, families)))
    for held_out, count in zip(folded.piles, folded.counts.tolist(), strict=True):
        if count == factor.n:
            total += np.nan
        elif count:
            parts = [part for pile in folded.piles if pile is not held_out for part in pile.parts]
            training = factor.over(parts, factor.n - count)
            test = factor.over(held_out.parts, count).matrix
            total += np.concatenate(
                [
                    _test_errors(family, Triangle(training, _triangle(family).terms), test)
                    for family in families
                ]
            )
    return _by_model(families, total)


def _test_errors(family: Family, trained: Triangle, test: Floats) -> Floats:
    """NaN for a model with a column that only the held-out rows tell from the others."""
    ranks = np.searchsorted(trained.owners, [len(fit.terms) for fit in family.values()])
    coefficients = _leading(trained, ranks.tolist()) * trained.z[:, None]
    columns = test @ trained.orthonormal_recipe()
    errors = (columns[:, -1:] - columns[:, :-1] @ coefficients) * trained.factor.scale
    return np.where(ranks == [fit.rank for fit in family.values()], (errors**2).sum(axis=0), np.nan)


def _triangle(family: Family) -> Triangle:
    return next(iter(family.values())).triangle


def _leading(triangle: Triangle, ranks: list[int]) -> Floats:
    """A column for each rank, with ones for that many of the triangle's columns."""
    mask: Mask = np.arange(len(triangle.z))[:, None] < ranks
    return mask.astype(float)


def _by_model(families: Sequence[Family], sums: Floats) -> dict[int, float | None]:
    models = (at for family in families for at in family)
    return {
        at: float(total) if np.isfinite(total) else None
        for at, total in zip(models, sums, strict=True)
    }
