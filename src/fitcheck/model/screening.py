"""What further columns would add to a fit, without fitting any.

Columns V lower the RSS by s'G⁻¹s, where s = V'e and G is V'V less what the fit spans. One product,
X' diag(e) X, has s for every square and pair of some features, on all rows. G needs no such care:
on a large table it comes from a sample, so what is found here must be confirmed by a fit.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, largest
from fitcheck.model import randomness
from fitcheck.model.design import SLICE_CELLS
from fitcheck.model.fit import Fit, Residuals
from fitcheck.model.frame import Frame, Part
from fitcheck.model.terms.term import Variable
from fitcheck.threads import ordered_map
from fitcheck.tolerances import RIDGE, SPANNED

_SAMPLE_ROWS, _ROWS_PER_COLUMN = 4_000, 3
_MOST_FLOPS, _FEWEST_PAIRS = 1e8, 60
_EXTREME_ROWS, _MOST_CELLS = 200, 144
_FOR_SQUARES = 10
"""The fit spans far more of a square than of a product, which a first look cannot see."""


class Gain(NamedTuple):
    """The share of the RSS that a variable, or the product of two, would explain."""

    variables: tuple[Variable, ...]
    share: float
    df: int


class Block:
    """A variable's columns: its standardised values, or an indicator for each label."""

    def __init__(self, frame: Frame, variable: Variable, is_centred: bool = True) -> None:
        self.variable, self.frame, self.width = variable, frame, 1
        self.codes: Ints | None = None
        if frame.columns[variable].is_categorical:
            codes, labels = pd.factorize(frame.of(variable))
            self.codes, self.width = codes.astype(np.min_scalar_type(-len(labels))), len(labels)
        else:
            some = frame.of(variable, slice(None, None, len(frame) // _SAMPLE_ROWS + 1))
            self._centre, self._scale = some.mean() * is_centred, 1 / float(some.std() or 1)

    def write(self, part: Part, out: Floats) -> None:
        if self.codes is None:
            np.subtract(self.frame.of(self.variable, part), self._centre, out=out[0])
            out *= self._scale
        else:
            np.equal(np.arange(self.width)[:, None], self.codes[part], out=out)

    def sums(self, values: Floats) -> Floats:
        if self.codes is None:
            return np.array([(self.frame.of(self.variable) - self._centre) @ values * self._scale])
        return np.bincount(self.codes, values, self.width).astype(float)


class Screen:
    """For one fit and its residuals."""

    def __init__(self, fit: Fit, residuals: Residuals) -> None:
        self._fit, self._frame = fit, fit.qr.design.frame
        self._errors, self._rss = residuals.values, fit.variance * fit.df_resid
        if self._frame.weights:
            self._errors = self._errors * self._frame.root_weights
        self._sample, counts = _sample(fit, residuals.leverage)
        self._roots = self._frame.root_weights[self._sample] * np.sqrt(counts)
        q = fit.q_rows(self._sample) * np.sqrt(counts)[:, None]
        self._basis = q @ np.linalg.inv(np.linalg.cholesky(q.T @ q + RIDGE * np.eye(fit.rank))).T
        """The fit's columns on the sample, made orthonormal there."""

    def alone(self, blocks: Sequence[Block]) -> Iterator[Gain]:
        for block in blocks:
            columns, sums = _columns([block], self._sample, float), block.sums(self._errors)
            (share,), (df,) = self._gains(columns[None], sums[None])
            yield Gain((block.variable,), share, df)

    @np.errstate(over="ignore", invalid="ignore")
    def products(self, blocks: Sequence[Block]) -> list[Gain]:
        """Of each number with itself, and of each two. Of very many, the most promising."""
        if not blocks:
            return []
        sums, columns = self._moments(blocks), _columns(blocks, self._sample, float)
        widths = np.array([block.width for block in blocks])
        starts, found = widths.cumsum() - widths, []
        pairs = self._promising(sums, columns, starts, widths)
        for (one, other), alike in groupby(pairs, lambda pair: widths[list(pair)].tolist()):
            chosen = np.array(list(alike))
            left = starts[chosen[:, :1]] + np.arange(one).repeat(other)
            right = starts[chosen[:, 1:]] + np.tile(np.arange(other), one)
            gains = self._gains(columns[left] * columns[right], sums[left, right])
            variables = ((blocks[i].variable, blocks[j].variable) for i, j in chosen.tolist())
            found += list(map(Gain, variables, *gains))
        return found

    def _moments(self, blocks: Sequence[Block]) -> Floats:
        """X' diag(e) X. Single precision is enough to screen, and twice as fast."""

        def moments(start: int) -> Floats:
            columns = _columns(blocks, slice(start, start + size), np.float32)
            return columns * self._errors[start : start + size].astype(np.float32) @ columns.T

        size = max(SLICE_CELLS // 2 // sum(block.width for block in blocks), _SAMPLE_ROWS)
        parts = ordered_map(moments, range(0, len(self._frame), size))
        return np.nan_to_num(sum(parts, np.zeros(1)), posinf=0, neginf=0)

    def _promising(
        self, sums: Floats, columns: Floats, starts: Ints, widths: Ints
    ) -> list[tuple[int, int]]:
        """As many pairs as there is time for, sorted by their widths."""
        sizes = np.square(columns).sum(axis=1).clip(min=1)
        rough = np.add.reduceat(np.square(sums) / np.outer(sizes, sizes), starts)
        rough = np.add.reduceat(rough, starts, axis=1) / np.outer(widths, widths)
        np.fill_diagonal(rough, _FOR_SQUARES * rough.diagonal())
        is_possible = np.outer(widths, widths) <= _MOST_CELLS
        np.fill_diagonal(is_possible, widths == 1)
        one, other = np.nonzero(np.triu(is_possible))
        order = (-rough[one, other]).argsort(kind="stable")
        room = max(_MOST_FLOPS / (columns.shape[1] * (self._fit.rank + 1)), _FEWEST_PAIRS)
        order = order[: (widths[one] * widths[other])[order].cumsum().searchsorted(room) + 1]
        order = order[np.lexsort([widths[other[order]], widths[one[order]]])]
        return list(zip(one[order].tolist(), other[order].tolist(), strict=True))

    def _gains(self, columns: Floats, sums: Floats) -> tuple[list[float], list[int]]:
        """`columns` has the shape (candidates, their width, sample), and `sums` lacks the last."""
        columns = np.nan_to_num(columns * self._roots, copy=False)
        sizes = np.square(columns).sum(axis=(1, 2))[:, None]
        if self._fit.absorbed:
            columns = self._within(columns)
        spanned = (columns.reshape(-1, columns.shape[2]) @ self._basis).reshape(*sums.shape, -1)
        left, axes = np.linalg.eigh(np.nan_to_num(columns @ columns.mT - spanned @ spanned.mT))
        is_new = left > SPANNED * sizes
        gains = np.square(sums[:, None] @ axes)[:, 0] / np.where(is_new, left, np.inf)
        shares = gains.sum(axis=1) / self._rss
        return shares.tolist(), is_new.sum(axis=1).tolist()

    def _within(self, columns: Floats) -> Floats:
        """Less the means of the largest absorbed feature."""
        sizes = np.unique_counts(self._fit.qr.design.effects[0].codes[self._sample]).counts
        starts, roots = sizes.cumsum() - sizes, self._roots
        means = np.add.reduceat(columns * roots, starts, -1) / np.add.reduceat(roots**2, starts)
        return np.asarray(columns - means.repeat(sizes, -1) * roots)


def _sample(fit: Fit, leverage: Floats) -> tuple[Ints, Floats]:
    """Some rows, and how many each stands for. The extreme ones stand for themselves.

    Of absorbed labels it takes whole ones, in their order.
    """
    n, count, design = fit.qr.n, max(_SAMPLE_ROWS, _ROWS_PER_COLUMN * fit.rank), fit.qr.design
    if design.absorbed:
        codes = design.effects[0].codes
        rows = np.flatnonzero(codes <= count / n * len(design.absorbed[0]))[: 10 * count]
        return rows[codes[rows].argsort(kind="stable")], np.full(len(rows), n / len(rows))
    extreme = largest(leverage, _EXTREME_ROWS)
    others = np.setdiff1d(randomness.picks(n, count), extreme)
    counts = np.full(len(others), (n - len(extreme)) / max(len(others), 1))
    return np.r_[extreme, others], np.r_[np.ones(len(extreme)), counts]


def _columns(blocks: Sequence[Block], part: Part, kind: type) -> Floats:
    count = len(blocks[0].frame.rows[part])
    columns: Floats = np.empty((sum(block.width for block in blocks), count), kind)
    start = 0
    for block in blocks:
        block.write(part, columns[start : start + block.width])
        start += block.width
    return columns
