import pandas as pd
import pytest
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import close, codes, random_frame

import fitcheck
from fitcheck import FitcheckError


@pytest.mark.parametrize("size", [200, 10**6])
def test_equals_scikit_learn(size, blocks):
    blocks(size)
    frame = random_frame(0, gaps=0.05)[["a", "b", "y"]] + 1e6
    result = fitcheck.score(frame, "y", ["a", "b"], predictors=3)
    rows = frame.dropna()
    for found in result.predictions:
        pair = rows.y, rows[found.name]
        assert found.r2 == close(metrics.r2_score(*pair))
        assert found.r2 == close(fitcheck.r2_score(*pair))
        assert found.rmse == close(metrics.root_mean_squared_error(*pair))
        assert found.mae == close(metrics.mean_absolute_error(*pair))
        assert found.ess == close(((pair[1] - rows.y.mean()) ** 2).sum())
        assert found.adj_r2 == close(1 - (1 - found.r2) * (len(rows) - 1) / (len(rows) - 4))


def test_worse_than_the_mean():
    result = fitcheck.score(pd.DataFrame({"y": [1, 2, 3], "p": [3, 2, 1]}), "y", "p")
    assert (result.predictions[0].r2, result.predictions[0].adj_r2) == (-3, None)
    assert codes(result) == ["negative_r2", "sums_differ"]


@pytest.mark.parametrize(("pipeline", "predictors"), [(False, 4), (True, 2)])
def test_the_scorer_in_cross_val_score(pipeline, predictors):
    frame = random_frame(1, rows=100)
    model = make_pipeline(PCA(2), LinearRegression()) if pipeline else LinearRegression()
    call = model, frame[list("abcd")], frame.y
    plain = cross_val_score(*call, scoring="r2")
    adjusted = cross_val_score(*call, scoring=fitcheck.adjusted_r2_scorer)
    assert adjusted == close(1 - (1 - plain) * 19 / (19 - predictors))


def test_adjust():
    assert fitcheck.adjust(0.8, 30, 5).adj_r2 == close(91 / 120)
    assert codes(fitcheck.adjust(0.09, 10, 2)) == ["negative_adj_r2"]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("adjust", (80, 30, 5), "give 0.8"),
        ("adjust", (float("nan"), 30, 5), "cannot be nan"),
        ("adjust", (0.8, 6, 5), "at least 7 rows"),
        ("adjust", (0.8, 6, -1), "--predictors"),
        ("r2_score", ([1, 2], [1, 2, 3]), "2 values, but y_pred has 3"),
        ("r2_score", ([2, 2], [1, 2]), "constant"),
        ("r2_score", ([1, None], [1, 2]), "position 1"),
        ("r2_score", (["a", "b"], [1, 2]), "not a sequence of numbers"),
        ("adjusted_r2_score", ([1, 2, 3], [1, 2, 4], 2), "Too few rows"),
        ("score", (pd.DataFrame({"y": [0.1] * 3, "p": [1, 2, 3]}), "y", "p"), "constant"),
    ],
)
def test_clear_errors(function, arguments, message):
    with pytest.raises(FitcheckError, match=message):
        getattr(fitcheck, function)(*arguments)


def test_both_ways_agree_that_rounding_is_no_variation():
    values = [0.3, 0.1 + 0.2] * 3
    with pytest.raises(fitcheck.FitcheckError, match="constant"):
        fitcheck.r2_score(values, [0.3] * 6)
    with pytest.raises(fitcheck.FitcheckError, match="constant"):
        fitcheck.score(pd.DataFrame({"y": values, "p": 0.3}), "y", "p")


def test_expressions_and_filters():
    frame = random_frame(0)
    result = fitcheck.score(frame, "y", ["lag(y)", "(a+b)/2+32"], where="g=east")
    rows = frame.assign(naive=frame.y.shift()).dropna().query("g == 'east'")
    expected = [r2_score(rows.y, rows.naive), r2_score(rows.y, (rows.a + rows.b) / 2 + 32)]
    assert [each.r2 for each in result.predictions] == close(expected)
