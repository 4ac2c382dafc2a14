from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support import R2, X, Y, close, ols, random_frame

import fitcheck
from fitcheck import FitcheckError


@pytest.mark.parametrize(
    ("features", "formula"),
    [
        ("a^2", ["I(a**2)"]),
        ("a^3,a", ["a", "I(a**3)"]),
        ("poly(a, 3),SQRT(b)", ["a", "I(a**2)", "I(a**3)", "np.sqrt(b)"]),
        ("a:b", ["a:b"]),
        ("a^2,poly(a,3)", ["a", "I(a**2)", "I(a**3)"]),
        ("a:b:c,b,a:a", ["a:b:c", "b", "I(a**2)"]),
        ("g:a", ["g:a"]),
        ("h,h:a", ["h", "h:a"]),
        ("g:h", ["g:h"]),
        ("g,log(a)^2:g", ["g", "g:I(np.log(a)**2)"]),
        ("poly(a,2):g,g", ["g", "g:a", "g:I(a**2)"]),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_terms_equal_statsmodels(features, formula, seed, blocks):
    blocks(2000)
    frame = random_frame(seed, rows=400)
    model = fitcheck.compare(frame, "sqrt(y)", [features]).models[0]
    fit = ols(frame, formula, target="np.sqrt(y)")
    assert (model.r2, model.df_resid, model.rss) == close((fit.rsquared, fit.df_resid, fit.ssr))


def exact_r2(xs, ys, degree):
    """By Gram-Schmidt in fractions."""
    vectors = [np.array([Fraction(x) ** power for x in xs]) for power in range(degree + 1)]
    y = np.array(list(map(Fraction, ys)))
    sums = []
    for at, vector in enumerate(vectors):
        vectors[at + 1 :] = [
            v - vector * (v @ vector) / (vector @ vector) for v in vectors[at + 1 :]
        ]
        y = y - vector * (y @ vector) / (vector @ vector)
        sums.append(y @ y)
    return float(1 - sums[-1] / sums[0])


@pytest.mark.parametrize(
    ("features", "degree"), [("x,x^2,x^3", 3), ("x^3,x^2,x", 3), ("poly(x,10)", 10)]
)
def test_powers_of_a_year_keep_their_digits(features, degree):
    years, ys = list(range(1990, 2025)), [(7 * i * i) % 23 for i in range(35)]
    model = fitcheck.compare(pd.DataFrame({"x": years, "y": ys}), "y", [features]).models[0]
    assert model.r2 == pytest.approx(exact_r2(years, ys, degree), rel=1e-11)


def test_parts_of_a_higher_term_are_contained():
    frame = random_frame(0)
    effects = fitcheck.compare(frame, "y", ["g:a,a,g,b"]).models[0].effects
    assert [e.verdict == "contained" for e in effects] == [False, True, True, False]
    expected = ols(frame, ["g*a", "b"]).compare_f_test(ols(frame, "gab"))
    assert (effects[0].f, effects[0].p, effects[0].df) == close(expected)


@pytest.mark.parametrize(
    ("header", "typed"),
    [
        ("a-b", "a-b"),
        ("bmi^2", "bmi^2"),
        ("log(z)", "log(z)"),
        ("z:z", "z:z"),
        ("p=0.5", "p=0.5"),
        ("+ve", "+ve"),
        ("Sales, 2004", '"Sales, 2004"'),
        ("Sales, 2004", "Sales, 2004"),
        ("Sales, 2004", 'poly("Sales, 2004",1)'),
        ("load (kN, max)", "base=load (kN, max)"),
        ("smile :(", "smile :("),
        ('12" pipe', '12" pipe'),
        ("Größe  in cm", "GRO\u0308SSE in cm"),
    ],
)
def test_a_header_always_wins(header, typed):
    frame = pd.DataFrame({header: X, "z": [3, 1, 4, 1, 5, 9], "y": Y})
    assert fitcheck.compare(frame, "y", [typed]).models[0].r2 == close(R2)


def test_a_polynomial_that_an_interaction_rests_on_is_contained():
    effects = fitcheck.compare(random_frame(0), "y", ["poly(a,2),b,a:b"]).models[0].effects
    assert [effect.verdict == "contained" for effect in effects] == [True, True, False]


def test_rows_that_are_left_out_do_not_set_the_centre():
    times, ys = [1_700_000_000 + i for i in range(35)], [(7 * i * i) % 23 for i in range(35)]
    frame = pd.DataFrame({"x": [*range(300), *times], "y": [None] * 300 + ys})
    model = fitcheck.compare(frame, "y", ["poly(x,3)"]).models[0]
    assert model.r2 == close(exact_r2(times, ys, 3))


def test_a_minus_leaves_a_feature_out():
    models = fitcheck.compare(random_frame(0), "y", [".,-h,-w,-b", "less=-g", "+b,-a"]).models
    assert ["".join(model.features) for model in models] == ["acdg", "acd", "cdb"]


def test_names_plus_and_mappings():
    frame = random_frame(0)
    models = fitcheck.compare(frame, "y", ["base = a, b", "more=+g,a", ["c"]]).models
    assert [(m.name, m.features) for m in models] == [
        ("base", ("a", "b")),
        ("more", ("a", "b", "g")),
        ("M3", ("c",)),
    ]
    assert fitcheck.compare(frame, "y", {"mine": ["a"]}).best == "mine"


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (["print(1)"], "no column or function 'print'"),
        (["ln(a)"], r"Write it as log\(a\)"),
        (["a+b"], r"Write a,b for the list, or \(a\+b\)"),
        (["poly(a,99)"], "from 1 to 20"),
        (["log(g)"], "holds labels"),
        (["g^2"], "holds labels"),
        (["a,log(y)"], "is the target"),
        (["+a"], "none before it"),
        (["m=a", "m=b"], "Two models are named"),
        ([""], "no features"),
        (["log(zero)"], r"log\(zero\) is undefined on row 3"),
        (["ab"], "Did you mean"),
        (["TWIN"], "fits columns"),
    ],
)
def test_clear_errors(models, message):
    frame = random_frame(0, rows=6).assign(
        zero=[1, 2, 3, 0, 4, 5], twin=X, Twin=Y, g=list("aabbcc")
    )
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(frame, "y", models)


def test_centring_keeps_to_the_first_table_and_a_reference_can_be_chosen():
    frame = random_frame(0, rows=100)
    fit = ols(
        frame, ["C(g, Treatment('west'))", "center(a)", "standardize(b, ddof=1)", "np.log2(c)"]
    )
    result = fitcheck.diagnose(frame, "y", "cat(g,west),center(a),scale(b),log2(c)")
    assert [each.estimate for each in result.coefficients] == close(list(fit.params))
    assert result.predict(frame[:5]).predicted.tolist() == close(fit.fittedvalues[:5].tolist())
