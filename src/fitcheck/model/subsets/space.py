"""The features of a search, as two small matrices in which subsets are cheap to rate."""

from collections.abc import Sequence

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.factor import Factor
from fitcheck.model.fit import fit_of
from fitcheck.model.rows import upper_triangle
from fitcheck.model.terms import Term, parts_of

NO_BOUND = 1e30
_ROUNDING = 2e-15
_UNRESOLVED = 1e12


class Space:
    """The free features, once the intercept and the kept ones are regressed out.

    Sums of squares here are shares of what the kept features leave. They come from
    cross-products, so they are trusted only to `slack`; winners are refitted from the factor.
    """

    def __init__(self, factor: Factor, features: Sequence[Term], keep: Sequence[Term]) -> None:
        parts = parts_of(features)
        forced = {*keep, *(part for term in keep for part in parts.get(term, []))}
        self.factor, self.features = factor, features
        self.keep = [term for term in features if term in forced]
        self.base = fit_of(factor, self.keep)
        self.full = fit_of(factor, features)
        own = {
            term: self._own_columns(term, parts.get(term, []))
            for term in features
            if term not in forced
        }
        self.free = [
            term
            for term in own
            if all(own[each].size for each in [term, *parts.get(term, [])] if each in own)
        ]
        self.needs = np.zeros((len(self.free), len(self.free)), bool)
        """Whether feature i enters only with feature j."""
        for at, term in enumerate(self.free):
            if term in parts:
                self.needs[at] = [other in parts[term] for other in self.free]
        self.widths = np.array([own[term].shape[1] for term in self.free], np.intp)
        self.owners = np.repeat(np.arange(len(self.free)), self.widths)
        self.singular = self.base.rank + self.widths.sum() > self.full.rank
        self.columns = self._residual_columns([own[term] for term in self.free])
        self.gram: Floats = self.columns.T @ self.columns

    def inverse_gram(self) -> tuple[Floats, float]:
        """[[(X'X)⁻¹, β], [β', -RSS]] of the full model, and the slack for its rounding.

        A singular X'X gets the ridge at which its bias is no worse than the rounding it saves.
        If cross-products cannot resolve the features at all, the slack rules nothing out.
        """
        size = len(self.owners)
        inflation = self._inflation()
        ridge = np.sqrt(_ROUNDING / inflation) if self.singular else 0
        added = np.sqrt(ridge) * np.eye(size + 1, size + 1) * (np.arange(size + 1) < size)
        r = upper_triangle(np.vstack([self.columns, added]))
        inverse = np.linalg.inv(r[:size, :size])
        beta = inverse @ r[:size, -1]
        matrix = np.block([[inverse @ inverse.T, beta[:, None]], [beta, -(r[-1, -1] ** 2)]])
        slack = _ROUNDING * (5 + matrix.diagonal().max()) + 2 * ridge * inflation
        return matrix, float(slack) if inflation < _UNRESOLVED else NO_BOUND

    def _inflation(self) -> float:
        """The largest variance inflation among the columns that are not redundant."""
        triangle = fit_of(self.factor, [*self.keep, *self.free]).triangle
        own = slice(self.base.rank, None)
        lengths = np.linalg.norm(triangle.r[own, own], axis=0)
        return float(np.square(np.linalg.norm(triangle.inverse[own, own], axis=1) * lengths).max())

    def least_df(self) -> Ints:
        """The fewest degrees of freedom that each feature takes in any subset."""
        if not self.singular:
            return self.widths
        return np.array(
            [
                1
                if width == 1 or self.needs[:, at].any()
                else max(1, self.full.loss_without([term], count_redundant=True)[1])
                for at, (term, width) in enumerate(zip(self.free, self.widths, strict=True))
            ]
        )

    def _own_columns(self, term: Term, parts: list[Term]) -> Floats:
        """The columns that a term adds to the kept features and its own parts."""
        fit = fit_of(self.factor, list(dict.fromkeys([*self.keep, *parts, term])))
        return fit.triangle.values[:, fit.columns[term]]

    def _residual_columns(self, blocks: list[Floats]) -> Floats:
        kept, target = self.base.triangle.values, self.factor.target.values
        r = upper_triangle(np.hstack([kept, *blocks, target]))
        residual = r[self.base.rank :, self.base.rank :]
        lengths = np.linalg.norm(residual, axis=0)
        columns: Floats = residual / np.where(lengths > 0, lengths, 1)
        return columns
