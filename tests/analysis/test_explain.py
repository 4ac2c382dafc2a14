"""Each figure is held to a contrast of statsmodels' own design rows."""

import numpy as np
import pandas as pd
import pytest
from patsy import dmatrix
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError
from fitcheck.report.pages.explain import report

MODEL, FORMULA = "a*g,poly(b,2),log(c),a:b", ["a*g", "b", "I(b**2)", "np.log(c)", "a:b"]
FRAME = random_frame(3, rows=200).assign(firm=np.arange(200) % 20)


def contrast(fit, after, before=None, rows=slice(None)):
    """The mean change in the prediction, and its error."""

    def mean_row(frame):
        return np.asarray(dmatrix(fit.model.data.model_spec, frame))[rows].mean(axis=0)

    test = fit.t_test(mean_row(after) - (0 if before is None else mean_row(before)))
    return test.effect.item(), test.sd.item()


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, {}),
        ({"weights": "w"}, {}),
        ({"robust": True}, {"cov_type": "HC3"}),
        ({"cluster": "firm"}, {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.firm}}),
    ],
)
def test_changes_means_and_scenarios(options, settings):
    fit = ols(FRAME, FORMULA, options.get("weights")).model.fit(**settings)
    result = fitcheck.explain(FRAME, "y", MODEL, set="a=a*1.1,b=a,g=west", **options)
    changes = {(each.column, each.change): (each.estimate, each.se) for each in result.changes}
    assert list(changes) == [
        ("a", "+1"),
        ("g", "east → north"),
        ("g", "east → west"),
        ("b", "+1"),
        ("c", "+1%"),
    ]
    assert changes["b", "+1"] == close(contrast(fit, FRAME.eval("b = b + 1"), FRAME))
    assert changes["c", "+1%"] == close(contrast(fit, FRAME.eval("c = c * 1.01"), FRAME))
    east, west = FRAME.assign(g="east"), FRAME.assign(g="west")
    assert changes["g", "east → west"] == close(contrast(fit, west, east))
    assert (result.means[2].estimate, result.means[2].se) == close(contrast(fit, west))
    (found,), after = result.scenarios, west.assign(a=FRAME.a * 1.1, b=FRAME.a)
    assert (found.estimate, found.se) == close(contrast(fit, after, FRAME))
    assert found.total == close(200 * found.estimate)


def test_each_label_of_per_has_its_own_rows():
    result = fitcheck.explain(FRAME, "y", MODEL, per="g")
    found = next(each for each in result.changes if (each.column, each.per) == ("b", "west"))
    expected = contrast(ols(FRAME, FORMULA), FRAME.eval("b = b + 1"), FRAME, FRAME.g == "west")
    assert (found.estimate, found.se) == close(expected)
    assert "g" not in {each.column for each in result.changes}


def test_a_log_target_has_percents_and_a_total_in_its_own_units():
    fit = ols(FRAME, ["np.log(a)"], target="np.log(y)")
    result = fitcheck.explain(FRAME, "log(y)", "log(a)", set="a=2*a")
    elasticity, smeared = fit.params.iloc[1], np.exp(fit.fittedvalues) * np.exp(fit.resid).mean()
    assert result.changes[0].slope == close(elasticity)
    assert result.scenarios[0].percent == close(100 * (2**elasticity - 1))
    assert result.scenarios[0].total == close(smeared.sum() * (2**elasticity - 1))
    assert "outside_range" in codes(result)


def test_a_change_passes_through_lags():
    fit = ols(FRAME.assign(p=FRAME.a.shift(), q=FRAME.y.shift()), "apq")
    lasting, own = fitcheck.explain(FRAME, "y", "a,lag(a),lag(y)").changes
    test = fit.t_test("a + p")
    assert (lasting.slope, lasting.se) == close((test.effect.item(), test.sd.item()))
    assert (own.column, own.slope) == ("lag(y)", close(fit.params.q))


def test_absorbed_labels_are_left_out():
    frame = random_frame(1, rows=900).assign(shop=(np.arange(900) % 300).astype(str))
    frame["shop"] = "s" + frame.shop
    fit, result = ols(frame, ["a*g", "shop"]), fitcheck.explain(frame, "y", "a*g,shop")
    assert [each.column for each in result.changes] == ["a", "g", "g"]
    assert (result.means[0].estimate, result.means[0].se) == close(
        contrast(fit, frame.assign(g="east"))
    )


def test_what_the_data_cannot_tell_is_not_told():
    frame = FRAME.assign(city=FRAME.g + (FRAME.firm % 2).astype(str), twin=2 * FRAME.a)
    result = fitcheck.explain(frame, "y", "a,twin,g,city")
    assert {each.column for each in result.changes} <= {"a", "city"}
    assert "not_explained" in codes(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": "d=0"}, "does not use"),
        ({"set": "c=0"}, "undefined"),
        ({"set": "g=south"}, "no label 'south'"),
        ({"set": "a=g"}, "labels"),
        ({"set": "a"}, "tv=tv"),
        ({"set": "a=+1"}, "tv=tv"),
        ({"set": "a=1,a=2"}, "twice"),
        ({"per": "nope"}, "no column"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(FitcheckError, match=message):
        fitcheck.explain(FRAME, "y", MODEL, **options)


def test_the_picture_of_one_feature_is_the_data_with_its_line():
    fit, result = ols(FRAME, "a"), fitcheck.explain(FRAME, "y", "a")
    points, band, line = report(result).charts()[0].series
    assert points.y == close(FRAME.y.tolist())
    expected = fit.get_prediction(pd.DataFrame({"a": line.x}))
    assert (line.y, band.y) == (
        close(list(expected.predicted)),
        close(list(expected.conf_int()[:, 0])),
    )
    assert "goes with" in str(result)


@pytest.mark.parametrize(
    ("feature", "column", "change"),
    [
        ("diff(log(a))", "diff(log(a))", "+0.1"),
        ("log(lag(y))", "lag(y)", "+1%"),
        ("log(r)", "r", "+1%"),
        ("(a>8)", "a>8", "0 → 1"),
    ],
)
def test_what_speaks_for_itself(feature, column, change):
    (found,) = fitcheck.explain(FRAME, "y", feature, define="r=a/b").changes
    slope = fitcheck.diagnose(FRAME, "y", feature, define="r=a/b").coefficients[1].estimate
    assert (found.column, found.change) == (column, change)
    assert (found.slope or found.estimate) == close(slope)


def test_filled_gaps_do_not_shrink_a_slope():
    frame = FRAME.assign(a=FRAME.a.mask(FRAME.index < 60))
    (found,) = fitcheck.explain(frame, "y", "a", gaps="fill").changes
    assert found.slope == close(ols(frame, "a").params.a)


def test_a_scenario_may_leave_a_group_as_it_is():
    east, north, _ = fitcheck.explain(FRAME, "y", "a,g", per="g", set="g=east").scenarios
    assert (east.estimate, east.p) == (0, None)
    assert north.estimate == close(-ols(FRAME, "ag").params["g[T.north]"])


def test_a_slope_inside_one_cluster_has_no_interval():
    result = fitcheck.explain(FRAME, "y", "a*cat(firm)", per="firm", cluster="firm")
    assert {each.se for each in result.changes} == {None}


def test_means_per_group_allow_for_the_absorbed_effects():
    frame = random_frame(1, rows=900).assign(shop=np.arange(900) % 300).eval("side = shop % 2")
    fit = ols(frame, ["a", "g", "C(shop)"])
    found = fitcheck.explain(frame, "y", "a,g,cat(shop)", per="side").means[0]
    expected = contrast(fit, frame.assign(g="east"), rows=frame.side == 0)
    assert (found.estimate, found.se) == close(expected)


def test_lines_by_label_hold_the_other_columns_alike():
    frame = FRAME.assign(b=FRAME.b + 5 * (FRAME.g == "east"))
    fit = ols(frame, ["a*g", "b"])
    lines, _, _ = fitcheck.explain(frame, "y", "a*g,b").lines("a")
    assert len(lines) == 3
    for line in lines:
        at, found = next(iter(line.stops.items()))
        expected = contrast(fit, frame.assign(a=at, g=line.label.removeprefix("g ")))
        assert (found.estimate, found.se) == close(expected)


def test_a_line_keeps_to_its_own_rows_if_its_label_cannot_change():
    frame = FRAME.assign(side=np.where(FRAME.firm < 10, "left", "right"))
    fit = ols(frame, ["a:side", "C(firm)"])
    line = fitcheck.explain(frame, "y", "a*side,cat(firm)").lines("a")[0][0]
    at, found = next(iter(line.stops.items()))
    assert found.estimate == close(fit.predict(frame[frame.firm < 10].assign(a=at)).mean())


@pytest.mark.parametrize("log", ["log", "log2", "log10"])
def test_an_elasticity_is_the_same_in_any_base(log):
    expected = ols(FRAME, ["np.log(a)"], target="np.log(y)").params.iloc[1]
    assert fitcheck.explain(FRAME, f"{log}(y)", f"{log}(a)").changes[0].slope == close(expected)


def test_a_scenario_takes_only_fitted_labels():
    with pytest.raises(FitcheckError, match=r"cat\(firm\) is 99"):
        fitcheck.explain(FRAME, "y", "a,cat(firm)", set="firm=99")


def test_a_column_that_is_explained_itself_is_held():
    frame = FRAME.assign(
        day=pd.date_range("2020-01-01", periods=200, freq="W"), n=np.arange(200) * 7
    )
    fit = ols(frame.assign(m=frame.day.dt.month), ["n", "C(m)", "a", "I(a > 8)"])
    result = fitcheck.explain(frame, "y", "day,month(day),a,high", define="high=a>8")
    slopes = {each.column: each.slope for each in result.changes}
    assert (slopes["day"], slopes["a"]) == close((fit.params.n, fit.params.a))


def test_a_cell_without_rows_is_left_out():
    frame = FRAME.assign(side=FRAME.firm % 2).query("g != 'west' or side == 1")
    result = fitcheck.explain(frame, "y", "g*cat(side)", per="side")
    found = {(each.change, each.per): each.estimate for each in result.changes}
    means = frame.groupby(["g", "side"]).y.mean()
    assert found["east → west", "1"] == close(means["west", 1] - means["east", 1])
    assert ("east → west", "0") not in found
    assert (len(result.means), codes(result).count("not_explained")) == (5, 1)


def test_a_cell_without_rows_is_left_out_of_a_lone_product():
    frame = FRAME.assign(side=FRAME.firm % 2).query("g != 'west' or side == 1")
    result = fitcheck.explain(frame, "y", "g:cat(side)", intercept=False)
    assert [each.change for each in result.changes] == ["east → north"]


def test_an_average_says_what_it_hides():
    assert "it differs with g" in " ".join(str(fitcheck.explain(FRAME, "y", "a*g")).split())
    assert "For g east: 1 more a" in str(fitcheck.explain(FRAME, "y", "g,a:(g=east)", per="g"))


def test_a_spend_is_drawn_with_its_carry_over():
    (line,), axis, _ = fitcheck.explain(FRAME, "y", "adstock(a,0.5)").lines("a")
    assert (axis, line.y) == ("adstock(a,0.5)", close(list(FRAME.y)))


def test_a_column_with_one_known_value_is_not_explained():
    frame = FRAME.assign(a=FRAME.a.where(FRAME.index == 0))
    assert "not_explained" in codes(fitcheck.explain(frame, "y", "a,b", gaps="fill"))


def trial(firms):
    draw = np.random.default_rng(firms)
    frame = pd.DataFrame({"firm": np.arange(6 * firms) // 6, "year": np.arange(6 * firms) % 6})
    frame = frame.assign(treated=frame.firm % 2, post=(frame.year > 2) * 1, dose=frame.firm % 7)
    return frame.assign(y=frame.eval("1.5*treated*post + year") + draw.normal(size=len(frame)))


@pytest.mark.parametrize("firms", [20, 210])
@pytest.mark.parametrize("product", ["treated*post", "treated:post", "dose*post"])
def test_a_difference_in_differences_comes_first(firms, product):
    frame, name = trial(firms), product.replace("*", ":")
    fit = ols(frame, [name, "C(firm)", "C(year)"])
    result = fitcheck.explain(frame, "y", f"{product},cat(firm),cat(year)")
    found = result.joint[-1]
    assert (found.column, found.estimate, found.se) == (
        name,
        close(fit.params[name]),
        close(fit.bse[name]),
    )
    assert report(result).answer.startswith("Beyond each alone")
    assert report(result).charts()
    assert "*" not in product or "year" not in [each.column for each in result.means]


def test_labels_inside_the_clusters_have_no_intervals():
    result = fitcheck.explain(trial(20), "y", "post,cat(firm)", cluster="firm")
    for figure in [*result.changes, *result.means]:
        assert (figure.se is None) == (figure.column == "firm")


def test_a_scenario_moves_filled_gaps_too():
    frame = FRAME.assign(a=FRAME.a.mask(FRAME.firm < 5))
    filled = frame.assign(a=frame.a.fillna(frame.a.mean()), gap=frame.a.isna())
    slope = ols(filled, ["a", "gap", "b"]).params.a
    step, zero = fitcheck.explain(frame, "y", "a,b", gaps="fill", set=["a=a+2", "a=0"]).scenarios
    assert (step.estimate, step.total) == close((2 * slope, 400 * slope))
    assert zero.estimate == close(-slope * frame.a.mean())


def test_a_curve_names_its_turn_and_has_a_slope_on_each_side():
    frame = FRAME.assign(y=FRAME.y - 3 * (FRAME.a - 8) ** 2)
    _, slope, bend = ols(frame, ["a", "I(a**2)"]).params
    result = fitcheck.explain(frame, "y", "poly(a,2)", per="a>8")
    assert fitcheck.explain(frame, "y", "poly(a,2)").changes[0].turn == (
        "highest",
        close(-slope / bend / 2, rel=5e-3),
    )
    rows = frame.a[frame.a > 8]
    assert result.changes[1].estimate == close(slope + bend * (2 * rows.mean() + 1))
    assert fitcheck.explain(FRAME.eval("y = a**2 + b"), "y", "poly(a,2)").changes[0].turn is None


@pytest.mark.parametrize("per", ["g", "firm", "b>8"])
def test_one_slope_does_not_pass_for_that_of_each_group(per):
    (note,) = (
        n for n in fitcheck.explain(FRAME, "y", "a", per=per).notes if n.code == "same_slopes"
    )
    offered = fitcheck.explain(FRAME, "y", note.message.split()[-1].rstrip("."), per=per)
    slopes = {round(each.estimate, 9) for each in offered.changes if each.column == "a"}
    assert (len(slopes), codes(offered).count("same_slopes")) == (FRAME.eval(per).nunique(), 0)


def test_only_a_lag_of_the_target_makes_a_first_step():
    assert "short_run" not in codes(fitcheck.explain(FRAME, "y/a", "b,log(a)"))


@pytest.mark.parametrize(
    ("features", "formula", "terms"),
    [
        ("treated*post", ["treated*post"], ["treated:post"]),
        ("treated*(year>2),cat(firm),cat(year)", ["treated:post", "C(firm)", "C(year)"], None),
        ("treated*post*big", ["treated*post*big"], ["treated:post:big"]),
        (
            "treated*cat(year,0),cat(firm)",
            [*(f"I(treated*(year=={year}))" for year in range(1, 6)), "C(firm)", "C(year)"],
            [f"I(treated * (year == {year}))" for year in range(1, 6)],
        ),
    ],
)
def test_joint_changes_are_the_coefficients_of_products(features, formula, terms):
    frame = trial(20).eval("big = (firm > 9) * 1")
    fit, terms = ols(frame, formula), terms or ["treated:post"]
    result = fitcheck.explain(frame, "y", features)
    assert [each.estimate for each in result.joint] == close(list(fit.params[terms]))
    assert [each.se for each in result.joint] == close(list(fit.bse[terms]))


def test_a_ratio_is_told_as_one_and_a_defined_square_moves_with_its_column():
    result = fitcheck.explain(FRAME, "y", "a/b")
    assert result.joint[0].slope == close(ols(FRAME, ["I(a/b)"]).params.iloc[1])
    assert "more a/b goes with" in report(result).answer
    (defined,) = fitcheck.explain(FRAME, "y", "a,square", define="square=a^2").changes
    expected = contrast(ols(FRAME, ["a", "I(a**2)"]), FRAME.eval("a = a + 1"), FRAME)
    assert (defined.estimate, defined.se) == close(expected)


def test_labels_with_a_named_reference_are_not_fixed_effects():
    frame = trial(20)
    (model,) = fitcheck.compare(frame, "y", ["cat(year,2),cat(firm)"]).models
    within = ols(frame, ["C(year)", "C(firm)"]).ssr / ols(frame, ["C(firm)"]).ssr
    assert model.within_r2 == close(1 - within)
