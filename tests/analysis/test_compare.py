import numpy as np
import pandas as pd
import pytest
from support import R2, X, Y, close, codes, ols, random_frame, six_rows

import fitcheck
from fitcheck import FitcheckError

MODELS = [["a", "b"], ["a", "b", "g"], ["c", "h"], ["a", "b", "c", "d", "g", "h"]]


def one_model(features, **columns):
    result = fitcheck.compare(pd.DataFrame({"y": Y} | columns), "y", [features])
    return result.models[0], result


@pytest.mark.parametrize("seed", range(12))
def test_every_figure_equals_statsmodels(seed):
    frame, weights = random_frame(seed, gaps=0.02), "w" if seed % 2 else None
    result = fitcheck.compare(frame, "y", MODELS, weights=weights)
    rows = (frame if weights else frame.drop(columns="w")).dropna()
    assert result.rows.used == len(rows)
    fits = {}
    for model in result.models:
        fit = fits[model.name] = ols(rows, model.features, weights)
        assert (model.df_model, model.df_resid) == (fit.df_model, fit.df_resid)
        assert [model.r2, model.adj_r2, model.rss, model.sigma**2, model.rmse**2] == close(
            [fit.rsquared, fit.rsquared_adj, fit.ssr, fit.scale, fit.ssr / fit.nobs]
        )
        assert [model.aic, model.bic, model.f, model.p] == close(
            [fit.aic, fit.bic, fit.fvalue, fit.f_pvalue]
        )
        for effect in model.effects:
            less = ols(rows, [f for f in model.features if f != effect.feature], weights)
            assert (effect.f, effect.p, effect.df) == close(fit.compare_f_test(less))
            assert effect.delta_r2 == close(fit.rsquared - less.rsquared)
            assert effect.delta_adj_r2 == close(fit.rsquared_adj - less.rsquared_adj)
            assert (effect.feature in model.flagged) == (less.rsquared_adj > fit.rsquared_adj)
        if joint := model.flagged_together:
            less = ols(rows, [f for f in model.features if f not in model.flagged], weights)
            assert (joint.f, joint.p, joint.df) == close(fit.compare_f_test(less))
            assert joint.adj_r2_without == close(less.rsquared_adj)
    for test in result.nested:
        assert (test.f, test.p, test.df) == close(fits[test.to].compare_f_test(fits[test.from_]))
    assert result.best == max(fits, key=lambda name: fits[name].rsquared_adj)


@pytest.mark.parametrize("seed", range(6))
def test_order_blocks_shift_and_scale_do_not_matter(seed, blocks):
    def figures(frame):
        models = fitcheck.compare(frame, "y", MODELS).models
        return [x for m in models for x in (m.r2, m.df_resid, *(e.f for e in m.effects))]

    frame = (random_frame(seed, gaps=0.02).set_index(["g", "h"]) * 1024).round().reset_index()
    expected = figures(frame)
    blocks(40 * (seed + 1) ** 2)
    moved = frame.assign(a=frame.a + 1.7e12, b=frame.b * 1e-90, c=frame.c * 1e90, y=frame.y + 1e11)
    assert figures(moved.sort_values(["h", "a"])) == close(expected)


def test_no_intercept_is_uncentred():
    frame = random_frame(0)
    model = fitcheck.compare(frame, "y", ["a,b"], intercept=False).models[0]
    fit = ols(frame, "ab", intercept=False)
    assert [model.r2, model.adj_r2, model.f, model.aic] == close(
        [fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.aic]
    )


def test_all_models_use_the_same_rows(write):
    path = write("x,z,y\n1,0,2\n2,1,1\n3,1,4\n4,0,3\n5,,7\n6,,7\n")
    result = fitcheck.compare(path, "y", ["x", "x,z"])
    assert result.to_dict()["rows"] == {"read": 6, "used": 4, "missing": {"z": 2}, "filtered": 0}
    assert [model.adj_r2 for model in result.models] == close([0.04, -0.92])
    assert {"missing_rows", "negative_adj_r2"} <= set(codes(result))


@pytest.mark.parametrize(
    ("w", "related"),
    [
        ([2 * x for x in X], ("x",)),
        ([0.1 * x + 1e6 for x in X], ("x",)),
        ([0.1] * 6, ()),
        ([0.3, 0.1 + 0.2] * 3, ()),
        (["same"] * 6, ()),
    ],
)
def test_a_redundant_feature_costs_nothing(w, related):
    model, result = one_model("x,w", x=X, w=w)
    assert (model.r2, model.df_model, model.flagged) == (close(R2), 1, ())
    assert (model.effects[1].verdict, model.effects[1].related) == ("redundant", related)
    assert "redundant" in codes(result)


def test_a_difference_of_timestamps_is_redundant():
    start = 1.7e9 + np.array([0.1, 50.7, 20.3, 90.9, 30.1, 70.3])
    length = np.array([1.1, 2.3, 0.7, 5.9, 3.3, 4.1])
    model, _ = one_model("start,end,length", start=start, end=start + length, length=length)
    assert [effect.verdict == "redundant" for effect in model.effects] == [False, False, True]


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("features", ["a,g,k", "k,g,a"])
def test_text_columns_that_share_a_label(features):
    frame = random_frame(1, rows=120)
    frame["k"] = np.where(frame.g == "east", "absent", np.where(frame.b > 8, "high", "low"))
    full = ols(frame, "agk")
    for effect in fitcheck.compare(frame, "y", [features]).models[0].effects:
        less = ols(frame, [name for name in "agk" if name != effect.feature])
        assert (effect.f, effect.p, effect.df) == close(full.compare_f_test(less))


def test_an_f_of_exactly_one_is_not_flagged():
    # R² is 1/3 on four rows, so F = (1/3) / (2/3 / 2) = 1.
    frame = pd.DataFrame({"x": [0, 0, 0, 0.3], "y": [0, 0, 0.7, 0.7]})
    (effect,) = fitcheck.compare(frame, "y", ["x"]).models[0].effects
    assert (effect.f, effect.verdict) == (close(1), "weak")


def test_features_that_cover_for_each_other():
    frame = pd.DataFrame({"a": X, "b": [1.01, 2, 3, 4, 5, 6.01], "y": Y})
    result = fitcheck.compare(frame, "y", ["a,b"])
    assert result.flagged == ("a", "b")
    assert "drop_one_at_a_time" in codes(result)


def test_undefined_figures_never_win(write):
    result = fitcheck.compare(write("x,w,y\n1,0,2\n2,1,1\n3,0,4\n"), "y", ["x", "x,w"])
    full = result.models[1]
    assert (full.r2, full.adj_r2, full.f, full.aic, result.best) == (1, None, None, None, "M1")
    assert {effect.verdict for effect in full.effects} == {"undefined"}
    assert "no_residual_df" in codes(result)


def test_a_perfect_fit():
    model, result = one_model("x", x=[0.1 * y + 7 for y in Y])
    assert (model.r2, model.adj_r2, model.rss, model.f, model.bic) == (1, 1, 0, None, None)
    assert "perfect_fit" in codes(result)


def test_nesting_and_ties():
    models = ["a,b,c", "a", "big=b,a", "d", "poly(d,2)"]
    nested = fitcheck.compare(random_frame(0), "y", models).nested
    assert [(test.from_, test.to, test.added) for test in nested] == [
        ("big", "M1", ("c",)),
        ("M2", "big", ("b",)),
        ("M4", "M5", ("poly(d,2)",)),
    ]
    frame = pd.DataFrame({"x": X, "twice": np.multiply(X, 2), "y": Y})
    assert fitcheck.compare(frame, "y", ["x,twice", "x"]).best == "M2"


def test_a_dot_skips_what_cannot_be_a_feature(blocks):
    blocks(400)
    frame = random_frame(0, rows=90)[["a", "g", "y"]]
    frame = frame.assign(id=range(90), name=[f"n{i}x" for i in range(90)], same=1, void=np.nan)
    frame["late"] = [0] * 88 + [1, 1]
    result = fitcheck.compare(frame, "y", ["."])
    assert result.models[0].features == ("a", "g", "late")
    assert "id (identifier)" in result.notes[-1].message


def test_a_row_of_weight_zero_does_not_count():
    frame = pd.DataFrame({"x": [*X, 9], "y": [*Y, 0], "w": [1] * 6 + [0]})
    result = fitcheck.compare(frame, "y", ["x"], weights="w")
    assert (result.rows.used, result.models[0].r2) == (6, close(R2))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,0.1\n2,0.1\n3,0.1\n", {}, "'y' is constant"),
        ("x,y\n1,\n,2\n", {}, "No row is complete"),
        ("x,y\n1,a\n2,b\n3,a\n", {}, "must hold numbers"),
        ("x,w,y\n1,1,2\n2,-1,3\n", {"weights": "w"}, "negative on line 3"),
        ("x,y\n1,1e200\n2,3e200\n3,2e200\n", {}, "too large"),
        (six_rows(), {"cv": 7}, "6 rows cannot make 7 folds"),
        (six_rows(), {"cv": "1"}, "--cv cannot be"),
        (six_rows(), {"seed": -1}, "--seed cannot be"),
    ],
)
def test_clear_errors(write, text, options, message):
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(write(text), "y", ["x"], **options)


def test_rivals_are_tested_against_the_union():
    frame = random_frame(3)
    result = fitcheck.compare(frame, "y", {"one": "a,g", "other": "b,c", "inside": "1"})
    best, rival = (["a", "g"], ["b", "c"])[:: 1 if result.best == "one" else -1]
    union, (found,) = ols(frame, best + rival), result.rivals
    assert found.p_best_adds == close(union.compare_f_test(ols(frame, rival))[1])
    assert found.p_rival_adds == close(union.compare_f_test(ols(frame, best))[1])


def test_a_typed_step_is_tested_past_a_model_between():
    nested = fitcheck.compare(random_frame(0), "y", ["a", "+b,c", "a,b"]).nested
    assert {(test.from_, test.to) for test in nested} == {("M1", "M2"), ("M3", "M2"), ("M1", "M3")}


def test_aicc_and_standardised_coefficients():
    frame = random_frame(1, rows=20)
    result = fitcheck.compare(frame, "y", ["a", "+b"], by="aicc", coefficients=True)
    aicc = np.array([ols(frame, "a").aic + 24 / 16, ols(frame, "ab").aic + 40 / 15])
    assert [model.aicc for model in result.models] == close(list(aicc))
    assert result.models[0].aicc_weight == close(1 / (1 + np.exp((aicc[0] - aicc[1]) / 2)))
    numbers = frame[["a", "b", "y"]]
    standard = ols((numbers - numbers.mean()) / numbers.std(), "ab").params
    assert [c.beta for c in result.models[1].coefficients] == [
        None,
        close(standard.a),
        close(standard.b),
    ]
