"""Each doubt fires where the truth calls for it, and seldom elsewhere. All draws are seeded."""

import shlex

import numpy as np
import pandas as pd
import pytest
from support import codes, ols

import fitcheck

DRAWS = 20


def days(rows):
    return pd.date_range("2000-01-01", periods=rows, freq="h")


def fan(draw, rows):
    x = np.exp(draw.normal(size=rows))
    return {"x": x, "y": x * draw.normal(size=rows)}


def noisy_label(draw, rows):
    x = draw.permutation(np.arange(rows) % 20).clip(max=3)
    return {"x": np.array([*"abcd"])[x], "y": np.where(x, 1, 5) * draw.normal(size=rows)}


def walks(draw, rows):
    x, y = draw.normal(size=(2, rows)).cumsum(axis=1)
    return {"day": days(rows)[::-1], "x": x, "y": y}


def trends(draw, rows):
    x, y = draw.normal(size=(2, rows)) + np.linspace(0, 5, rows)
    return {"day": days(rows), "x": x, "y": y}


def schools(draw, rows):
    x, y = draw.normal(size=(2, 25)).repeat(rows // 25, axis=1)
    school = np.arange(rows) // (rows // 25) * 7 % 25
    return pd.DataFrame({"school": school, "x": x, "y": y + draw.normal(size=rows)}).sample(
        frac=1, random_state=0
    )


def seasons(draw, rows):
    x, y = draw.normal(size=(2, rows)) + 2 * (days(rows).hour < 8)
    return {"day": days(rows), "x": x, "y": y}


def opposite_slopes(draw, rows):
    x, side = np.tile(draw.normal(size=rows // 2), 2), np.repeat([-1, 1], rows // 2)
    return {"x": x, "b": side, "y": side * x + draw.normal(size=rows)}


def rivals_curve(draw, rows):
    b = draw.normal(size=rows)
    return {"b": b, "x": b**2 + draw.normal(size=rows), "y": b + b**2 + draw.normal(size=rows)}


def delayed(draw, rows):
    x = draw.normal(size=rows + 1)
    return {"day": days(rows), "x": x[1:], "y": x[:-1] + draw.normal(size=rows)}


def u_shape(draw, rows):
    x = draw.permutation(np.linspace(-2, 2, rows))
    return {"x": x, "y": x**2 + draw.normal(size=rows)}


def regions(draw, rows):
    x = draw.permutation(np.arange(rows) % 5)
    return {"x": x, "y": np.array([1, -4, 6, -4, 1])[x] / 3 + draw.normal(size=rows)}


def wild_cell(draw, rows):
    x = draw.normal(40, 10, rows)
    y = x + draw.normal(size=rows)
    x[draw.integers(rows)] *= 10_000
    return {"x": x, "y": y}


def real(draw, rows):
    x = draw.normal(size=rows)
    return {"day": days(rows), "x": x, "y": 6 * x / rows**0.5 + draw.normal(size=rows)}


def noise(draw, rows):
    return dict(zip("xy", draw.normal(size=(2, rows)), strict=True))


def effects(make, rows, **options):
    draw = np.random.default_rng(0)
    frames = (
        pd.DataFrame(make(draw, rows)).assign(w=draw.uniform(1, 2, rows)) for _ in range(DRAWS)
    )
    return [first_effect(frame, **options) for frame in frames]


def first_effect(frame, **options):
    """The run that its first doubt offers is made too, and must be free of that doubt."""
    model = ["x", "b"] if "b" in frame else ["x"]
    effect = fitcheck.compare(frame, "y", [model], **options).models[0].effects[0]
    if effect.doubts and (run := effect.doubts[0].try_):
        again = fitcheck.compare(frame, run.target, [run.features], **run.options).models[0]
        assert effect.doubts[0].code not in [doubt.code for doubt in again.effects[0].doubts]
    return effect


@pytest.fixture(params=["all rows", "weights", "many slices"])
def run(request, blocks):
    blocks(20_000)
    rows = 10_000 if request.param == "many slices" else 200
    return lambda make: effects(make, rows, weights="w" if request.param == "weights" else None)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (fan, "uneven_spread"),
        (noisy_label, "uneven_spread"),
        (walks, "time_order"),
        (trends, "time_order"),
        (schools, "dependent_rows"),
        (seasons, "season"),
        (rivals_curve, "curve"),
    ],
)
def test_a_false_link_is_fragile(run, make, code):
    found = run(make)
    assert sum(effect.verdict == "helps" for effect in found) <= 3
    assert sum(code in [doubt.code for doubt in effect.doubts] for effect in found) >= 4


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (u_shape, "curve"),
        (regions, "codes"),
        (wild_cell, "one_row"),
        (opposite_slopes, "interaction"),
        (delayed, "carry_over"),
    ],
)
def test_a_hidden_link_is_not_told_to_go(run, make, code):
    flagged = [effect for effect in run(make) if effect.verdict == "flagged"]
    assert len(flagged) >= 4
    assert all(effect.doubts[0].code == code for effect in flagged)


def test_plain_cases_raise_no_doubt(run):
    assert all(effect.verdict == "helps" for effect in run(real))
    assert sum(effect.verdict == "flagged" and not effect.should_go for effect in run(noise)) <= 1


@pytest.mark.parametrize(("make", "options"), [(fan, {"se": "hc1"}), (schools, {"cluster": "x"})])
def test_errors_that_answer_a_doubt_drop_it(make, options):
    assert all(effect.verdict != "fragile" for effect in effects(make, 200, **options))


def test_the_best_model_and_keep_speak_for_a_flagged_feature():
    shared, x, error = np.linalg.qr(np.random.default_rng(0).normal(size=(80, 3))).Q.T
    frame = pd.DataFrame({"x": x, "b": shared + x, "y": shared + 0.3 * error})
    effect = fitcheck.compare(frame, "y", ["x", "x,b"], keep="x").models[0].effects[0]
    assert [doubt.code for doubt in effect.doubts] == ["kept", "helps_elsewhere"]


def test_a_twin_covers_a_flagged_feature_and_a_near_copy_is_a_leak():
    a, other, error = np.linalg.qr(np.random.default_rng(0).normal(size=(80, 3))).Q.T
    frame = pd.DataFrame({"a": a, "twin": a + other / 5, "y": a + error / 100})
    result = fitcheck.compare(frame, "y", ["a,twin"])
    assert (result.models[0].effects[1].covered_by, codes(result)) == ("a", ["likely_leak"])


def test_the_interval_holds_the_true_r2_under_uneven_spread():
    draw, held = np.random.default_rng(0), 0
    for _ in range(100):
        x, error = draw.normal(size=(2, 500))
        model = fitcheck.compare(pd.DataFrame({"x": x, "y": x + x * error}), "y", ["x"]).models[0]
        held += model.r2_low <= 0.5 <= model.r2_high
    assert 88 <= held <= 99


def test_doubts_see_every_row_of_a_large_table():
    draw = np.random.default_rng(0)
    x = np.tile([-1, 1], 200_000) * draw.normal(size=200_000).repeat(2)
    frame = pd.DataFrame({"x": x, "y": 0.008 * x**2 + draw.normal(size=400_000)})
    frame["y"] -= np.polyfit(frame.x, frame.y, 1)[0] * x
    assert ols(frame, ["x", "I(x**2)"]).pvalues.iloc[-1] < 1e-7
    (effect,) = fitcheck.compare(frame, "y", ["x"]).models[0].effects
    assert (effect.verdict, effect.doubts[0].code) == ("flagged", "curve")


def test_naming_the_time_of_a_panel_does_not_hide_its_groups():
    def panel(draw, rows):
        return schools(draw, rows).eval("year = index % 8")

    assert sum(effect.verdict == "helps" for effect in effects(panel, 200, time="year")) <= 3
    frame = pd.DataFrame(panel(np.random.default_rng(0), 200)).sample(frac=1, random_state=0)
    check = fitcheck.diagnose(frame, "y", "x", time="year", cluster="x").checks.durbin_watson
    assert check.statistic < 1.5


def test_a_trend_that_the_feature_does_not_share_raises_no_doubt(run):
    def beside_a_trend(draw, rows):
        columns = real(draw, rows)
        return columns | {"y": columns["y"] + np.linspace(0, 1, rows)}

    assert sum(effect.verdict == "fragile" for effect in run(beside_a_trend)) <= 2


def test_a_clustered_interval_goes_by_the_clusters():
    frame = pd.DataFrame(schools(np.random.default_rng(0), 20_000)).eval("y = y + x")
    plain, clustered = (
        fitcheck.compare(frame, "y", ["x"], cluster=c).models[0] for c in (None, "x")
    )
    assert clustered.r2_high - clustered.r2_low > 0.2 > 5 * (plain.r2_high - plain.r2_low)


def test_a_cell_so_wild_that_its_leverage_rounds_to_one():
    x, error = np.random.default_rng(1).normal(size=(2, 300_000))
    frame = pd.DataFrame({"x": 50 + x, "y": x + error})
    frame.loc[7] = 2e7, 0.1
    assert [doubt.code for doubt in first_effect(frame).doubts][:1] == ["one_row"]


def test_errors_that_two_clusters_cannot_carry():
    frame = schools(np.random.default_rng(0), 500).eval("x = (school < 2) * 1.0\ny = y + 5 * x")
    assert first_effect(frame, cluster="school").doubts[0].code == "unsteady_errors"


def test_a_stand_in_for_filled_gaps():
    b, other, error = np.random.default_rng(0).normal(size=(3, 600))
    frame = pd.DataFrame({"x": b + other, "b": b, "y": b + error})
    frame.loc[:200, "b"] = None
    assert "filled_gaps" in [doubt.code for doubt in first_effect(frame, gaps="fill").doubts]


def test_mending_sees_through_absorbed_labels():
    draw, worker = np.random.default_rng(0), np.arange(12_000) // 6
    frame = pd.DataFrame(rivals_curve(draw, 12_000)).assign(worker=worker)
    frame["y"] += 5 * draw.normal(size=2_000)[worker]
    assert fitcheck.diagnose(frame, "y", "x,b,cat(worker)").additions[0].term == "b^2"


def test_the_printed_command_runs(cli, write):
    path = write(schools(np.random.default_rng(3), 500).to_csv(index=False), "my file.csv")
    out = cli("compare", path, "-t", "y", "-m", "x", "--where", "x>-9", "--no-intercept").out
    (line,) = (line for line in out.splitlines() if line.startswith("  fitcheck"))
    again = cli(*shlex.split(line)[1:]).out
    assert "where x>-9 · no intercept" in " ".join(again.split())


def test_no_model_without_the_kept_features_is_preferred():
    frame = pd.DataFrame(rivals_curve(np.random.default_rng(0), 200)).assign(
        junk=np.sin(range(200))
    )
    result = fitcheck.compare(frame, "y", ["b", "+junk"], keep="junk", cv=5, holdout=40)
    assert result.best == "M2"
    assert not [code for code in codes(result) if "prefers" in code or code == "smaller_as_good"]


def test_intervals_allow_for_an_unseen_label_and_for_memory():
    draw, firm = np.random.default_rng(0), np.arange(400) // 10
    frame = pd.DataFrame(noise(draw, 400)).assign(firm=firm.astype(str), day=days(400))
    frame["y"] += 3 * draw.normal(size=40)[firm]
    new = pd.DataFrame({"x": [0], "firm": ["99"], "day": days(401)[-1:]})
    (row,) = fitcheck.predict(frame, "y", "x,cat(firm)", new=new).predictions
    assert row.high - row.predicted == pytest.approx(1.97 * frame.y.std(), rel=0.05)
    plain, wider = (fitcheck.predict(frame, "y", "day", new=new, time=t) for t in ("none", "day"))
    assert wider.predictions[0].high > plain.predictions[0].high + 0.1


def test_a_blank_date_does_not_stop_the_doubts():
    frame = pd.DataFrame(walks(np.random.default_rng(0), 200)).eval("y = y + 3 * x")
    frame.loc[50, "day"] = None
    assert first_effect(frame).verdict == "helps"


def test_a_product_with_a_rare_indicator_is_found():
    x, error = np.random.default_rng(0).normal(size=(2, 200_000))
    frame = pd.DataFrame({"x": x, "b": np.arange(200_000) < 40}).assign(y=error)
    additions = fitcheck.diagnose(frame.eval("y = y + 9 * b * x"), "y", "x,b").additions
    assert additions[0].term == "x:b"


def walking_firms(draw):
    x, y = draw.normal(size=(2, 30, 20)).cumsum(axis=2).reshape(2, -1)
    return {"x": x, "y": y}, "x,cat(firm)", {"series": "firm"}


def yearly_shocks(draw):
    x, y = np.tile(draw.normal(size=(2, 20)), 30) + draw.normal(size=(2, 600))
    return {"x": x, "y": y}, "x", {"cluster": "firm"}


def alike_states(draw):
    x, y = draw.normal(size=(2, 15)).repeat(40, axis=1) + draw.normal(size=(2, 600))
    return {"x": x, "y": y, "state": np.arange(600) // 40}, "x", {"cluster": "firm:wave"}


@pytest.mark.parametrize("case", [walking_firms, yearly_shocks, alike_states])
def test_noise_in_a_panel_seldom_helps(case):
    helping = doubted = 0
    for seed in range(DRAWS):
        columns, model, options = case(np.random.default_rng(seed))
        frame = pd.DataFrame({"firm": np.arange(600) // 20, "wave": np.arange(600) % 20, **columns})
        effect = fitcheck.compare(frame, "y", [model], **options).models[0].effects[0]
        helping += effect.verdict == "helps"
        for run in (each.try_ for each in effect.doubts if each.code == "dependent_rows"):
            again = fitcheck.compare(frame, run.target, [run.features], **run.options)
            doubted += again.models[0].effects[0].p > 0.05
    assert helping <= 3 < doubted


def test_opposite_slopes_in_many_groups_are_not_told_to_go():
    draw, groups = np.random.default_rng(0), np.arange(2000) % 40
    x = draw.normal(size=2000)
    frame = pd.DataFrame({"x": x, "g": groups, "y": x * (-1) ** groups + draw.normal(size=2000)})
    assert fitcheck.diagnose(frame, "y", "x,cat(g)").additions[0].term == "x:cat(g)"


def test_walks_are_doubted_where_only_their_years_are_known():
    helping = 0
    for seed in range(DRAWS):
        x, y = np.random.default_rng(seed).normal(size=(2, 600)).cumsum(axis=1)
        frame = pd.DataFrame({"year": 2000 + np.arange(600) // 60, "x": x, "y": y})
        helping += fitcheck.compare(frame, "y", ["x"]).models[0].effects[0].verdict == "helps"
    assert helping <= 2


def test_a_feature_that_works_a_week_later_is_not_dropped():
    draw = np.random.default_rng(3)
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300)})
    frame["ads"] = draw.normal(size=300)
    frame["y"] = 2 * frame.ads.shift(7).fillna(0) + draw.normal(size=300)
    assert fitcheck.diagnose(frame, "y", "ads").additions[0].term == "lag(ads,7)"


@pytest.mark.parametrize("name", [int, "f{}".format], ids=["numbers", "text"])
def test_a_feature_that_acts_within_firms_is_not_dropped(name):
    draw = np.random.default_rng(0)
    firm, x = np.arange(400) // 10, draw.normal(size=400)
    x -= pd.Series(x).groupby(firm).transform("mean")
    y = 50 * draw.normal(size=40)[firm] + x + draw.normal(size=400)
    frame = pd.DataFrame({"firm": list(map(name, firm)), "x": x, "y": y})
    (effect,) = fitcheck.compare(frame, "y", ["x"], cluster="firm").models[0].effects
    (doubt,) = (each for each in effect.doubts if each.code == "within_groups")
    again = fitcheck.compare(frame, "y", [doubt.try_.features], **doubt.try_.options)
    assert (effect.verdict, again.models[0].effects[0].verdict) == ("flagged", "helps")
