"""Rows of the design matrix, and the orthogonal folding that makes them few."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np
from scipy.linalg import lapack

from fitcheck.arrays import Floats, Ints
from fitcheck.model.terms import Monomial
from fitcheck.reading.limits import MAX_MODEL_COLUMNS, too_many_columns

Key = tuple[Monomial, tuple[str, ...]]
"""A column of the design: a monomial, and a label for each of its text columns."""
T = TypeVar("T")
ONE: Key = ((), ())
_TALL = 4


@dataclass(frozen=True)
class Rows:
    """Weighted rows. The widest text column is held as group numbers, not as indicators."""

    keys: tuple[Key, ...]
    values: Floats
    groups: tuple[Key, ...]
    member: Ints
    root: Floats
    """The intercept's column, √weight. A row's group indicator has the same value."""

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, rows: slice) -> "Rows":
        values, member, root = self.values[rows], self.member[rows], self.root[rows]
        return replace(self, values=values, member=member, root=root)

    def take(self, rows: Ints) -> "Rows":
        values = self.values.T.take(rows, axis=1).T
        return replace(self, values=values, member=self.member[rows], root=self.root[rows])

    def times(self, index: dict[Key, int], matrix: Floats) -> Floats:
        """These rows times a matrix that has a row for each key of the index."""
        by_group = matrix[[index[key] for key in self.groups]]
        if self.groups != (ONE,):
            by_group = (by_group + matrix[index[ONE]])[self.member]
        product: Floats = self.values @ matrix[[index[key] for key in self.keys]]
        product += self.root[:, None] * by_group
        return product

    def dense(self, index: dict[Key, int]) -> Floats:
        """These rows with a column for each key of the index."""
        matrix = np.zeros((len(self), len(index)), order="F")
        matrix[:, [index[key] for key in self.keys]] = self.values
        columns = np.array([index[key] for key in self.groups])
        matrix[np.arange(len(self)), columns[self.member]] = self.root
        matrix[:, index[ONE]] = self.root
        return matrix


class Pile:
    """Collects rows, and folds them whenever they far outnumber their columns."""

    def __init__(self) -> None:
        self.parts: list[Rows] = []

    def add(self, rows: Rows) -> None:
        if len(rows):
            self.parts.append(rows)
            width = max(len(part.keys) + len(part.groups) for part in self.parts)
            if sum(map(len, self.parts)) > _TALL * width:
                self.parts = [fold(self.parts)]


def fold(parts: Sequence[Rows]) -> Rows:
    """Few rows with the same cross-products: one per group, and a triangle for the rest.

    Taking out group means is the part of the QR factorisation that the indicators would do,
    at the price of one column however many groups there are.
    """
    rows = parts[0] if len(parts) == 1 else _stack(parts)
    count = len(rows.groups)
    weights = np.bincount(rows.member, rows.root**2, count)
    divisors = np.where(weights > 0, weights, 1)
    if count == 1:
        means = (rows.root @ rows.values)[:, None] / divisors
        within = means * rows.root
    else:
        cells = rows.member + count * np.arange(len(rows.keys))[:, None]
        sums = np.bincount(cells.ravel(), (rows.values.T * rows.root).ravel(), count * len(cells))
        means = sums.reshape(-1, count) / divisors
        within = means.take(rows.member, axis=1)
        within *= rows.root
    triangle = upper_triangle(np.subtract(rows.values.T, within, out=within).T)
    roots, zeros = np.sqrt(weights), np.zeros(len(triangle), np.intp)
    return Rows(
        rows.keys,
        np.vstack([(means * roots).T, triangle]),
        rows.groups,
        np.concatenate([np.arange(count), zeros]),
        np.concatenate([roots, zeros]),
    )


def upper_triangle(matrix: Floats) -> Floats:
    """R of the QR factorisation. Overwrites the matrix; unlike NumPy's, releases the GIL."""
    width = matrix.shape[1]
    packed = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)[0]
    triangle: Floats = np.triu(packed[:width])
    return triangle


def check_width(keys: Iterable[Key]) -> None:
    """Refuse more model columns than the limit, the target and the intercept aside."""
    if sum(key != ONE for key in keys) - 1 > MAX_MODEL_COLUMNS:
        raise too_many_columns()


def numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: at for at, item in enumerate(dict.fromkeys(items))}


def _stack(parts: Sequence[Rows]) -> Rows:
    keys = numbered(chain.from_iterable(part.keys for part in parts))
    groups = numbered(chain.from_iterable(part.groups for part in parts))
    check_width(chain(keys, groups))
    values = np.zeros((len(keys), sum(map(len, parts))))
    start = 0
    for part in parts:
        values[[keys[key] for key in part.keys], start : start + len(part)] = part.values.T
        start += len(part)
    members = [np.array([groups[key] for key in part.groups])[part.member] for part in parts]
    roots = [part.root for part in parts]
    return Rows(
        tuple(keys), values.T, tuple(groups), np.concatenate(members), np.concatenate(roots)
    )
