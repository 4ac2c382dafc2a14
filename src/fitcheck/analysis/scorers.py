"""How close predictions come to the actual values, and a scorer for scikit-learn."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fitcheck import metrics
from fitcheck.analysis.adjust import adjust
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.limits import out_of_range
from fitcheck.tolerances import EPSILON, QR_ERROR

_WRAPPED = ("best_estimator_", "regressor_")
"""Where a search and a transformed target keep the model that predicts."""


@dataclass(frozen=True)
class Accuracy:
    """`r2` is None if the actual values differ only by rounding."""

    rss: float
    tss: float
    ess: float
    r2: float | None
    rmse: float
    mae: float
    bias: float


@np.errstate(over="ignore", invalid="ignore")
def accuracy_of(actual: Floats, predicted: Floats, weights: Floats | None = None) -> Accuracy:
    n, errors = len(actual), predicted - actual

    def total(values: Floats) -> float:
        return float(values.sum() if weights is None else values @ weights / weights.mean())

    deviations = actual - actual[0]  # which keeps the digits of the mean
    deviations -= (shift := total(deviations) / n)
    rss, tss, ess = (total(np.square(each)) for each in (errors, deviations, deviations + errors))
    is_constant = metrics.rmse(tss, n) <= 4 * EPSILON * abs(actual[0] + shift)
    if not np.isfinite([rss, tss, ess, 0 if is_constant else rss / tss * n]).all():
        raise out_of_range()
    r2 = None if is_constant else metrics.r2(rss, tss)
    return Accuracy(
        rss, tss, ess, r2, metrics.rmse(rss, n), total(abs(errors)) / n, total(errors) / n
    )


def r2_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """R² of predictions as they are: below 0 if they are worse than the mean."""
    values, weights = _rows(y_true, y_pred, sample_weight)
    size = np.abs(values[0]).max(initial=0)
    scaled = np.ldexp(values, -math.frexp(size)[1])  # exact, and no square overflows
    if not size or (r2 := accuracy_of(scaled[0], scaled[1], weights).r2) is None:
        raise FitcheckError("y_true is constant, so R² is undefined.", "Give values that vary.")
    return r2


def adjusted_r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    n_predictors: int,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Adjusted R² of predictions from a model with this many predictors besides its intercept."""
    r2 = r2_score(y_true, y_pred, sample_weight=sample_weight)
    rows = np.size(y_true) if sample_weight is None else np.count_nonzero(sample_weight)
    return adjust(r2, int(rows), n_predictors).adj_r2


def adjusted_r2_scorer(
    estimator: Any,
    X: Any,  # noqa: N803
    y: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    y_true: ArrayLike | None = None,
) -> float:
    """For scikit-learn's `scoring=`. It counts the independent columns that the model gets."""
    if (actual := y_true if y is None else y) is None:
        raise FitcheckError("There are no actual values to score.", "Pass y.")
    predictors = _predictors(estimator, X)
    return adjusted_r2_score(actual, estimator.predict(X), predictors, sample_weight=sample_weight)


# A search with several metrics asks each scorer this, even a plain function.
vars(adjusted_r2_scorer)["_accept_sample_weight"] = lambda: True


def _predictors(estimator: Any, rows: Any) -> int:
    if hasattr(estimator, "steps"):
        made = estimator[:-1].transform(rows) if len(estimator) > 1 else rows
        return _predictors(estimator[-1], made)
    for name in _WRAPPED:
        if hasattr(estimator, name):
            return _predictors(getattr(estimator, name), rows)
    if hasattr(estimator, "support_") and hasattr(estimator, "estimator_"):  # feature elimination
        return _predictors(estimator.estimator_, estimator.transform(rows))
    if not (count := getattr(estimator, "n_features_in_", None)):
        raise FitcheckError(
            f"{type(estimator).__name__} does not say how many predictors it has.",
            "RidgeCV hides them unless it is given cv=. Or use adjusted_r2_score with the count.",
        )
    return int(count) - _redundant(rows, getattr(estimator, "coef_", None))


def _redundant(rows: Any, coefficients: Any) -> int:
    """How many columns the intercept and the others span.

    Zeros may be a label of other rows, unless the fit has no use for them either.
    """
    try:
        columns = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, float)
    except (TypeError, ValueError):  # the model takes text
        return 0
    if columns.ndim != 2 or not np.isfinite(columns).all():
        return 0
    sizes = np.abs(np.ravel(coefficients if np.size(coefficients) == columns.shape[1] > 1 else 1))
    columns = columns[:, columns.any(axis=0) | (sizes <= QR_ERROR * sizes.max())]
    shifted = columns - columns[0]
    lengths = np.linalg.norm(shifted, axis=0)
    rank = np.linalg.matrix_rank(shifted / np.where(lengths > 0, lengths, 1), tol=QR_ERROR)
    return int(columns.shape[1] - rank)


def _rows(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Floats, Floats | None]:
    actual, predicted = _vector(y_true, "y_true"), _vector(y_pred, "y_pred")
    weights = None if sample_weight is None else _vector(sample_weight, "sample_weight")
    for name, vector in (("y_pred", predicted), ("sample_weight", weights)):
        if vector is not None and len(vector) != len(actual):
            raise FitcheckError(
                f"y_true has {len(actual):,} values, but {name} has {len(vector):,}.",
                "Give one for each actual value.",
            )
    if weights is None:
        return np.array([actual, predicted]), None
    if (weights < 0).any():
        raise FitcheckError("sample_weight has a negative value.", "Weights must be 0 or more.")
    return np.array([actual, predicted])[:, weights > 0], weights[weights > 0]


def _vector(values: ArrayLike, name: str) -> Floats:
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise FitcheckError(f"{name} is not a sequence of numbers: {error}.") from None
    if vector.shape[1:] not in ((), (1,)) or not vector.ndim:
        raise FitcheckError(f"{name} has the shape {vector.shape}.", "Give one column of numbers.")
    if not (finite := np.isfinite(vector.ravel())).all():
        raise FitcheckError(
            f"{name} is missing or infinite at position {finite.argmin()}.",
            "Drop such rows from both sequences.",
        )
    return vector.ravel()
