import math

import pytest

from fitcheck import metrics


def test_figures_by_hand():
    assert metrics.r2(rss=2, tss=8) == 0.75
    assert metrics.adjusted_r2(0.8, n=30, predictors=5) == pytest.approx(1 - 0.2 * 29 / 24)
    assert metrics.adjusted_r2(0.8, 30, 5, intercept=False) == pytest.approx(1 - 0.2 * 30 / 25)
    assert metrics.f_statistic(gain=6, df=2, rss=10, df_resid=5) == 1.5
    assert (metrics.rmse(36, 4), metrics.sigma(36, 9)) == (3, 2)
    assert metrics.aic(10, 10, 3) == pytest.approx(10 * (math.log(2 * math.pi) + 1) + 6)
    assert metrics.bic(10, 10, 3) - metrics.aic(10, 10, 3) == pytest.approx(3 * math.log(10) - 6)
    assert metrics.mallows_cp(rss=20, n=12, k=3, full_variance=2) == 4


def test_undefined_figures_are_none():
    assert metrics.adjusted_r2(1, n=3, predictors=2) is None
    assert metrics.f_statistic(1, 1, rss=0, df_resid=4) is None
    assert metrics.sigma(0, 0) is None
    assert metrics.aic(0, 10, 2) is None
    assert metrics.bic(1, 3, 3) is None
