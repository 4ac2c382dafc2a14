"""How far the features of a model stand in for one another."""

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.design.compression import upper_triangle
from fitcheck.model.fit.coefficients import AsWritten
from fitcheck.model.fit.fit import Fit
from fitcheck.model.terms.term import Term


def variance_inflation(fit: Fit, written: AsWritten) -> dict[Term, float]:
    """Fox and Monette's generalised VIF, which for one column is the usual VIF."""
    centred, inverse = written.columns[fit.factor.intercept :], written.inverse
    return {
        term: float(np.exp(_log_volume(centred[:, columns]) + _log_volume(inverse[columns].T)))
        for term, columns in fit.columns.items()
        if columns
    }


def partial_correlations(fit: Fit, written: AsWritten) -> dict[Term, dict[Term, float]]:
    """For each pair of features, their strongest correlation with all the others held fixed."""
    terms = [term for term, columns in fit.columns.items() if columns]
    if not terms:
        return {}
    bases = np.hstack([np.linalg.qr(written.inverse[fit.columns[term]].T).Q for term in terms])
    starts = [fit.columns[term].start - fit.factor.intercept for term in terms]
    squares = np.add.reduceat(np.add.reduceat((bases.T @ bases) ** 2, starts), starts, axis=1)
    return {
        term: {other: value for other, value in zip(terms, row, strict=True) if other is not term}
        for term, row in zip(terms, np.sqrt(squares).tolist(), strict=True)
    }


def _log_volume(columns: Floats) -> float:
    """The log of the determinant of the columns' cross-products."""
    return float(2 * np.log(np.abs(upper_triangle(columns.copy()).diagonal())).sum())
