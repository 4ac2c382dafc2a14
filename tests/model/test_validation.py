import numpy as np
import pandas as pd
import pytest
from fitcheck.model.inference import r2_interval
from support import X, Y, close, codes, ols, random_frame

import fitcheck
from fitcheck.model import randomness


@pytest.mark.parametrize("cv", ["loo", 4])
@pytest.mark.parametrize("seed", range(4))
def test_equals_refitting(seed, cv, blocks):
    blocks(900)
    frame, weights = random_frame(seed, rows=40), "w" if seed % 2 else None
    result = fitcheck.compare(frame, "y", ["a", "+g,b", "c,b"], cv=cv, seed=seed, weights=weights)
    folds = np.arange(40) if cv == "loo" else randomness.folds(seed, cv, 0, 40)
    assert len(set(np.bincount(folds))) == 1
    for model in result.models:
        errors = pd.concat(
            test.y - ols(frame[folds != fold], model.features, weights).predict(test)
            for fold, test in frame.groupby(folds)
        )
        press = (errors**2 * (frame.w if weights else 1)).sum()
        assert model.cv_r2 == close(1 - press / ols(frame, [], weights).ssr)


@pytest.mark.parametrize("cv", ["loo", 400])
def test_a_text_column_of_many_labels(cv):
    frame = random_frame(0, rows=400).assign(h=[f"shop{i % 20}" for i in range(400)])
    fit = ols(frame, "ah")
    press = (fit.get_influence().resid_press ** 2).sum()
    model = fitcheck.compare(frame, "y", ["a,h"], cv=cv).models[0]
    assert model.cv_r2 == close(1 - press / fit.centered_tss)


@pytest.mark.parametrize("cv", ["loo", 3])
def test_a_label_seen_once_gives_null(cv):
    frame = pd.DataFrame({"x": X, "g": list("aaaaab"), "y": Y})
    result = fitcheck.compare(frame, "y", ["x", "x,g"], cv=cv)
    assert [model.cv_r2 is None for model in result.models] == [False, True]
    assert "cv_undefined" in codes(result)


def test_says_when_another_model_wins_out_of_sample():
    frame = pd.DataFrame({"x": X, "z": [1, 0, 1, 0, 9, 2], "y": Y})
    result = fitcheck.compare(frame, "y", ["x", "x,z"], cv="loo")
    assert (result.best, "cv_prefers" in codes(result)) == ("M2", True)


@pytest.mark.parametrize(
    ("n", "features", "population"), [(20, 3, 0.3), (50, 10, 0.1), (100, 2, 0.9), (30, 1, 0.5)]
)
def test_the_interval_covers_95_percent(n, features, population):
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, n, features))
    y = population**0.5 * x[..., :1] + (1 - population) ** 0.5 * random.normal(size=(2000, n, 1))
    x, y = (each - each.mean(axis=1, keepdims=True) for each in (x, y))
    r2 = ((np.linalg.qr(x).Q.mT @ y) ** 2).sum(axis=(1, 2)) / (y**2).sum(axis=(1, 2))
    low, high = np.array([r2_interval(each, features, n - features - 1) for each in r2]).T
    assert np.mean((low <= population) & (population <= high)) == pytest.approx(0.95, abs=0.015)
