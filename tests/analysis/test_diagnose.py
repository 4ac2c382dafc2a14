import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import OLSInfluence, variance_inflation_factor
from support import X, Y, close, codes, ols, random_frame

import fitcheck
from fitcheck.model import overlap


@pytest.mark.parametrize("seed", range(8))
def test_equals_statsmodels(seed, blocks):
    blocks(1500)
    weights, robust = "w" if seed % 2 else None, seed % 4 > 1
    frame = random_frame(seed, rows=150)
    result = fitcheck.diagnose(frame, "y", "g,h,a,b", weights=weights, robust=robust)
    fit = ols(frame, "ghab", weights)
    shown = fit.model.fit(cov_type="HC3", use_t=True) if robust else fit
    assert [c.term for c in result.coefficients][1:] == [
        name.replace("T.", "") for name in fit.params.index[1:]
    ]
    for other in (shown, result.fit):
        expected = np.c_[other.params, other.bse, other.tvalues, other.pvalues, other.conf_int()]
        assert result.to_frame().iloc[:, 1:7].to_numpy() == close(expected, 1e-7)
    assert result.fit.rsquared == close(result.model.r2)

    plain = sm.OLS(fit.model.wendog, fit.model.wexog).fit()
    influence = OLSInfluence(plain)
    cooks = influence.cooks_distance[0]
    assert [row.row for row in result.influential] == list(np.argsort(-cooks)[:5])
    top = result.influential[0]
    assert [top.leverage, top.studentized, top.cooks_d] == close(
        [
            influence.hat_matrix_diag[top.row],
            influence.resid_studentized_external[top.row],
            max(cooks),
        ]
    )

    checks = result.checks
    powers = frame.assign(fitted=fit.fittedvalues - fit.fittedvalues.mean())
    curved = ols(powers, [*"ghab", "I(fitted**2)", "I(fitted**3)"], weights)
    assert (checks.reset.statistic, checks.reset.p) == close(curved.compare_f_test(fit)[:2], 1e-6)
    spread = sm.stats.het_breuschpagan(fit.wresid, fit.model.exog)
    assert (checks.breusch_pagan.statistic, checks.breusch_pagan.p) == close(spread[:2])
    assert checks.jarque_bera.p == close(sm.stats.jarque_bera(fit.wresid)[1])
    assert checks.durbin_watson.statistic == close(sm.stats.durbin_watson(fit.wresid))


@pytest.mark.parametrize(
    ("features", "formula", "intercept"),
    [
        ("g,a,g:a", ["g", "a", "g:a"], True),
        ("poly(a,2),log(b)", ["a", "I(a**2)", "np.log(b)"], True),
        ("a^2,a:b", ["I(a**2)", "a:b"], True),
        ("a,b,a:b", ["a", "b", "a:b"], False),
    ],
)
def test_coefficients_of_terms_are_in_the_users_units(features, formula, intercept):
    frame = random_frame(5)
    found = fitcheck.diagnose(frame, "log(y)", features, intercept=intercept).coefficients
    fit = ols(frame, formula, intercept=intercept, target="np.log(y)")
    assert [c.estimate for c in found] == close(list(fit.params), 1e-7)
    assert [c.se for c in found] == close(list(fit.bse), 1e-7)


def test_variance_inflation_and_overlap():
    frame = random_frame(2)
    frame["c"] = frame.a + frame.w / 5
    result = fitcheck.diagnose(frame, "y", "g,a,b,c")
    exog = ols(frame, "gabc").model.exog
    assert [result.vif[name] for name in "abc"] == close(
        [variance_inflation_factor(exog, at) for at in (3, 4, 5)]
    )
    r, det = np.corrcoef(exog[:, 1:].T), np.linalg.det
    assert result.vif["g"] == close(det(r[:2, :2]) * det(r[2:, 2:]) / det(r))
    assert (result.overlaps["a"], result.overlaps["g"]) == (("c",), ())


def test_shares_average_over_every_order(monkeypatch):
    frame = random_frame(6)
    expected = dict.fromkeys("abg", 0)
    for order in permutations("abg"):
        r2 = [ols(frame, order[:size]).rsquared for size in range(4)]
        for name, gain in zip(order, np.diff(r2), strict=True):
            expected[name] += gain / math.factorial(3)
    monkeypatch.setattr(overlap, "_BATCH_CELLS", 10)
    assert fitcheck.diagnose(frame, "y", "a,b,g").shares == close(expected)
    monkeypatch.setattr(overlap, "MOST_EXACT", 2)
    sampled = fitcheck.diagnose(frame, "y", "a,b,g")
    assert sampled.shares == pytest.approx(expected, abs=0.005)
    assert sum(sampled.shares.values()) == close(sampled.model.r2)


def test_lines_are_those_of_the_file(write):
    text = 'Title\n\nx,y,note\n1,2,"two\nlines"\n\n2,,\n3,4,\n4,3,\n5,6,\n20,-9,\n6,7,\n'
    assert fitcheck.diagnose(write(text), "y", "x").influential[0].line == 11


def test_a_row_of_leverage_one():
    frame = pd.DataFrame({"x": X, "only": [0, 0, 1, 0, 0, 0], "y": Y})
    result = fitcheck.diagnose(frame, "y", "x,only", robust=True)
    last = result.influential[-1]
    assert (last.line, last.leverage, last.cooks_d, last.studentized) == (4, close(1), None, None)
    others = ols(frame.drop(2), "x").HC3_se
    assert [c.se for c in result.coefficients] == [close(others.iloc[0]), close(others.x), None]
    assert "leverage_one" in codes(result)


def test_a_perfect_fit():
    result = fitcheck.diagnose(pd.DataFrame({"x": X, "y": np.multiply(X, 2) + 1}), "y", "x")
    assert [(c.estimate, c.se) for c in result.coefficients] == [(close(1), None), (close(2), None)]
    assert (result.checks.reset.status, result.influential) == ("undefined", ())


def test_large_files_are_judged_by_size_of_effect():
    random = np.random.default_rng(0)
    x, error = random.normal(size=(2, 200_000))

    def status(bend):
        frame = pd.DataFrame({"x": x, "y": x + bend * x**2 + error})
        return fitcheck.diagnose(frame, "y", "x").checks.reset.status

    assert [status(bend) for bend in (0, 0.02, 0.5)] == ["ok", "slight", "problem"]


def test_the_statsmodels_result_has_the_frames_index():
    frame = random_frame(0, gaps=0.02).sort_values("a")
    residuals = fitcheck.diagnose(frame, "y", "a,g").fit.resid
    pd.testing.assert_series_equal(residuals, ols(frame, "ag").resid)


def test_an_interaction_gets_its_share_after_its_parts(monkeypatch):
    frame = random_frame(6).eval("y = y + a * b / 3")
    orders = [
        o for o in permutations(["a", "b", "c", "a:b"]) if {"a", "b"} <= set(o[: o.index("a:b")])
    ]
    expected = dict.fromkeys(orders[0], 0)
    for order in orders:
        r2 = [ols(frame, order[:size]).rsquared for size in range(5)]
        for name, gain in zip(order, np.diff(r2), strict=True):
            expected[name] += gain / len(orders)
    assert fitcheck.diagnose(frame, "y", "a*b,c").shares == close(expected)
    monkeypatch.setattr(overlap, "MOST_EXACT", 2)
    assert fitcheck.diagnose(frame, "y", "a*b,c").shares == pytest.approx(expected, abs=0.02)


def test_the_p_of_durbin_watson_equals_a_simulation():
    random = np.random.default_rng(5)
    x = np.arange(20.0)
    frame = pd.DataFrame({"x": x, "y": np.sin(x / 2) + random.normal(size=20)})
    check = fitcheck.diagnose(frame, "y", "x").checks.durbin_watson
    exog, noise = sm.add_constant(x), random.normal(size=(20, 100_000))
    simulated = sm.stats.durbin_watson(noise - exog @ np.linalg.lstsq(exog, noise)[0])
    assert check.p == pytest.approx(2 * (simulated < check.statistic).mean(), abs=0.01)


def test_it_names_what_the_model_lacks_in_turn():
    frame = random_frame(0, rows=300).eval("y = y + 10 * a + (b - 8) ** 2 + 3 * c * (g == 'west')")
    result = fitcheck.diagnose(frame, "y", "a,b,c,g")
    assert {each.term for each in result.additions} == {"b^2", "c:g"}
    expected = ols(frame, ["a", "b", "c", "g", "I(b**2)", "c:g"]).rsquared_adj
    assert result.additions[-1].adj_r2 == close(expected)
    assert "The model lacks" in str(result)


def test_a_log_target_is_offered_only_if_it_passes():
    x, error = np.random.default_rng(0).normal(size=(2, 300))
    for y, is_offered in [(np.exp(x + error), True), (50 + x + np.exp(error), False)]:
        check = fitcheck.diagnose(pd.DataFrame({"x": x, "y": y}), "y", "x").checks.jarque_bera
        assert (check.status, "log(y)" in check.message) == ("problem", is_offered)


def test_outliers_are_to_be_skipped_only_where_something_turns_on_them():
    frame = random_frame(0, rows=400).assign(day=pd.date_range("2024-01-01", periods=400))
    frame["y"] = frame.a * 5 + frame.w + 10 * (frame.index == 31)
    (note,) = (each for each in fitcheck.diagnose(frame, "y", "a").notes if each.code == "outliers")
    assert "2024-02-01" in note.message
    assert "--skip-lines" not in note.message


def test_few_rows_cannot_tell():
    checks = fitcheck.diagnose(pd.DataFrame({"x": X, "y": Y}), "y", "x").checks
    assert (checks.jarque_bera.status, checks.jarque_bera.message) == (
        "undefined",
        "Too few rows to tell.",
    )


def test_the_note_on_rows_names_an_outlier_and_not_a_rare_label():
    frame = random_frame(0, rows=100)
    frame.loc[[3, 4], "g"], frame.loc[50, "y"] = "rare", 60
    result = fitcheck.diagnose(frame, "y", "a,b,c,d,g")
    (note,) = [note for note in result.notes if note.code in ("outliers", "dominant_row")]
    assert "row 50. Without it, b helps" in note.message
    assert "--skip-lines 52 " in note.message
    assert result.references == {"g": "east"}
    assert result.vif_per_df["g"] == close(result.vif["g"] ** (1 / 3))


def test_outliers_may_be_all_that_varies():
    frame = random_frame(0, rows=200).assign(y=(np.arange(200) % 70 == 0) * 1.0)
    notes = {note.code: note.message for note in fitcheck.diagnose(frame, "y", "a").notes}
    assert notes["outliers"].endswith("Without them, the target does not vary.")


def test_an_addition_is_tried_on_the_test_rows():
    frame = random_frame(0, rows=200).eval("y = y + (a - 8) ** 2")
    first, new = frame[:150], frame[150:]
    errors = new.y - ols(first, ["a", "I(a**2)"]).predict(new)
    result = fitcheck.diagnose(first, "y", "a", test=new)
    assert result.additions[0].test_r2 == close(1 - (errors**2).mean() / new.y.var(ddof=0))
    assert "and lifts test R²" in " ".join(str(result).split())


def test_rows_are_named_by_every_level_of_an_index():
    frame = random_frame(0, rows=60).set_axis(pd.MultiIndex.from_product([[*"abcdef"], range(10)]))
    frame.loc[("c", 4), "y"] += 30
    assert "c 4 (row 24)" in fitcheck.diagnose(frame, "y", "a").notes[0].message


def test_labels_that_finer_ones_span_get_no_test():
    frame = random_frame(0, rows=120).assign(shop=np.arange(120) % 12).eval("town = shop % 2")
    result = fitcheck.compare(frame, "y", ["cat(town),a", "+cat(shop)"], coefficients=True)
    assert [model.coefficients[1].se is None for model in result.models] == [False, True]
    (row,) = [line for line in str(result).splitlines() if line.startswith("  town[1]")]
    assert len(row.split()) == 2


def test_newey_west_errors_say_that_the_rows_are_in_order():
    draw = np.random.default_rng(0)
    noise = np.convolve(draw.normal(size=401), [1, 0.4], "valid")  # r = 0.4 / 1.16
    frame = pd.DataFrame({"x": draw.normal(size=400), "y": noise})
    for se, status in (("classical", "slight"), ("hac", "problem")):
        assert fitcheck.diagnose(frame, "y", "x", se=se).checks.durbin_watson.status == status
