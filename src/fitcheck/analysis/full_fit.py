"""One model on all its rows, as a statsmodels result."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import (
    OLS,
    WLS,
    OLSResults,
    RegressionResults,
    RegressionResultsWrapper,
)

from fitcheck.analysis.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model.coefficients import column_names, literal_basis
from fitcheck.model.fit import Fit

_SLICE_CELLS = 2**17


@dataclass(frozen=True)
class FullFit:
    """The rows of a model, in orthonormal columns and times the roots of their weights.

    statsmodels is given those, since on raw columns it silently loses digits or whole features.
    """

    fit: Fit
    columns: Floats
    target: Floats
    """Shifted by `offset`, then divided by the factor's scale."""
    root: Floats
    lines: Ints
    positions: Ints
    weighted: bool
    robust: bool

    @cached_property
    def result(self) -> Any:
        model = OLS(self.target, self.columns, hasconst=False)
        return _solved(model, self.columns.T, self.fit.triangle.z, robust=False)

    @cached_property
    def leverage(self) -> Floats:
        leverage: Floats = np.einsum("ij,ij->i", self.columns, self.columns)
        return leverage

    @cached_property
    def basis(self) -> Floats:
        return literal_basis(self.fit.triangle)

    @cached_property
    def to_literal(self) -> Floats:
        """Turns coefficients of the orthonormal columns into those of the terms as written."""
        return np.linalg.solve(self.basis, self.fit.triangle.inverse)

    @cached_property
    def estimates(self) -> Floats:
        """The coefficients of the terms as written."""
        estimates: Floats = self.to_literal @ self.fit.triangle.z * self.fit.triangle.factor.scale
        estimates[0] += self.offset
        return estimates

    @property
    def offset(self) -> float:
        factor = self.fit.triangle.factor
        return factor.design.scaling[factor.design.target.atoms[0]][0] * factor.intercept

    def slices(self) -> Iterator[slice]:
        """The rows in parts, so that no step copies all of the columns."""
        step = max(_SLICE_CELLS // self.fit.rank, 4 * self.fit.rank)
        return (slice(start, start + step) for start in range(0, len(self.root), step))

    def actual(self, rows: Ints | slice = slice(None)) -> Floats:
        return self.target[rows] / self.root[rows] * self.fit.triangle.factor.scale + self.offset

    def in_user_units(self) -> Any:
        """The statsmodels result for the terms as written, indexed by row position."""
        factor = self.fit.triangle.factor
        names = column_names(self.fit.triangle)
        literal = self.columns @ (self.fit.triangle.r @ self.basis) / self.root[:, None]
        exog = pd.DataFrame(literal, self.positions, names)
        if factor.intercept:
            exog.iloc[:, 0] = 1.0
        endog = pd.Series(self.actual(), self.positions, name=factor.design.target.name)
        settings: dict[str, Any] = {"hasconst": factor.intercept}
        model = (
            WLS(endog, exog, self.root**2, **settings)
            if self.weighted
            else OLS(endog, exog, **settings)
        )
        return _solved(model, self.to_literal @ self.columns.T, self.estimates, self.robust)


def _solved(model: Any, pseudoinverse: Floats, estimates: Floats, robust: bool) -> Any:
    """What model.fit() returns, but from our solution: fit() would take an SVD of all rows."""
    model.rank, model.pinv_wexog = len(estimates), pseudoinverse
    result = (OLSResults if isinstance(model, OLS) else RegressionResults)(
        model,
        estimates,
        pseudoinverse @ pseudoinverse.T,
        cov_type="HC3" if robust else "nonrobust",
        use_t=True,
    )
    return RegressionResultsWrapper(result)


def full_fit(study: Study, fit: Fit, robust: bool) -> FullFit:
    triangle, n = fit.triangle, study.factor.n
    recipe = triangle.orthonormal_recipe()
    columns, target, root = np.empty((n, fit.rank), order="F"), np.empty(n), np.empty(n)
    lines, positions = np.empty(n, np.intp), np.empty(n, np.intp)
    start = 0
    for kept in study.kept:
        rows = slice(start, start := start + len(kept.rows))
        product = kept.rows.times(study.factor.index, recipe)
        columns[rows], target[rows], root[rows] = product[:, :-1], product[:, -1], kept.rows.root
        lines[rows], positions[rows] = kept.lines, kept.positions
    return FullFit(fit, columns, target, root, lines, positions, bool(study.weights), robust)
