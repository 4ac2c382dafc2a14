"""Certified values from NIST's Statistical Reference Datasets for linear regression."""

import pandas as pd
import pytest
from statsmodels.datasets import longley

import fitcheck


def certified(values):
    return pytest.approx(values, rel=1e-9)


def test_longley():
    result = fitcheck.diagnose(longley.load_pandas().data, "TOTEMP", ".")
    assert result.model.r2 == certified(0.995479004577296)
    assert result.model.sigma == certified(304.854073561965)
    first, deflator, *_, year = result.coefficients
    assert (first.estimate, first.se) == certified((-3482258.63459582, 890420.383607373))
    assert (deflator.estimate, deflator.se) == certified((15.0618722713733, 84.9149257747669))
    assert (year.estimate, year.se) == certified((1829.15146461355, 455.478499142212))


def test_no_int_1():
    frame = pd.DataFrame({"x": range(60, 71), "y": range(130, 141)})
    result = fitcheck.diagnose(frame, "y", "x", intercept=False)
    (slope,) = result.coefficients
    assert (slope.estimate, slope.se) == certified((2.07438016528926, 0.0165289256198347))
    assert result.model.r2 == certified(0.999365492298663)


def test_wampler_1():
    frame = pd.DataFrame({"x": range(21), "y": [sum(x**p for p in range(6)) for x in range(21)]})
    found = fitcheck.diagnose(frame, "y", "poly(x,5)").coefficients
    assert [each.estimate for each in found] == pytest.approx([1] * 6, rel=1e-8)
