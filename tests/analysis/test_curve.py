import numpy as np
from support import close, ols, random_frame

import fitcheck


def test_each_step_equals_statsmodels():
    frame = random_frame(4)
    result = fitcheck.curve(frame, "y", "a,g,b,h,c")
    fits = [ols(frame, "agbhc"[:size]) for size in range(6)]
    assert [model.adj_r2 for model in result.models] == close([f.rsquared_adj for f in fits[1:]])
    falls = [f"M{i}" for i in range(1, 6) if fits[i].rsquared_adj < fits[i - 1].rsquared_adj]
    assert list(result.falls) == falls


def test_a_power_may_come_before_its_base():
    frame = random_frame(4)
    steps = fitcheck.curve(frame, "y", "a^2,a").models
    expected = [ols(frame, ["I(a**2)"]).rsquared, ols(frame, ["I(a**2)", "a"]).rsquared]
    assert [model.r2 for model in steps] == close(expected)


def test_noise_depends_on_the_seed_and_not_on_blocks(blocks):
    def r2(seed):
        models = fitcheck.curve(random_frame(1, gaps=0.05), "y", "a", noise=5, seed=seed).models
        return [model.r2 for model in models]

    whole = r2(7)
    blocks(280)
    assert r2(7) == close(whole)
    assert r2(8) != close(whole)
    assert (np.diff(whole) > 0).all()


def test_noise_avoids_the_names_in_the_file():
    frame = random_frame(1).rename(columns={"a": "noise1"})
    assert fitcheck.curve(frame, "y", "noise1", noise=2).noise == ("noise2", "noise3")
