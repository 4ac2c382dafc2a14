import numpy as np
import pandas as pd
import pytest
from support import close, ols, random_frame

import fitcheck
from fitcheck import FitcheckError
from fitcheck.model.terms.expression import FUNCTIONS, OPERATIONS, Function

BINARY = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "<": np.less}
UNARY = {"abs": np.abs, "exp": np.exp, "log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}


def random_expression(random, frame, depth):
    """Its text, and its values from NumPy. An undefined value stays NaN."""
    if not depth:
        name = random.choice([*"abcd", "2", "0.5"])
        return name, frame[name].to_numpy() if name in frame else np.full(len(frame), float(name))
    text, values = random_expression(random, frame, depth - 1)
    name = random.choice([*BINARY, *UNARY, "^"])
    if name in UNARY:
        text, result, parts = f"{name}({text})", UNARY[name](values), [values]
    elif name == "^":
        text, result, parts = f"(-({text})^2)", -(values**2), [values]
    else:
        other, others = random_expression(random, frame, random.integers(depth))
        text, parts = f"({text} {name} {other})", [values, others]
        result = BINARY[name](values, others)
    return text, np.where(np.isfinite([result, *parts]).all(axis=0), result, np.nan)


@pytest.mark.parametrize("seed", range(60))
def test_random_expressions_equal_numpy(seed):
    frame = random_frame(seed, rows=20)
    with np.errstate(all="ignore"):
        text, values = random_expression(np.random.default_rng(seed), frame, 3)
    if np.isnan(values).any():
        with pytest.raises(FitcheckError, match=f"undefined on row {np.isnan(values).argmax()}"):
            fitcheck.score(frame, "y", f"w + {text}")
    else:
        (found,) = fitcheck.score(frame, "y", f"w + {text}").predictions
        assert found.rss == close(((frame.w + values - frame.y) ** 2).sum())


@pytest.mark.parametrize(
    ("features", "names", "formula"),
    [
        ("a*b*g", "a b g a:b a:g b:g a:b:g", ["a*b*g"]),
        ("g*a:b", "g a:b g:a:b", ["g", "a:b", "g:a:b"]),
        ("2*a*b, a - 0 > b", "2*a*b a-0>b", ["a:b", "I(a > b)"]),
        ("g:a/b,(a*b)", "g:a/b (a*b)", ["g:I(a/b)", "a:b"]),
        ("(a+b)^2,a^0.5", "(a+b)^2 a^0.5", ["I((a+b)**2)", "np.sqrt(a)"]),
        ("(g=East),(7<a<=9)", "(g=East) (7<a<=9)", ["I(g=='east')", "I((7<a)&(a<=9))"]),
        ("cat(a>8):b", "cat(a>8):b", ["C(a>8):b"]),
    ],
)
def test_features(features, names, formula):
    frame = random_frame(0, rows=200)
    model, fit = fitcheck.compare(frame, "y", [features]).models[0], ols(frame, formula)
    assert model.features == tuple(names.split())
    assert (model.r2, model.df_resid) == close((fit.rsquared, fit.df_resid))


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("g = EAST or a > 9 and not b < 8", "g == 'east' or a > 9 and not b < 8"),
        ("g not in (east, 'west')", "g == 'north'"),
        (["a>=8", "age band != 18-25"], "a >= 8 and `age band` != '18-25'"),
        ("`age band` in (New York, 18-25)", "a == a"),
        ("a>8 and log(a-8)<0", "8 < a < 9"),
        ("day<2024-02-01", "day < '2024-02-01'"),
        (
            "weekday(day) in (Sat,sunday) & month(day)>1",
            "day.dt.day_of_week > 4 and day.dt.month > 1",
        ),
        ("paid=true", "paid"),
        ("paid", "paid"),
    ],
)
def test_filters(where, query):
    frame = random_frame(0, rows=100).assign(day=pd.date_range("2024-01-01", periods=100))
    frame = frame.assign(**{"age band": ["18-25", "New York"] * 50, "paid": frame.c > 8})
    rows, result = frame.query(query), fitcheck.compare(frame, "y", ["b"], where=where)
    assert (result.rows.used, result.rows.filtered) == (len(rows), 100 - len(rows))
    assert result.models[0].r2 == close(ols(rows, "b").rsquared)


@pytest.mark.parametrize("name", ["year", "quarter", "month", "weekday", "hour"])
def test_calendar_terms(name):
    stamps = pd.date_range("1968-06-01", periods=200, freq="173h")
    frame = random_frame(0, rows=200).assign(
        **{name: stamps, "part": getattr(stamps, name.replace("weekday", "day_of_week"))}
    )
    model = fitcheck.compare(frame, "y", [f"{name}({name})"]).models[0]
    assert model.r2 == close(ols(frame, ["part" if name == "year" else "C(part)"]).rsquared)


def test_defined_columns_build_on_each_other_and_join_the_dot():
    frame = random_frame(0)[[*"abcy"]]
    define = ["ratio=a/b", "twice = 2*ratio^2", "gain=y-c"]
    model = fitcheck.compare(frame, "gain", [".,-a"], define=define).models[0]
    assert model.features == ("b", "ratio", "twice")
    assert model.r2 == close(ols(frame, ["b", "I(a/b)", "I((a/b)**2)"], target="I(y-c)").rsquared)


DOUBLING = ["d0=a+a", *(f"d{n + 1}=d{n}+d{n}" for n in range(60))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "a>"}, "at its end"),
        ({"where": "(a>1"}, "still open"),
        ({"where": "a>1,b>1"}, "not a list"),
        ({"where": "a"}, "no condition"),
        ({"where": "a>bb"}, "no column 'bb' in 'a>bb'"),
        ({"where": "g=eastt"}, "Did you mean 'east'"),
        ({"where": "g<east"}, "in an order"),
        ({"where": "a>99"}, "No row of"),
        ({"where": "log(a-8)>0"}, "undefined on row"),
        ({"where": "__import__('os').getpid()>0"}, "Cannot read"),
        ({"where": "a.real>0"}, "no column 'a.real'"),
        ({"where": "month(a)=1"}, "needs dates"),
        ({"where": "lag(a,0)>1"}, "whole number"),
        ({"where": "(" * 50 + "a>1" + ")" * 50}, "limit"),
        ({"where": "a+" * 500 + "a>1"}, "limit"),
        ({"define": DOUBLING}, "limit"),
        ({"define": "a=b"}, "already"),
        ({"define": "a/b"}, "no name"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(random_frame(0), "y", ["b"], **options)


def test_a_new_function_or_filter_is_one_line(monkeypatch):
    between = Function(lambda x, low, high: (low <= x) & (x <= high), arguments=3)
    for table in (FUNCTIONS, OPERATIONS):
        monkeypatch.setitem(table, "floor", Function(np.floor))
        monkeypatch.setitem(table, "between", between)
    frame = random_frame(0)
    model = fitcheck.compare(frame, "y", ["floor(a)"], where="between(b,7,9)").models[0]
    assert model.r2 == close(ols(frame.query("7 <= b <= 9"), ["np.floor(a)"]).rsquared)
