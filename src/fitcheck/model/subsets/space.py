"""The features of a search, as two small matrices in which subsets are cheap to rate."""

from collections.abc import Sequence

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.fit import fit_of
from fitcheck.model.qr import QR, upper_triangle
from fitcheck.model.terms.term import Term, parts_of
from fitcheck.tolerances import GRAM_ERROR

NO_BOUND = 1e30
_UNRESOLVED = 1e12


class Space:
    """The free features, once the intercept and the kept ones are regressed out.

    Sums of squares here are shares of what the kept features leave. They come from
    cross-products, so they are trusted only to `slack`; winners are refitted from the QR.
    """

    def __init__(self, qr: QR, features: Sequence[Term], keep: Sequence[Term]) -> None:
        """`keep` holds any absorbed features, and the parts of all that it holds."""
        qr = qr.for_terms(keep)
        parts = parts_of(features)
        self.qr, self.features, self.keep = qr, features, keep
        self.base = fit_of(qr, self.keep)
        self.full = fit_of(qr, features)
        added = {
            term: self._added_columns(term, parts.get(term, []))
            for term in features
            if term not in keep
        }
        self.free = [
            term
            for term in added
            if all(added[each].size for each in [term, *parts.get(term, [])] if each in added)
        ]
        self.needs = np.zeros((len(self.free), len(self.free)), bool)
        """Whether feature i enters only with feature j."""
        for number, term in enumerate(self.free):
            if term in parts:
                self.needs[number] = [other in parts[term] for other in self.free]
        self.widths = np.array([added[term].shape[1] for term in self.free], np.intp)
        self.owners = np.repeat(np.arange(len(self.free)), self.widths)
        self.singular = self.base.rank + self.widths.sum() > self.full.rank
        self.columns = self._residual_columns([added[term] for term in self.free])
        self.gram: Floats = self.columns.T @ self.columns

    def inverse_gram(self) -> tuple[Floats, float]:
        """[[(X'X)⁻¹, β], [β', -RSS]] of the full model, and the slack for its rounding.

        A singular X'X gets the ridge at which its bias is no worse than the rounding it saves.
        If cross-products cannot resolve the features at all, the slack rules nothing out.
        """
        size = len(self.owners)
        inflation = self._inflation()
        ridge = np.sqrt(GRAM_ERROR / inflation) if self.singular else 0
        ridge_rows = np.sqrt(ridge) * np.diag([*np.ones(size), 0])
        r = upper_triangle(np.vstack([self.columns, ridge_rows]))
        inverse = np.linalg.inv(r[:size, :size])
        beta = inverse @ r[:size, -1]
        matrix = np.block([[inverse @ inverse.T, beta[:, None]], [beta, -(r[-1, -1] ** 2)]])
        slack = GRAM_ERROR * (5 + matrix.diagonal().max()) + 2 * ridge * inflation
        return matrix, float(slack) if inflation < _UNRESOLVED else NO_BOUND

    def _inflation(self) -> float:
        """The largest variance inflation among the columns that are not redundant."""
        triangle = fit_of(self.qr, [*self.keep, *self.free]).triangle
        free = slice(self.base.rank, None)
        lengths = np.linalg.norm(triangle.r[free, free], axis=0)
        return float(
            np.square(np.linalg.norm(triangle.inverse[free, free], axis=1) * lengths).max()
        )

    def least_df(self) -> Ints:
        """The fewest degrees of freedom that each feature takes in any subset."""
        if not self.singular:
            return self.widths
        return np.array(
            [
                1
                if width == 1 or self.needs[:, number].any()
                else max(1, self.full.directions([term], count_redundant=True).shape[1])
                for number, (term, width) in enumerate(zip(self.free, self.widths, strict=True))
            ]
        )

    def _added_columns(self, term: Term, parts: list[Term]) -> Floats:
        """The columns that a term adds to the kept features and its own parts."""
        fit = fit_of(self.qr, list(dict.fromkeys([*self.keep, *parts, term])))
        return fit.triangle.values[:, fit.columns[term]]

    def _residual_columns(self, blocks: list[Floats]) -> Floats:
        kept, target = self.base.triangle.values, self.qr.target.values
        r = upper_triangle(np.hstack([kept, *blocks, target]))
        residual = r[self.base.rank :, self.base.rank :]
        lengths = np.linalg.norm(residual, axis=0)
        columns: Floats = residual / np.where(lengths > 0, lengths, 1)
        return columns
