import numpy as np
import pytest
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError
from fitcheck.model import design

KINDS = {
    "hc1": ({"se": "hc1"}, "HC1", {}),
    "hc3": ({"robust": True}, "HC3", {}),
    "hac": ({"se": "hac", "lags": 3}, "HAC", {"maxlags": 3, "use_correction": True}),
    "cluster": ({"cluster": "firm"}, "cluster", {}),
}


def with_firms(seed):
    frame = random_frame(seed, rows=300)
    return frame.assign(firm=np.random.default_rng(seed).integers(0, 40, 300))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_equals_statsmodels(seed, kind, monkeypatch):
    monkeypatch.setattr(design, "SLICE_CELLS", 100)
    frame, weights = with_firms(seed), "w" if seed % 2 else None
    options, cov_type, settings = KINDS[kind]
    settings = {"groups": frame.firm} if kind == "cluster" else settings
    plain = ols(frame, "ghab", weights)
    fit = plain.model.fit(cov_type=cov_type, cov_kwds=settings or None, use_t=True)
    models = ["g,h", "+a,b"]
    result = fitcheck.compare(frame, "y", models, weights=weights, coefficients=True, **options)
    model = result.models[1]
    found = [[c.se, c.p, c.low] for c in model.coefficients]
    assert np.array(found) == close(np.c_[fit.bse, fit.pvalues, fit.conf_int()[0]], 1e-7)
    labels, step = fit.f_test(np.eye(len(fit.params))[1:3]), fit.f_test("a = 0, b = 0")
    assert (model.effects[0].wald_f, model.effects[0].p) == close((labels.fvalue, labels.pvalue))
    assert (result.nested[0].wald_f, result.nested[0].p) == close((step.fvalue, step.pvalue))
    assert (model.wald_f, model.f) == close((fit.fvalue, plain.fvalue), 1e-6)
    handed = fitcheck.diagnose(frame, "y", "g,h,a,b", weights=weights, **options).fit
    assert list(handed.bse) == close(list(fit.bse), 1e-7)


def test_labels_inside_the_clusters_do_not_count_and_cannot_be_tested():
    frame = with_firms(0)
    fit = ols(frame, ["a", "C(firm)"]).model.fit(
        cov_type="cluster", cov_kwds={"groups": frame.firm}
    )
    result = fitcheck.diagnose(frame, "y", "a,cat(firm)", cluster="firm")
    assert result.coefficients[1].se == close(fit.bse.a * np.sqrt(fit.df_resid / (300 - 2)))
    assert (result.model.effects[1].p, "untestable" in codes(result)) == (None, True)


def test_clusters_are_not_bound_by_the_limit_on_labels():
    frame = random_frame(0, rows=3000).assign(firm=[f"firm {i // 2}" for i in range(3000)])
    fit = ols(frame, "a").model.fit(cov_type="cluster", cov_kwds={"groups": np.arange(3000) // 2})
    assert fitcheck.diagnose(frame, "y", "a", cluster="firm").coefficients[1].se == close(fit.bse.a)


def test_too_few_clusters():
    frame = random_frame(0)
    assert "few_clusters" in codes(fitcheck.compare(frame, "y", ["a"], cluster="g"))
    with pytest.raises(FitcheckError, match="one cluster"):
        fitcheck.compare(frame, "y", ["a"], cluster="g", where="g=east")


def test_newey_west_follows_the_time_order():
    frame = random_frame(0, rows=100).assign(t=range(100))
    fit = ols(frame, "a").model.fit(cov_type="HAC", cov_kwds={"maxlags": 4, "use_correction": True})
    result = fitcheck.diagnose(frame.sample(frac=1, random_state=0), "y", "a", se="hac", time="t")
    assert (result.lags, result.coefficients[1].se) == (4, close(fit.bse.a))
