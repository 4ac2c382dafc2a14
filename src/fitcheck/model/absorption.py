"""Features of very many labels. They get no columns: their effects are taken out of all others.

The largest comes out by its group means. What that leaves of the others' normal equations, their
Schur complement, is sparse, and is solved by conjugate gradients for all columns at once. SciPy's
solver takes one column at a time. Its sparse matrices are imported on use, which is slow.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.model.frame import Frame
from fitcheck.model.terms.term import Variable
from fitcheck.notes import listed
from fitcheck.tolerances import CONVERGED, NO_VARIANCE

MANY_LABELS = 200
_SPARSE = 8
_MOST_STEPS = 50_000


@dataclass(frozen=True, eq=False)
class Factor:
    """A feature of many labels, or a product of labels, on the fitted rows."""

    variables: tuple[Variable, ...]
    codes: Ints
    levels: Floats
    """For each code, the value of each variable."""
    weights: Floats
    """Of each code's rows."""

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())


class Effects(NamedTuple):
    """What some rows owe to a factor. The code -1 takes a last row of zeros: the average."""

    codes: Ints
    values: Floats
    """A row for each code, and a column for each of the design's."""
    variances: Floats
    """Of each code's mean, in units of the errors' variance."""


def positions_in(levels: Floats, frame: Frame, variables: Sequence[Variable]) -> Ints:
    """The level of each row, or -1 if it is new."""
    rows = pd.MultiIndex.from_arrays([frame.of(variable) for variable in variables])
    return pd.MultiIndex.from_arrays(list(levels.T)).get_indexer(rows)


def table_of(rows: Ints, columns: Ints, values: Floats) -> Any:
    """The sum of the values for each pair of codes, as a sparse matrix."""
    from scipy import sparse

    return sparse.coo_array((values, (rows, columns)))


def is_nested(codes: Ints, groups: Ints) -> bool:
    """Whether each label lies inside one group, as a city does in its state."""
    homes = np.empty(codes.max() + 1, groups.dtype)
    homes[codes] = groups
    return bool((homes[codes] == groups).all())


def finest(factors: Sequence[Factor]) -> list[Factor]:
    """The largest first, and without those that another one spans."""
    kept: list[Factor] = []
    for factor in sorted(factors, key=len, reverse=True):
        if not any(is_nested(other.codes, factor.codes) for other in kept):
            kept.append(factor)
    return kept


def absorb(
    factors: Sequence[Factor], sums: Sequence[Floats], weights: Floats, lengths: Floats
) -> tuple[list[Effects], int]:
    """The effects of each factor about their mean, and the degrees of freedom beside that mean.

    `sums` has each factor's weighted sums of the columns, and `lengths` their own sizes.
    """
    first, *others = factors
    found, df = [sums[0] / first.weights[:, None]], len(first) - 1
    if others:
        from scipy import sparse

        tables = [[_table(a, b, weights) for b in others] for a in factors]
        cross, own = sparse.hstack(tables[0], "csr"), sparse.block_array(tables[1:], format="csr")
        left = np.vstack(sums[1:]) - cross.T @ found[0]
        if (solution := _solved(cross, own, first.weights, left, lengths)) is None:
            names = listed(":".join(v.name for v in each.variables) for each in factors)
            raise FitcheckError(
                f"The effects of {names} did not converge, as few rows connect their labels.",
                "Leave one out, or use their product.",
            )
        found[0] -= cross @ solution / first.weights[:, None]
        found += np.split(solution, np.cumsum([len(each) for each in others])[:-1])
        for number, factor in enumerate(others):
            df += len(factor) - max(_components(row[number]) for row in tables[: number + 1])
    return [_about_mean(*pair) for pair in zip(factors, found, strict=True)], df


def effects_on(frame: Frame, factor: Factor, fitted: Effects) -> Iterator[Effects]:
    """For other rows. A new combination of known labels gets the average effect of each."""
    codes = positions_in(factor.levels, frame, factor.variables)
    yield fitted._replace(codes=codes)
    if len(factor.variables) > 1:
        weighted = pd.DataFrame(fitted.values[:-1] * factor.weights[:, None])
        for variable, labels in zip(factor.variables, factor.levels.T, strict=True):
            weights = pd.Series(factor.weights).groupby(labels).sum()
            means = weighted.groupby(labels).sum().div(weights, axis=0)
            own = np.where(codes < 0, means.index.get_indexer(pd.Index(frame.of(variable))), -1)
            yield Effects(own, _with_zeros(means.to_numpy()), _with_zeros(1 / weights.to_numpy()))


def _table(rows: Factor, columns: Factor, weights: Floats) -> Any:
    """The weight that each pair of their labels shares."""
    from scipy import sparse

    if rows is columns:
        return sparse.diags_array(rows.weights)
    return table_of(rows.codes, columns.codes, weights).tocsr()


def _components(table: Any) -> int:
    """Each set of labels that no row links to the rest leaves one effect undetermined."""
    from scipy import sparse

    graph = sparse.block_array([[None, table], [sparse.coo_array(table.T.shape), None]])
    return int(sparse.csgraph.connected_components(graph, directed=False)[0])


def _solved(cross: Any, own: Any, weights: Floats, sums: Floats, lengths: Floats) -> Floats | None:
    """The Schur complement is made only where it is hardly larger than its parts."""
    shares = cross.multiply(1 / weights[:, None]).tocsr()
    diagonal = own.diagonal() - cross.multiply(shares).sum(axis=0)
    is_linked = diagonal > NO_VARIANCE * own.diagonal()
    scaling = np.where(is_linked, 1 / np.where(is_linked, diagonal, 1), 0)[:, None]
    if np.square(np.diff(cross.indptr), dtype=float).sum() < _SPARSE * cross.nnz:
        return _conjugate_gradients((own - cross.T @ shares).dot, scaling, sums, lengths)
    return _conjugate_gradients(lambda x: own @ x - cross.T @ (shares @ x), scaling, sums, lengths)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], scaling: Floats, targets: Floats, lengths: Floats
) -> Floats | None:
    """Hestenes and Stiefel's method, scaled by the diagonal. None if it does not converge."""
    solution, residual = np.zeros_like(targets), targets.copy()
    direction = scaling * residual
    size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(min(10 * len(targets), _MOST_STEPS)):
        if not (is_open := size > (CONVERGED * lengths) ** 2).any():
            return solution
        moved = times(direction)
        step = size / np.where(is_open, np.einsum("ij,ij->j", direction, moved), np.inf)
        solution += step * direction
        residual -= step * moved
        scaled, before = scaling * residual, size
        size = np.einsum("ij,ij->j", residual, scaled)
        direction = scaled + size / np.where(is_open, before, np.inf) * direction
    return None


def _about_mean(factor: Factor, values: Floats) -> Effects:
    values = values - factor.weights @ values / factor.total
    return Effects(factor.codes, _with_zeros(values), _with_zeros(1 / factor.weights))


def _with_zeros(values: Floats) -> Floats:
    """Stored by rows, or each `take` of some would first copy them all."""
    return np.ascontiguousarray(np.concatenate([values, np.zeros_like(values[:1])]))
