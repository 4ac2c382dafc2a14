"""Many rows as few with the same cross-products: a tall-skinny QR factorisation, block by block.

If A = QR then A'A = R'R, so least squares cannot tell R from A. Stacking the R of two blocks and
factoring again gives the R of both, and no cross-product is ever formed, which would halve the
digits.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from fitcheck.arrays import Floats
from fitcheck.model.design.rows import DesignRows, stacked

_TALL = 4


class Accumulator:
    """Collects rows, and compresses them whenever they far outnumber their columns."""

    def __init__(self) -> None:
        self.parts: list[DesignRows] = []

    def add(self, rows: DesignRows) -> None:
        width = max(len(part.keys) + len(part.groups) for part in [*self.parts, rows])
        # Tall rows are not copied just to stack them on the few that are here.
        self.parts.append(compressed([rows]) if len(rows) > _TALL * width else rows)
        if sum(map(len, self.parts)) > _TALL * width:
            self.parts = [compressed(self.parts)]


def compressed(parts: Sequence[DesignRows]) -> DesignRows:
    """A row for each group, with its means, and a triangle for what the means leave.

    Taking out group means is the part of the factorisation that the indicators would do.
    """
    rows = stacked(parts)
    count, root_weights = len(rows.groups), rows.root_weights
    group_weights = np.bincount(rows.group_of, root_weights**2, count)
    divisors = np.where(group_weights > 0, group_weights, 1)
    if count == 1:
        means = (root_weights @ rows.values)[:, None] / divisors
        fitted = means * root_weights
    else:
        cells = rows.group_of + count * np.arange(len(rows.keys))[:, None]
        weighted = rows.values.T * root_weights
        sums = np.bincount(cells.ravel(), weighted.ravel(), count * len(cells))
        means = sums.reshape(-1, count) / divisors
        fitted = means.take(rows.group_of, axis=1)
        fitted *= root_weights
    triangle = upper_triangle(np.subtract(rows.values.T, fitted, out=fitted).T)
    group_roots, zeros = np.sqrt(group_weights), np.zeros(len(triangle), np.intp)
    return DesignRows(
        rows.keys,
        np.vstack([(means * group_roots).T, triangle]),
        rows.groups,
        np.concatenate([np.arange(count), zeros]),
        np.concatenate([group_roots, zeros]),
    )


def upper_triangle(matrix: Floats) -> Floats:
    """R of the QR factorisation. Overwrites the matrix; unlike NumPy's, releases the GIL."""
    width = matrix.shape[1]
    packed = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)[0]
    triangle: Floats = np.triu(packed[:width])
    return triangle
