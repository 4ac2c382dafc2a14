"""The covariance of a fit's effects, and Wald tests from it.

One sandwich estimator serves every kind of robust error. In the coordinates of Q the bread is the
identity, so the covariance is the meat alone: the cross-products of sums of scores q·e. The kinds
differ in what is summed. For HC1 and HC3 it is one row, for clusters the rows of a cluster, and
for Newey-West a moving window: windows of L + 1 rows hold two rows j apart L + 1 - j times, which
are Bartlett's weights. Driscoll and Kraay's errors move that window over the sums of each period.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc

from fitcheck import metrics
from fitcheck.arrays import Floats, Ints, combinations_of
from fitcheck.errors import FitcheckError
from fitcheck.model.absorption import is_nested
from fitcheck.model.fit import Fit, Residuals, fit_of, residuals_of
from fitcheck.model.frame import Part
from fitcheck.model.structure import Structure
from fitcheck.tolerances import NO_VARIANCE, QR_ERROR

ErrorKind = Literal["classical", "hc1", "hc3", "hac", "cluster"]
MAX_CELLS = 2**27


class Test(NamedTuple):
    """None where the errors cannot support it."""

    f: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Covariance:
    """In the coordinates of Q, where the classical one is σ² times the identity."""

    matrix: Floats | float
    df: int
    """The degrees of freedom of its t and F tests."""
    unknown: Floats | None = None
    """Columns along which no variance can be estimated: HC3's rows of leverage 1."""

    @property
    def is_classical(self) -> bool:
        return isinstance(self.matrix, float)

    def variances(self, directions: Floats) -> Floats:
        """Of the effects along these columns, with NaN where it is unknown or 0."""
        variances = np.einsum("ij,ij->j", directions, np.dot(self.matrix, directions))
        lengths = np.einsum("ij,ij->j", directions, directions)
        is_known = variances > QR_ERROR**2 * self._largest * lengths
        if self.unknown is not None:
            is_known &= np.square(self.unknown.T @ directions).sum(axis=0) < NO_VARIANCE * lengths
        return np.where(is_known, variances, np.nan)

    def test(self, effects: Floats, directions: Floats) -> Test:
        """Wald's test that the effects are 0 along these orthonormal directions."""
        count, along = directions.shape[1], effects @ directions
        if not count or self.df < 1 or np.isnan(self.variances(directions)).any():
            return Test()
        variances, axes = np.linalg.eigh(directions.T @ np.dot(self.matrix, directions))
        if variances[0] <= NO_VARIANCE * variances[-1]:
            return Test()
        f = float((np.square(along @ axes) / variances).sum()) / count
        return Test(f, f_p_value(f, count, self.df))

    @cached_property
    def _largest(self) -> float:
        return float(np.max(self.matrix, initial=0))


def f_test(gain: float, df: int, rss: float, df_resid: int) -> Test:
    f = metrics.f_statistic(gain, df, rss, df_resid)
    return Test(f, f_p_value(f, df, df_resid))


def f_p_value(f: float | None, df: float, df_resid: float) -> float | None:
    return None if f is None else float(fdtrc(df, df_resid, f))


@dataclass(frozen=True, eq=False)
class Errors:
    """The kind of standard errors."""

    kind: ErrorKind = "classical"
    lags: int = 0
    groups: tuple[Ints, ...] = ()
    """The codes of each way of clustering, or of a panel's periods."""

    @cached_property
    def group_count(self) -> int:
        """Of two ways, the smaller."""
        return min((int(codes.max()) + 1 for codes in self.groups), default=0)


def usual_lags(rows: int) -> int:
    """Newey and West's rule of thumb."""
    return int(4 * (rows / 100) ** (2 / 9))


def meat(scores: Floats, lags: int = 0) -> Floats:
    """`scores` has a row for each column. With lags, their order must be that of time."""
    if lags:
        running = np.pad(scores, ((0, 0), (lags + 1, lags))).cumsum(axis=1)
        scores = running[:, lags + 1 :] - running[:, : -lags - 1]
    return np.asarray(scores @ scores.T / (lags + 1))


def classical(fit: Fit) -> Covariance:
    return Covariance(fit.variance, fit.df_resid)


def covariances(fits: Sequence[Fit], errors: Errors, structure: Structure) -> list[Covariance]:
    if errors.kind == "classical" or not fits:
        return list(map(classical, fits))
    cells = max((int(codes.max()) for codes in errors.groups), default=0) * fits[0].qr.design.width
    if max(cells, sum(fit.rank**2 for fit in fits)) > MAX_CELLS:
        raise FitcheckError(
            f"These errors need more than the limit of {MAX_CELLS:,} sums.",
            "Use fewer features or models, or larger clusters.",
        )
    return [
        covariance_of(fit, residuals, errors, structure)
        for fit, residuals in zip(fits, residuals_of(fits, errors.kind == "hc3"), strict=True)
    ]


def covariance_of(
    fit: Fit, residuals: Residuals, errors: Errors, structure: Structure
) -> Covariance:
    if not fit.rss or not fit.rank:
        return classical(fit)
    if errors.groups:
        return _clustered(fit, residuals.values, errors)
    if errors.kind == "hc3":
        pinned = fit.q_rows(np.flatnonzero(residuals.is_pinned)).T
        return Covariance(residuals.meat, fit.df_resid, pinned)
    order = structure.order if errors.lags else slice(None)  # HC1 is Newey-West without lags
    middle = _newey_west(fit, residuals.values, order, errors.lags)
    return Covariance(fit.qr.n / max(fit.df_resid, 1) * middle, fit.df_resid)


def _newey_west(fit: Fit, residuals: Floats, order: Part, lags: int) -> Floats:
    """Each slice is taken with the last rows of the one before, whose own meat is counted once."""
    in_order, total = residuals[order], np.zeros((fit.rank, fit.rank))
    last = np.empty((fit.rank, 0))
    for own in fit.qr.design.take(order).map(fit.to_columns, lambda part, q: q * in_order[part]):
        scores = np.hstack([last, own])
        total += meat(scores, lags) - meat(last, lags)
        last = scores[:, max(scores.shape[1] - lags, 0) :]
    return total


def _clustered(fit: Fit, residuals: Floats, errors: Errors) -> Covariance:
    """Two ways count the rows that share both twice (Cameron, Gelbach and Miller)."""
    middle = np.sum([_meat_by(fit, residuals, codes, errors.lags) for codes in errors.groups], 0)
    if len(errors.groups) > 1:
        middle -= _meat_by(fit, residuals, combinations_of(errors.groups)[0], 0)
    if np.max(middle) < NO_VARIANCE * fit.variance:  # each cluster has a fit of its own
        middle *= 0
    count, df_resid = errors.group_count, fit.df_resid + _nested_df(fit, errors.groups)
    return Covariance(count / (count - 1) * (fit.qr.n - 1) / max(df_resid, 1) * middle, count - 1)


def _meat_by(fit: Fit, residuals: Floats, codes: Ints, lags: int) -> Floats:
    """Scores are summed as design rows, and only the sums are turned to Q."""
    design = fit.qr.design
    if codes.max() + 1 == len(codes) and not lags:
        return _newey_west(fit, residuals, slice(None), 0)
    used = [each for each, block in design.blocks.items() if fit.to_columns[block].any()]
    sums = design.sums_by(codes, residuals * design.frame.root_weights, used)
    return meat((sums @ fit.to_columns[: sums.shape[1]]).T, lags)


def _nested_df(fit: Fit, groups: Sequence[Ints]) -> int:
    """As for fixest's absorbed effects, labels inside the clusters do not count as coefficients."""
    design = fit.qr.design
    codes = {key: each.codes for key, each in design.coded.items()}
    codes |= {each.variables: each.codes for each in design.factors.values()}
    keys = {term: tuple(dict(term.ascending[-1])) for term in fit.terms}
    nested = [
        term
        for term, key in keys.items()
        if key in codes and any(is_nested(codes[key], each) for each in groups)
    ]
    return fit_of(fit.qr, nested).parameters - 1 if nested else 0
