"""R² and adjusted R² of two sequences, and a scorer for scikit-learn."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fitcheck import metrics
from fitcheck.analysis.adjust import adjust
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError


def r2_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """R² of predictions as they are: below 0 if they are worse than the mean."""
    actual, predicted = _vector(y_true, "y_true"), _vector(y_pred, "y_pred")
    if len(actual) != len(predicted):
        raise FitcheckError(
            f"y_true has {len(actual):,} values, but y_pred has {len(predicted):,}.",
            "Give one prediction for each actual value.",
        )
    if not len(actual) or actual.min() == actual.max():
        raise FitcheckError("y_true is constant, so R² is undefined.", "Give values that vary.")
    deviations = actual - actual[0]
    deviations -= deviations.mean()
    scale = np.abs(deviations).max()
    rss, tss = (float(np.square(each / scale).sum()) for each in (actual - predicted, deviations))
    return metrics.r2(rss, tss)


def adjusted_r2_score(y_true: ArrayLike, y_pred: ArrayLike, n_predictors: int) -> float:
    """Adjusted R² of predictions from a model with this many predictors besides its intercept."""
    return adjust(r2_score(y_true, y_pred), int(np.size(y_true)), n_predictors).adj_r2


def adjusted_r2_scorer(estimator: Any, X: Any, y: ArrayLike) -> float:  # noqa: N803
    """For scikit-learn's `scoring=`. In a pipeline, it counts what the last step is given."""
    last = getattr(estimator, "best_estimator_", estimator)
    while hasattr(last, "steps"):
        last = last.steps[-1][1]
    predictors = getattr(last, "n_features_in_", None) or np.shape(X)[1]
    return adjusted_r2_score(y, estimator.predict(X), predictors)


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
