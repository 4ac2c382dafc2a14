"""Sums over the rows of each cluster, for several fits in one pass.

Scores are summed as design rows, which are narrow, and only the sums are turned to Q.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design.factor import Factor
from fitcheck.model.design.rows import ONE, DesignRows
from fitcheck.model.fit.fit import Fit
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.splits import Layout
from fitcheck.model.terms.term import Variable
from fitcheck.threads import ordered_map


class ClusterSums(NamedTuple):
    scores: Floats
    """By cluster, fit and design column."""
    shares: Floats
    """Each cluster's share of each fit's RSS, and last of the TSS."""
    nested: Collection[Variable]
    """Those with each label inside one cluster, as a state's own label is."""


class _Part(NamedTuple):
    """The sums of some rows, for the clusters that they hold."""

    cases: Cases
    clusters: Ints
    scores: Floats
    squares: Floats


def sums_by_cluster(fits: Sequence[Fit], layout: Layout, batches: Iterable[Cases]) -> ClusterSums:
    factor = fits[0].factor
    to_residuals = np.hstack([fit.to_residuals for fit in [*fits, Fit(fits[0].triangle, 0)]])

    def summed(cases: Cases) -> _Part:
        rows = factor.design.rows(cases)
        residuals = rows.times(factor.index, to_residuals)
        codes, clusters = pd.factorize(layout.clusters_of(cases))
        scores = _scores(factor, rows, residuals[:, :-1], codes, len(clusters))
        squares = np.array([np.bincount(codes, each**2) for each in residuals.T], float)
        return _Part(cases, clusters, scores, squares)

    scores = np.zeros((layout.clusters, len(fits), len(factor.index)))
    squares, nesting = np.zeros((len(fits) + 1, layout.clusters)), _Nesting(factor)
    parts = (part for cases in batches for part in factor.design.slices(cases, len(fits)))
    for part in ordered_map(summed, parts):
        scores[part.clusters] += part.scores
        squares[:, part.clusters] += part.squares
        nesting.add(part.cases, layout.clusters_of(part.cases))
    totals = squares.sum(axis=1, keepdims=True)
    return ClusterSums(scores, squares / np.where(totals > 0, totals, 1), nesting.homes)


def _scores(factor: Factor, rows: DesignRows, residuals: Floats, codes: Ints, count: int) -> Floats:
    """One sparse product: a row of the design adds to its cluster once for each fit."""
    fits, index = residuals.shape[1], factor.index
    targets = codes[:, None] * fits + np.arange(fits)
    starts = np.arange(0, targets.size + 1, fits)
    adder = csc_array((residuals.ravel(), targets.ravel(), starts), (count * fits, len(rows)))
    sums = np.zeros((count * fits, len(index)))
    sums[:, [index[key] for key in rows.keys]] = adder @ rows.values
    sums[:, index[ONE]] = adder @ rows.root_weights
    if rows.groups != (ONE,):
        columns = np.array([index[key] for key in rows.groups])[rows.group_of, None]
        np.add.at(sums, (targets, columns), residuals * rows.root_weights[:, None])
    return sums.reshape(count, fits, -1)


class _Nesting:
    """`homes` has the cluster of each label, for the variables that are nested so far."""

    def __init__(self, factor: Factor) -> None:
        labels = factor.specification.labels
        self._codes = {variable: np.sort(list(codes)) for variable, codes in labels.items()}
        self.homes = {variable: np.full(len(codes), -1) for variable, codes in labels.items()}

    def add(self, cases: Cases, clusters: Ints) -> None:
        for variable, homes in list(self.homes.items()):
            labels = np.searchsorted(self._codes[variable], cases.of(variable))
            is_new = homes[labels] < 0
            homes[labels[is_new]] = clusters[is_new]
            if (homes[labels] != clusters).any():
                del self.homes[variable]
