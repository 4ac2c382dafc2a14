"""One sandwich estimator for every kind of robust error.

In the coordinates of Q the bread is the identity, so the covariance is the meat alone: the
cross-products of sums of scores q·e. The kinds differ in what is summed. For HC1 and HC3 it is
one row, for clusters the rows of a cluster, and for Newey-West a moving window: windows of L + 1
rows hold two rows j apart L + 1 - j times, which are Bartlett's weights.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.model.fit.covariance import Covariance
from fitcheck.model.fit.fit import Fit, Projection, projections
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.splits import Layout

ErrorKind = Literal["classical", "hc1", "hc3", "hac", "cluster"]
MAX_CELLS = 2**27
_CELLS_AT_ONCE = 2**23


@dataclass(frozen=True)
class Errors:
    """The kind of standard errors."""

    kind: ErrorKind = "classical"
    lags: int = 0


def usual_lags(rows: int) -> int:
    """Newey and West's rule of thumb."""
    return int(4 * (rows / 100) ** (2 / 9))


class Meat:
    """Takes the scores of rows in their order."""

    def __init__(self, width: int, lags: int = 0) -> None:
        self._lags = lags
        self._products = np.zeros((width, width))
        self._last: Floats = np.zeros((lags, width))

    def add(self, scores: Floats) -> "Meat":
        if self._lags:
            scores = np.vstack([self._last, scores])
            self._last = scores[-self._lags :]
            running = np.vstack([np.zeros_like(scores[:1]), scores.cumsum(axis=0)])
            scores = running[self._lags + 1 :] - running[: -self._lags - 1]
        self._products += scores.T @ scores
        return self

    def finish(self) -> Floats:
        self.add(np.zeros_like(self._last))  # the windows that hang over the end
        return self._products / (self._lags + 1)


def scores_of(rows: Projection, kind: ErrorKind) -> Floats:
    return rows.columns * (rows.loo_errors if kind == "hc3" else rows.residuals)[:, None]


def classical(fit: Fit) -> Covariance:
    return Covariance(fit.variance, fit.df_resid)


def covariances(
    fits: Sequence[Fit], errors: Errors, layout: Layout, batches: Iterable[Cases]
) -> list[Covariance]:
    """`batches` are the fitted rows. They are read once, or again if the fits are many."""
    if errors.kind == "classical" or not fits:
        return list(map(classical, fits))
    is_clustered = errors.kind == "cluster"
    cells = layout.clusters * len(fits[0].factor.index) if is_clustered else 0
    if max(cells, sum(fit.rank**2 for fit in fits)) > MAX_CELLS:
        raise FitcheckError(
            f"These errors need more than the limit of {MAX_CELLS:,} sums.",
            "Use fewer features or models, or larger clusters.",
        )
    step = max(_CELLS_AT_ONCE // max(cells, *(fit.rank**2 for fit in fits), 1), 1)
    found = []
    for start in range(0, len(fits), step):
        some = fits[start : start + step]
        found += (
            _clustered(some, layout, batches) if is_clustered else _rowwise(some, errors, batches)
        )
    return [each if fit.rss else classical(fit) for fit, each in zip(fits, found, strict=True)]


def _rowwise(fits: Sequence[Fit], errors: Errors, batches: Iterable[Cases]) -> list[Covariance]:
    design, width = fits[0].factor.design, max(len(fit.triangle.kept) for fit in fits)
    meats = [Meat(fit.rank, errors.lags) for fit in fits]
    pinned = [np.zeros((0, fit.rank)) for fit in fits]
    parts = (part for cases in batches for part in design.slices(cases, width))
    for cases in parts:
        for number, projection in enumerate(projections(fits, cases)):
            meats[number].add(scores_of(projection, errors.kind))
            if errors.kind == "hc3":
                pinned[number] = np.vstack(
                    [pinned[number], projection.columns[projection.is_pinned]]
                )
    found = []
    for fit, meat, rows_pinned in zip(fits, meats, pinned, strict=True):
        correction = 1 if errors.kind == "hc3" else fit.factor.n / max(fit.df_resid, 1)
        found.append(Covariance(correction * meat.finish(), fit.df_resid, rows_pinned.T))
    return found


def _clustered(fits: Sequence[Fit], layout: Layout, batches: Iterable[Cases]) -> list[Covariance]:
    from fitcheck.model.fit.clusters import sums_by_cluster  # scipy.sparse is slow to import

    sums, count = sums_by_cluster(fits, layout, batches), layout.clusters
    found = []
    for number, fit in enumerate(fits):
        # As in fixest, labels inside the clusters do not count as coefficients here.
        nested = [t for t in fit.terms if t.is_plain and t.variables[0] in sums.nested]
        df_resid = max(fit.df_resid + sum(len(fit.columns[term]) for term in nested), 1)
        correction = count / (count - 1) * (fit.factor.n - 1) / df_resid
        meat = Meat(fit.rank).add(sums.scores[:, number] @ fit.to_columns).finish()
        found.append(Covariance(correction * meat, count - 1, None, sums.shares[[number, -1]]))
    return found
