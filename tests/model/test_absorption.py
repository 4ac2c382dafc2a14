"""Absorbed labels must give what plain indicator columns give."""

import numpy as np
import pandas as pd
import pytest
from support import close, codes, ols

import fitcheck
from fitcheck import FitcheckError
from fitcheck.model import absorption, design


def panel(seed, rows=400):
    """Workers in firms. Two parts of the graph are never linked, and some workers have one row."""
    random = np.random.default_rng(seed)
    worker = random.integers(0, 90, rows)
    firm = np.where(random.random(rows) < 0.4, random.integers(0, 12, rows), worker % 12)
    frame = pd.DataFrame({"worker": worker, "firm": firm + 12 * (worker > 60)})
    frame = frame.assign(x=random.normal(size=rows) + worker / 50, z=random.normal(size=rows))
    frame = frame.assign(w=random.uniform(0.5, 3, rows), year=random.integers(2000, 2007, rows))
    frame["y"] = frame.x + np.sin(worker) + np.cos(frame.firm) + random.normal(size=rows)
    frame["age"], frame["junk"] = np.sqrt(worker), random.integers(0, 30, rows)
    return frame.astype(dict.fromkeys(["worker", "firm", "junk"], "category"))


def figures(coefficient):
    return coefficient.estimate, coefficient.se, coefficient.low, coefficient.beta or 0


@pytest.fixture
def both(monkeypatch):
    """A call's result with 15 labels or more absorbed, and with none."""

    def both(function, *arguments, **options):
        plain = function(*arguments, **options)
        with monkeypatch.context() as patch:
            patch.setattr(design, "MANY_LABELS", 15)
            absorbed = function(*arguments, **options)
        assert "absorbed" in codes(absorbed)
        return absorbed, plain

    return both


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"intercept": False}])
@pytest.mark.parametrize(
    "model",
    [
        "x,worker",
        "x,z,worker,firm,cat(year)",
        "poly(x,2),age,worker",
        "x,worker,age",
        "x,firm*cat(year>2003)",
        "x,worker,firm,junk",
    ],
)
def test_figures_and_verdicts(both, seed, options, model):
    results = both(fitcheck.compare, panel(seed), "y", ["x", model], coefficients=True, **options)
    (_, ours), (_, plain) = (result.models for result in results)
    for name in ["df_resid", "r2", "adj_r2", "bic", "f", "within_r2"]:
        assert getattr(ours, name) == close(getattr(plain, name))
    assert [e.verdict for e in ours.effects] == [e.verdict for e in plain.effects] or options
    for one, other in zip(ours.effects, plain.effects, strict=True):
        if other.f is not None and (one.df == other.df or options.get("intercept", True)):
            assert (one.df, one.f) == close((other.df, other.f), 1e-6)
    slopes = [next(c for c in each.coefficients if c.term == "x") for each in (ours, plain)]
    assert figures(slopes[0]) == close(figures(slopes[1]))


@pytest.mark.parametrize(
    "options",
    [
        {"se": "hc1"},
        {"se": "hc3", "weights": "w"},
        {"cluster": "firm"},
        {"cluster": "worker", "weights": "w"},
        {"cluster": ["worker", "year"]},
        {"se": "hac", "time": "year"},
    ],
)
def test_errors_influence_and_overlap(both, options):
    ours, plain = both(fitcheck.diagnose, panel(0), "y", "x,z,worker", **options)
    assert figures(ours.coefficients[1]) == close(figures(plain.coefficients[1]))
    assert ours.vif["x"] == close(plain.vif["x"])
    assert ours.influential[0].cooks_d == close(plain.influential[0].cooks_d)
    assert sum(ours.shares.values()) == close(ours.model.r2)
    assert ours.fit.params.x == close(plain.fit.params.x)


@pytest.mark.parametrize("options", [{"cv": "loo"}, {"cv": 5}, {"holdout": 0.3}])
@pytest.mark.parametrize("more", [{}, {"weights": "w"}, {"cluster": "junk"}])
def test_new_rows(both, options, more):
    results = both(fitcheck.compare, panel(1), "y", ["x,worker"], **options, **more)
    ours, plain = (each.models[0].cv_r2 or each.models[0].test_r2 for each in results)
    assert ours == close(plain)


@pytest.mark.parametrize(
    "new", [None, panel(5).astype({"worker": int}).eval("worker = worker + 9")]
)
def test_predictions(both, new):
    ours, plain = both(fitcheck.predict, panel(2), "y", "x,worker", new=new, weights="w")
    for name in ["predicted", "low", *(["leverage"] if new is None else [])]:
        assert ours.to_frame()[name].tolist() == close(plain.to_frame()[name].tolist())


@pytest.mark.parametrize("by", ["adj-r2", "bic", "cp"])
def test_a_search_chooses_among_them(both, by):
    ours, plain = both(fitcheck.search, panel(3), "y", "x,z,junk,worker,firm", by=by)
    assert [m.features for m in ours.models] == [m.features for m in plain.models]
    assert [m.features for m in ours.runners_up] == [m.features for m in plain.runners_up]


def test_thousands_of_labels_against_demeaning():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(9000, 2)), columns=["x", "y"])
    within = frame - frame.groupby(store := np.arange(9000) % 3000).transform("mean")
    frame["store"] = [f"store {each}" for each in store]
    model = fitcheck.compare(frame, "y", ["."], coefficients=True).models[0]
    fit = ols(within, "x")
    assert (model.coefficients[1].estimate, model.within_r2) == close((fit.params.x, fit.rsquared))
    assert model.df_resid == 9000 - 3001


def test_no_figure_comes_of_an_unfinished_iteration(monkeypatch):
    monkeypatch.setattr(design, "MANY_LABELS", 15)
    monkeypatch.setattr(absorption, "_MOST_STEPS", 2)
    with pytest.raises(FitcheckError, match="did not converge"):
        fitcheck.compare(panel(0), "y", ["x,worker,firm"])


def test_two_way_clusters_and_driscoll_kraay():
    frame = panel(0).astype({"firm": int})
    model, n, years = ols(frame, "x").model, len(frame), frame.year - 2000

    def variance(groups):
        settings = {"groups": groups, "use_correction": False}
        return model.fit(cov_type="cluster", cov_kwds=settings).bse.x ** 2

    raw = variance(frame.firm) + variance(years) - variance(10 * frame.firm + years)
    result = fitcheck.diagnose(frame, "y", "x", cluster=["firm", "year"])
    assert result.coefficients[1].se ** 2 == close(raw * 7 / 6 * (n - 1) / (n - 2))
    assert fitcheck.diagnose(frame, "y", "x", cluster="firm:year").clusters > 100
    settings = {"time": years.to_numpy(), "maxlags": 2}
    expected = model.fit(cov_type="hac-groupsum", cov_kwds=settings).bse.x
    result = fitcheck.diagnose(frame, "y", "x", se="hac", time="year", lags=2)
    assert result.coefficients[1].se == close(expected)


def test_a_table_shows_slopes_and_sums_up_labels(cli, write):
    path = write(panel(0).to_csv())
    model = "x:cat(year),cat(firm)"
    table = cli("compare", path, "-t", "y", "-m", model, "--coefficients").out
    assert "x:year[2003]" in table
    assert "Within R²" in table
    assert "(Intercept)" not in table
    assert "firm[" not in table
    assert "cat(firm)[" not in table + cli("diagnose", path, "-t", "y", "-f", model).out


def test_a_slope_that_labels_make_up_for_has_no_error():
    frame = panel(0).eval("tenure = year - age")
    (model,) = fitcheck.compare(frame, "y", ["tenure,x,cat(year),worker"], coefficients=True).models
    assert [each.se is None for each in model.coefficients[1:3]] == [True, False]
