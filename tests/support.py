"""Data and oracles that several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

ROOT = Path(__file__).parent.parent
SALES = ROOT / "sample_data" / "sales.csv"
# For these, Sxy = 21, Sxx = 17.5 and Syy = 32, so R² = 21² / (17.5 × 32).
X, Y, R2 = [1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 7, 7], 0.7875


def close(value, rel=1e-8):
    return pytest.approx(value, rel=rel, abs=1e-11)


def six_rows(xs=X, header="x,y", delimiter=",", before="", after=""):
    """Text in which y on x has an R² of R2, if `xs` spells evenly spaced values."""
    rows = "".join(f"{x}{delimiter}{y}\n" for x, y in zip(xs, Y, strict=True))
    return f"{before}{header.replace(',', delimiter)}\n{rows}{after}"


def random_frame(seed, rows=None, gaps=0.0):
    """Correlated numbers a to d, labels g and h, weights w, and a target y."""
    random = np.random.default_rng(seed)
    n = rows or int(random.integers(50, 160))
    numbers = random.normal(size=(n, 4)) + random.normal(size=(n, 1))
    frame = pd.DataFrame(numbers + 8, columns=list("abcd"))
    frame["g"] = random.choice(["east", "north", "west"], n)
    frame["h"] = random.choice([f"shop{i:02}" for i in range(random.choice([2, 4, 14]))], n)
    frame["w"] = random.uniform(0.5, 3, n)
    slopes = random.normal(size=4) * random.integers(0, 2, 4)
    frame["y"] = 40 + numbers @ slopes + (frame.g == "east") + random.normal(size=n)
    return frame.mask(random.random(frame.shape) < gaps)


def ols(frame, features, weights=None, intercept=True, target="y"):
    formula = f"{target} ~ {' + '.join([str(int(intercept)), *features])}"
    if weights:
        return smf.wls(formula, frame, weights=frame[weights]).fit()
    return smf.ols(formula, frame).fit()


def codes(result):
    return [note.code for note in result.notes]


def process(*arguments, **settings):
    """Run the command as a process of its own."""
    call = [sys.executable, "-m", "fitcheck", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, timeout=60, **settings)


EVERY_COMMAND = [
    ["compare", SALES, "-t", "sales", "-m", "email,adwords", "+season,rainfall", "--cv", "loo"],
    ["curve", SALES, "-t", "sales", "--noise", "3"],
    ["search", SALES, "-t", "sales", "--by", "cp"],
    ["diagnose", SALES, "-t", "sales", "-f", "adwords,season,week,email"],
    ["score", SALES, "-a", "sales", "-p", "forecast", "last_year", "--predictors", "3"],
    ["adjust", "--r2", "0.09", "--rows", "10", "--predictors", "2"],
    ["columns", SALES],
    ["explain", SALES, "-t", "sales", "-f", "adwords*season,week", "--set", "adwords=adwords*2"],
    ["predict", SALES, "-t", "log(sales)", "-f", "adwords,season"],
]
HOSTILE = [
    "[usd]",
    "[/day]",
    ":b: *x* _y_ | `z`",
    "\x1b[31mred",
    "<script>alert(1)</script>",
    r"\input{x} & 5%",
    r"$\frac$",
    "=1+1",
    "@SUM(A1)",
]


def hostile_table(folder):
    """A file whose column names are markup or code somewhere."""
    values = np.random.default_rng(0).normal(size=(30, len(HOSTILE) + 1))
    pd.DataFrame(values, columns=[*HOSTILE, "y"]).to_csv(path := folder / "a.csv", index=False)
    return path
