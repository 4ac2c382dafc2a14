"""How far the features of a model stand in for one another.

`inverse` is the inverse of the triangle of the terms as written, R times `basis`.
"""

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.fit import Fit
from fitcheck.model.rows import upper_triangle
from fitcheck.model.terms import Term


def variance_inflation(fit: Fit, basis: Floats, inverse: Floats) -> dict[Term, float]:
    """Fox and Monette's generalised VIF, which for one column is the usual VIF."""
    centred = (fit.triangle.r @ basis)[fit.triangle.factor.intercept :]
    return {
        term: float(np.exp(_log_volume(centred[:, own]) + _log_volume(inverse[own].T)))
        for term, own in fit.columns.items()
        if own
    }


def partial_correlations(fit: Fit, inverse: Floats) -> dict[Term, dict[Term, float]]:
    """For each pair of features, their strongest correlation with all the others held fixed."""
    terms = [term for term, own in fit.columns.items() if own]
    if not terms:
        return {}
    bases = np.hstack([np.linalg.qr(inverse[fit.columns[term]].T)[0] for term in terms])
    starts = [fit.columns[term].start - fit.triangle.factor.intercept for term in terms]
    squares = np.add.reduceat(np.add.reduceat((bases.T @ bases) ** 2, starts), starts, axis=1)
    return {
        term: {other: value for other, value in zip(terms, row, strict=True) if other is not term}
        for term, row in zip(terms, np.sqrt(squares).tolist(), strict=True)
    }


def _log_volume(columns: Floats) -> float:
    """The log of the determinant of the columns' cross-products."""
    return float(2 * np.log(np.abs(upper_triangle(columns.copy()).diagonal())).sum())
