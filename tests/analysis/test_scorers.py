import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, RFECV
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from support import close, ols, random_frame

import fitcheck

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(60, 10))
TARGET = 3 * FEATURES[:, 0] - 2 * FEATURES[:, 1] + RANDOM.normal(size=60)


def reduced():
    return make_pipeline(PCA(2), LinearRegression())


@pytest.mark.parametrize(
    "estimator",
    [
        RFE(LinearRegression(), n_features_to_select=2),
        RFECV(LinearRegression(), step=8, min_features_to_select=2),
        TransformedTargetRegressor(reduced()),
        make_pipeline(PCA(5), GridSearchCV(reduced(), {"pca__whiten": [True, False]})),
    ],
)
@pytest.mark.parametrize("weights", [None, np.arange(1, 61)])
def test_it_counts_what_the_model_inside_was_given(estimator, weights):
    r2 = r2_score(TARGET, estimator.fit(FEATURES, TARGET).predict(FEATURES), sample_weight=weights)
    found = fitcheck.adjusted_r2_scorer(estimator, FEATURES, TARGET, sample_weight=weights)
    assert found == close(1 - (1 - r2) * 59 / 57)


def test_ridge_needs_folds_and_says_so():
    assert (
        RidgeCV(scoring=fitcheck.adjusted_r2_scorer, cv=3).fit(FEATURES, TARGET).best_score_ > 0.5
    )
    with pytest.raises(fitcheck.FitcheckError, match="cv="):
        RidgeCV(scoring=fitcheck.adjusted_r2_scorer).fit(FEATURES, TARGET)


@pytest.mark.parametrize(
    ("step", "rows", "predictors"),
    [
        (PolynomialFeatures(2), FEATURES[:, :2], 5),
        (OneHotEncoder(), np.c_[np.arange(60) % 3, np.arange(60) % 4], 5),
    ],
)
def test_a_constant_and_a_reference_label_do_not_count(step, rows, predictors):
    model = make_pipeline(step, LinearRegression()).fit(rows, TARGET)
    expected = 1 - (1 - model.score(rows, TARGET)) * 59 / (59 - predictors)
    assert fitcheck.adjusted_r2_scorer(model, rows, TARGET) == close(expected)


def test_a_search_with_several_metrics_passes_its_weights():
    scoring = {"adjusted": fitcheck.adjusted_r2_scorer, "plain": "r2"}
    search = GridSearchCV(LinearRegression(), {}, scoring=scoring, refit=False, cv=2)
    found = search.fit(FEATURES, TARGET, sample_weight=np.arange(1.0, 61)).cv_results_
    assert found["mean_test_adjusted"] == close(1 - (1 - found["mean_test_plain"]) * 29 / 19)


def test_a_constant_does_not_count_once_it_is_scaled():
    frame = random_frame(0, rows=30)
    pipeline = make_pipeline(PolynomialFeatures(2), StandardScaler(), LinearRegression())
    rows = frame[["a", "b"]]
    found = fitcheck.adjusted_r2_scorer(pipeline.fit(rows, frame.y), rows, frame.y)
    assert found == close(ols(frame, ["a*b", "I(a**2)", "I(b**2)"]).rsquared_adj)
