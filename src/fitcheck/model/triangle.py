"""The triangular system of an ordered list of terms, with redundant columns set aside."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr_delete

from fitcheck.arrays import Floats
from fitcheck.model.factor import INTERCEPT, Columns, Factor
from fitcheck.model.rows import upper_triangle
from fitcheck.model.terms import Monomial, Term

_EPSILON = float(np.finfo(float).eps)
_SUSPECT = 1e-4
_ARITHMETIC = 1e-11
_SAVED_DIGITS = 1e-14  # spreadsheets and R save 15 digits


class Triangle:
    """R and Q'y of the terms' columns. Each leading block solves the model that ends there."""

    def __init__(self, factor: Factor, terms: Sequence[Term]) -> None:
        self.factor, self.terms = factor, tuple(terms)
        present: set[Monomial] = set()
        self.blocks: list[Columns] = []
        owners: list[int] = []
        for owner, term in [(-1, INTERCEPT)] * factor.intercept + list(enumerate(terms)):
            for monomial in term.ascending:
                self.blocks.append(factor.columns(monomial, present))
                owners += [owner] * len(self.blocks[-1].lengths)
                present.add(monomial)
        blocks = [*self.blocks, self.factor.target]
        self._magnitudes = np.concatenate([block.magnitudes for block in blocks])
        self.kept = list(range(len(owners)))
        self._r = upper_triangle(np.concatenate([block.values.T for block in blocks]).T)
        self._aliased: dict[int, Floats] = {}
        self._set_aside_redundant()
        self.all_owners = np.array(owners, np.intp)
        self.owners = self.all_owners[self.kept]
        """For each kept column the position of its term, or -1 for the intercept."""
        rank = len(self.kept)
        self.r, self.z = self._r[:rank, :rank], self._r[:rank, -1]
        self.alias_owners = self.all_owners[list(self._aliased)]
        self.aliased = np.zeros((rank, len(self._aliased)))
        """The redundant columns, in the coordinates of the kept ones."""
        for at, coordinates in enumerate(self._aliased.values()):
            self.aliased[: len(coordinates), at] = coordinates

    @cached_property
    def inverse(self) -> Floats:
        return lapack.dtrtri(self.r)[0] if len(self.r) else self.r

    @cached_property
    def values(self) -> Floats:
        """The kept columns, in the factor."""
        columns = [block.values for block in [*self.blocks, self.factor.target]]
        return np.hstack(columns)[:, self.kept]

    def rss(self, rank: int) -> float:
        """The residual sum of squares after this many columns, in the user's units."""
        left = float(np.linalg.norm(self._r[rank:, -1]))
        exact = rank >= self.factor.n or self._is_rounding(left, rank, -1, -1)
        return 0.0 if exact else (left * self.factor.scale) ** 2

    def orthonormal_recipe(self) -> Floats:
        """The columns of Q and then the target, as combinations of the design's columns."""
        blocks = [*self.blocks, self.factor.target]
        recipe = np.zeros((len(self.factor.index), len(self.all_owners) + 1))
        start = 0
        for block in blocks:
            own = start + np.arange(len(block.lengths))[:, None]
            recipe[block.expansion.index, own] = block.expansion.weights / block.lengths[:, None]
            start += len(own)
        return np.hstack([recipe[:, self.kept] @ self.inverse, recipe[:, -1:]])

    def _set_aside_redundant(self) -> None:
        at = 0
        rotations: Floats | None = None
        while at < len(self.kept):
            left = abs(self._r[at, at]) if at < min(len(self._r), self.factor.n) else 0
            if not self._is_rounding(left, at, at, self.kept[at]):
                at += 1
                continue
            column, coordinates = self.kept.pop(at), self._r[:at, at]
            real = np.abs(coordinates) > 2 * _EPSILON * self._magnitudes[column]
            self._aliased[column] = coordinates * real
            rotations = np.eye(len(self._r), order="F") if rotations is None else rotations
            rotations, self._r = qr_delete(
                rotations, self._r, at, which="col", overwrite_qr=True, check_finite=False
            )

    def _is_rounding(self, left: float, rank: int, at: int, column: int) -> bool:
        """Whether what `rank` columns leave of another is only rounding, ours or the data's."""
        magnitude = self._magnitudes[column]
        if left <= max(_ARITHMETIC, 2 * _EPSILON * magnitude):
            return True
        if left > _SUSPECT or not rank:
            return False
        multiples = lapack.dtrtrs(self._r[:rank, :rank], self._r[:rank, at])[0]
        rounded = magnitude + np.abs(multiples) @ self._magnitudes[self.kept[:rank]]
        return bool(left <= _SAVED_DIGITS * rounded)
