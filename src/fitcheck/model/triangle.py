"""The triangular system of an ordered list of terms, with redundant columns set aside.

With X = QR, least squares on the columns of Q has the coefficients Q'y, called `effects` as in
R. Those of X are R⁻¹Q'y, and each leading block solves the model that ends there.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr_delete

from fitcheck.arrays import Floats
from fitcheck.model.qr import INTERCEPT, QR, ModelColumns, upper_triangle
from fitcheck.model.terms.term import Monomial, Term
from fitcheck.tolerances import EPSILON, SURELY_INDEPENDENT

_TARGET = -1


class Triangle:
    """Columns have unit length, the target too."""

    def __init__(self, qr: QR, terms: Sequence[Term]) -> None:
        self.qr, self.terms = qr, tuple(terms)
        self._room = qr.n - qr.absorbed_df
        self.blocks: list[ModelColumns] = []
        self.all_owners = np.array(self._gather_columns(), np.intp)
        self._blocks_and_target = blocks = [*self.blocks, qr.target]
        self._magnitudes = np.concatenate([block.magnitudes for block in blocks])
        self.kept = list(range(len(self.all_owners)))
        self._r = upper_triangle(np.concatenate([block.values.T for block in blocks]).T)
        aliased = self._set_aside_redundant()
        self.owners = self.all_owners[self.kept]
        """For each kept column the position of its term, or -1 for the intercept."""
        rank = len(self.kept)
        self.r, self.effects = self._r[:rank, :rank], self._r[:rank, _TARGET]
        self.redundant = list(aliased)
        self.alias_owners = self.all_owners[self.redundant]
        self.aliased = np.zeros((rank, len(aliased)))
        """The redundant columns, in the coordinates of Q."""
        for column, coordinates in enumerate(aliased.values()):
            self.aliased[: len(coordinates), column] = coordinates

    @cached_property
    def inverse(self) -> Floats:
        return lapack.dtrtri(self.r)[0] if len(self.r) else self.r

    @cached_property
    def values(self) -> Floats:
        """The kept columns, in R."""
        return np.hstack([block.values for block in self._blocks_and_target])[:, self.kept]

    @cached_property
    def from_design(self) -> Floats:
        """Design rows times this are rows of Q, and then the target."""
        matrix = self._from_design
        return np.hstack([matrix[:, self.kept] @ self.inverse, matrix[:, _TARGET:]])

    @cached_property
    def null_space(self) -> Floats:
        """Design rows times this are what each redundant column has of its own: nothing."""
        return self._from_design[:, self.redundant] - self.from_design[:, :_TARGET] @ self.aliased

    @property
    def _from_design(self) -> Floats:
        matrix = np.zeros((self.qr.design.width, len(self.all_owners) + 1))
        start = 0
        for block in self._blocks_and_target:
            columns = start + np.arange(len(block.lengths))[:, None]
            expansion = block.expansion
            matrix[expansion.index, columns] = expansion.weights / block.lengths[:, None]
            start += len(columns)
        return matrix

    def rss(self, rank: int) -> float:
        """The residual sum of squares after this many columns, in the user's units."""
        left = float(np.linalg.norm(self._r[rank:, _TARGET]))
        is_exact = rank >= self._room or self._is_rounding(left, rank, _TARGET, _TARGET)
        return 0.0 if is_exact else (left * self.qr.scale) ** 2

    def _gather_columns(self) -> list[int]:
        """Fills `blocks`, and returns the owner of each column."""
        present: set[Monomial] = set()
        owners: list[int] = []
        terms = [INTERCEPT, *self.terms] if self.qr.intercept else self.terms
        for owner, term in enumerate(terms, -1 if self.qr.intercept else 0):
            for monomial in [] if self.qr.absorbs(term) else term.ascending:
                self.blocks.append(self.qr.columns(monomial, present))
                owners += [owner] * len(self.blocks[-1].lengths)
                present.add(monomial)
        return owners

    def _set_aside_redundant(self) -> dict[int, Floats]:
        """Left to right, delete each column of which earlier ones leave only rounding."""
        aliased, rank = {}, 0
        rotations: Floats | None = None
        while rank < len(self.kept):
            left = abs(self._r[rank, rank]) if rank < min(len(self._r), self._room) else 0
            if not self._is_rounding(left, rank, rank, self.kept[rank]):
                rank += 1
                continue
            column, coordinates = self.kept.pop(rank), self._r[:rank, rank]
            is_real = np.abs(coordinates) > 2 * EPSILON * self._magnitudes[column]
            aliased[column] = np.where(is_real, coordinates, 0)
            rotations = np.eye(len(self._r), order="F") if rotations is None else rotations
            rotations, self._r = qr_delete(
                rotations, self._r, rank, which="col", overwrite_qr=True, check_finite=False
            )
        return aliased

    def _is_rounding(self, left: float, rank: int, place: int, column: int) -> bool:
        """Whether what `rank` columns leave of another is only rounding, ours or the data's.

        The other one stands at `place` in R now, and was `column` at first.
        """
        if left <= max(self.qr.error, 2 * EPSILON * self._magnitudes[column]):
            return True
        if left > SURELY_INDEPENDENT or not rank:
            return False
        multiples = lapack.dtrtrs(self._r[:rank, :rank], self._r[:rank, place])[0]
        errors = self._data_errors
        return bool(left <= errors[column] + np.abs(multiples) @ errors[self.kept[:rank]])

    @cached_property
    def _data_errors(self) -> Floats:
        rounding_of = self.qr.design.rounding_of
        blocks = self._blocks_and_target
        return np.concatenate([each.magnitudes * rounding_of(each.monomial) for each in blocks])
