import numpy as np
import pandas as pd
import pytest
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError


def shops():
    frame = random_frame(0, rows=120, gaps=0.2).assign(m=np.arange(120) % 12 + 1)
    whole = random_frame(1, rows=120)
    return frame.assign(x=whole.a, y=whole.y, shut=(frame.m > 9).astype(int))


@pytest.mark.parametrize("where", ["a>8 or b>8", "~(a>8 and b>8)", "a>8 or shut", "~(a>8) or b<7"])
def test_conditions_have_three_values(where):
    """pandas' nullable booleans follow the same logic."""
    frame = shops().convert_dtypes().astype({"shut": "boolean"})
    meets = frame.eval(where, engine="python").fillna(False)
    result = fitcheck.compare(shops(), "y", ["x"], where=where.replace("~", "not "))
    assert result.rows.used == meets.sum()


def test_missing_selects_gaps_and_costs_no_rows():
    frame = shops()
    assert fitcheck.compare(frame, "y", ["x"], where="missing(g)").rows.used == frame.g.isna().sum()
    result = fitcheck.compare(frame, "y", ["x,missing(a)"])
    assert result.models[0].r2 == close(ols(frame.assign(n=frame.a.isna()), ["x", "n"]).rsquared)
    assert result.rows.missing == {}


@pytest.mark.parametrize(
    ("where", "hint"),
    [
        ("m=1 or 2", r"m in \(1,2\)"),
        ("m!=1 and 2", r"m not in \(1,2\)"),
        ("g=east or west", r"g in \(east,west\)"),
        ("shut or m", "no condition"),
        ("not m", "no condition"),
        ("m not in (6-8)", "6<=m<=8"),
        ("m!=6-8", "6<=m<=8"),
        ("m in (1,2*3)", "not a single value"),
        ("m in (1,a)", "not a single value"),
        ("a!=NA", r"not missing\(a\)"),
    ],
)
def test_what_looks_like_a_condition_but_is_none(where, hint):
    with pytest.raises(FitcheckError, match=hint):
        fitcheck.compare(shops(), "y", ["x"], where=where)


def test_a_range_may_be_a_label():
    frame = shops().assign(age=["18-24", "25-34", "35-44"] * 40)
    assert fitcheck.compare(frame, "y", ["x"], where="age in (18-24,25-34)").rows.used == 80


def test_a_bare_number_is_a_number_whatever_the_headers():
    frame = shops().assign(**{"9": random_frame(2, rows=120).b})
    result = fitcheck.compare(frame, "y", ["9", "log(`9`)"], where="m>=9")
    assert result.rows.used == 40
    assert [model.features for model in result.models] == [("9",), ("log(`9`)",)]
    assert result.models[0].r2 == close(ols(frame[frame.m >= 9], ["Q('9')"]).rsquared)
    assert "number_or_column" in codes(result)
    with pytest.raises(FitcheckError, match="`9`"):
        fitcheck.compare(frame, "y", ["log(9)"])


def test_labels_in_a_filter_do_not_make_a_row_the_header(write):
    answers = ["never", "rarely", "often", "always"]
    frame = shops()[["x", "y"]].join(pd.DataFrame([answers] * 120).add_prefix("q"))
    where = f"q1 in ({','.join(answers)})"
    frame["q1"] = answers * 30
    assert fitcheck.compare(write(frame.to_csv()), "y", ["x"], where=where).rows.used == 120


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("t<=2024-01-31", 31 * 4),
        ("t>2024-01-31", 60 * 4),
        ("t in (2024-01-15,2024-02-01)", 8),
        ("t<=2024-02", 60 * 4),
        ("t in (2024-01-05,2024-02)", 30 * 4),
        ("t!=2024-02", 62 * 4),
        ("t<=2024-01-31 06:00", 30 * 4 + 2),
        ("share>=50%", 364 - 200),
        ("took<1:30:00", 90),
    ],
)
def test_a_figure_in_a_filter_is_read_as_it_is_written(where, rows):
    frame = random_frame(0, rows=364).assign(
        t=pd.date_range("2024-01-01", periods=364, freq="6h"),
        share=[f"{row / 4}%" for row in range(364)],
        took=pd.to_timedelta(range(364), "min"),
    )
    assert fitcheck.compare(frame, "y", ["a"], where=where).rows.used == rows


@pytest.mark.parametrize("where", ["hour(t)<17:00", "a in ($1,500,$2,000)", "a>50%"])
def test_a_figure_that_could_be_misread_is_refused(where):
    frame = random_frame(0, rows=48).assign(t=pd.date_range("2024-01-01", periods=48, freq="h"))
    with pytest.raises(FitcheckError, match="Write"):
        fitcheck.compare(frame.eval("a = a / 100"), "y", ["b"], where=where)
