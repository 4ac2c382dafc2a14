"""R² and adjusted R² of two sequences, and a scorer for scikit-learn."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fitcheck.analysis.accuracy import accuracy_of
from fitcheck.analysis.adjust import adjust
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError

_WRAPPED = ("best_estimator_", "regressor_")
"""Where a search and a transformed target keep the model that predicts."""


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
    """For scikit-learn's `scoring=`. It counts what the model that predicts was given."""
    if (actual := y_true if y is None else y) is None:
        raise FitcheckError("There are no actual values to score.", "Pass y.")
    predictors = _predictors(estimator)
    return adjusted_r2_score(actual, estimator.predict(X), predictors, sample_weight=sample_weight)


def _predictors(estimator: Any) -> int:
    if hasattr(estimator, "steps"):
        return _predictors(estimator.steps[-1][1])
    for name in _WRAPPED:
        if hasattr(estimator, name):
            return _predictors(getattr(estimator, name))
    if hasattr(estimator, "support_") and hasattr(estimator, "estimator_"):  # feature elimination
        return _predictors(estimator.estimator_)
    if not (count := getattr(estimator, "n_features_in_", None)):
        raise FitcheckError(
            f"{type(estimator).__name__} does not say how many predictors it has.",
            "RidgeCV hides them unless it is given cv=. Or use adjusted_r2_score with the count.",
        )
    return int(count)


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
