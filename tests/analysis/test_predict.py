import csv
import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from support import close, ols, random_frame

import fitcheck
from fitcheck import FitcheckError
from fitcheck.reading.text import decoding
from fitcheck.report.pages.predict import report

FIGURES = ["predicted", "low", "high"]


@pytest.mark.parametrize("weights", [None, "w"])
def test_equals_statsmodels(weights, blocks):
    blocks(800)
    frame = random_frame(0, rows=120).sample(frac=1, random_state=0)
    old, new = frame[:90], frame[90:]
    fit = ols(old, ["g*a", "I(b**2)"], weights)
    for rows, given in ((old, None), (new, new)):
        found = fitcheck.predict(old, "y", "g*a,b^2", new=given, weights=weights).to_frame()
        expected = fit.get_prediction(rows, weights=rows.w if weights else None).summary_frame()
        pd.testing.assert_frame_equal(found[rows.columns], rows)
        assert found[FIGURES].to_numpy() == close(expected.iloc[:, [0, 4, 5]].to_numpy())
        assert list(found.residual) == close(list(rows.y - fit.predict(rows)))


def test_own_rows_have_their_influence_and_others_say_why_not():
    frame = random_frame(0, rows=60)
    frame.loc[3, "a"] = frame.loc[5, "y"] = None
    found = fitcheck.predict(frame, "y", "a", where="g!=west").to_frame()
    used = frame.dropna().query("g != 'west'")
    influence = ols(used, "a").get_influence()
    assert list(found.cooks_d.dropna()) == close(list(influence.cooks_distance[0]))
    assert list(found.leverage.dropna()) == close(list(influence.hat_matrix_diag))
    assert list(found.index[found.predicted.isna()]) == [3]
    assert found.remark[3].startswith("gap in a")
    assert found.remark[frame.g == "west"].str.contains("outside --where").all()


@pytest.mark.parametrize(
    ("name", "back"), [("log", np.exp), ("log1p", np.expm1), ("sqrt", np.square)]
)
def test_a_transformed_target_comes_back_by_smearing(name, back):
    frame = random_frame(0)
    fit = ols(frame, "a", target=f"np.{name}(y)")
    first = fitcheck.predict(frame, f"{name}(y)", "a", new=frame[["a"]]).predictions[0]
    assert first.predicted == close(back(fit.fittedvalues[0] + fit.resid).mean())
    assert first.high == close(back(fit.get_prediction().summary_frame().obs_ci_upper[0]))
    assert first.residual is None


def test_remarks_on_new_rows():
    frame = random_frame(0)
    new = pd.DataFrame({"A": [8, 80, -1], "g": ["Mars", "EAST", "east"]}, index=[*"xyz"])
    found = fitcheck.diagnose(frame, "y", "log(a),g").predict(new)
    assert found.remark.to_dict() == {
        "x": "unseen label in g",
        "y": "log(a) is outside the fitted range",
        "z": "log(a) is undefined",
    }
    assert found.predicted.x == close(
        ols(frame, ["np.log(a)", "g"]).predict(frame.assign(a=8)).mean()
    )
    with pytest.raises(FitcheckError, match="no column 'g'"):
        fitcheck.predict(frame, "y", "a,g", new=new[["A"]])


def test_rows_come_back_in_file_order_after_a_lag():
    frame = random_frame(0, rows=40).assign(day=pd.date_range("2024-01-01", periods=40))
    found = fitcheck.predict(frame[::-1], "y", "lag(a)").to_frame()
    expected = ols(frame.assign(a=frame.a.shift()), "a").fittedvalues
    assert list(found.index) == list(range(39, -1, -1))
    assert list(found.predicted[:-1]) == close(list(expected[::-1]))


CELLS = ["007", "=1+1", "-5%", 'a "b", c', "two\nlines", "", "-2+3", "1.50"]


@pytest.mark.parametrize("size", [30, 10**6])
@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), ("\t", "."), (";", ",")])
def test_csv_keeps_every_cell_and_runs_none(cli, write, blocks, size, delimiter, decimal):
    blocks(size)
    x, y = [f"{value}{decimal}50" for value in range(8)], [*"31415926"]
    text = io.StringIO()
    rows = [["note", "x", "low"], *zip(CELLS, x, y, strict=True), ["Total", 32, 31]]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    out = cli("predict", write(text.getvalue()), "-t", "low", "-f", "x", "--format", "csv").out
    header, *found = csv.reader(io.StringIO(out), delimiter=";" if decimal == "," else ",")
    safe = [f"'{cell}" if cell in ("=1+1", "-2+3") else cell for cell in CELLS]
    assert header[:5] == ["note", "x", "low", "predicted", "low_2"]
    assert [row[:3] for row in found] == list(map(list, zip(safe, x, y, strict=True)))
    line = np.polyval(np.polyfit(range(8), list(map(int, y)), 1), range(8))
    assert [float(row[3].replace(decimal, ".")) for row in found] == close(list(line))


def test_an_unseen_combination_gets_its_main_effects():
    frame = random_frame(0, rows=90).assign(g=[*"abc"] * 30, h=[*"uuuvvv"] * 15)
    old, new = frame.query("g != 'a' or h != 'u'"), pd.DataFrame({"g": ["a"], "h": "u"})
    (found,) = fitcheck.predict(old, "y", "g*h", new=new).predictions
    assert (found.predicted, found.remark) == (
        close(ols(old, "gh").predict(new)[0]),
        "unseen label in g:h",
    )
    (found,) = fitcheck.predict(frame, "y", "g*h", new=new.assign(g="new")).predictions
    assert found.predicted == close(frame.query("h == 'u'").y.mean())


def half_width(frame):
    return ((frame.high - frame.low) / 2).to_numpy()


def test_an_unseen_label_is_as_unsure_as_the_lines_of_the_others():
    frame = random_frame(0, rows=120)
    frame["y"] += 3 * frame.a * (frame.g == "east")
    fit, new = ols(frame, ["g*a"]), pd.DataFrame({"a": [2.0, 9.0, 15.0], "g": "Mars"})
    found = fitcheck.predict(frame, "y", "g*a", new=new).to_frame()
    for a, reach in zip(new.a, half_width(found), strict=True):
        rows = smf.ols("y ~ g*a", frame.assign(a=a)).exog
        of_average = rows.mean(axis=0) @ fit.cov_params() @ rows.mean(axis=0)
        variance = fit.scale + of_average + np.var(rows @ fit.params)
        assert reach == close(stats.t.ppf(0.975, fit.df_resid) * variance**0.5)


@pytest.mark.parametrize("firms", [40, 250])
def test_later_rows_of_a_panel_allow_for_effects_that_drift(firms):
    draw = np.random.default_rng(firms)
    walks = draw.normal(size=(firms, 24)).cumsum(axis=1)
    frame = pd.DataFrame({"firm": np.arange(walks.size) // 24, "x": draw.normal(size=walks.size)})
    frame = frame.assign(year=2000 + frame.index % 24, y=frame.x + walks.ravel())
    old, new = frame.query("year < 2020"), frame.query("year >= 2020")
    found = fitcheck.predict(old, "y", "x,cat(firm)", new=new).to_frame()
    assert 0.87 < found.y.between(found.low, found.high).mean() < 0.99
    classical = ols(old, ["x", "C(firm)"]).get_prediction(old[:3]).summary_frame()
    inside = fitcheck.predict(old, "y", "x,cat(firm)", new=old[:3]).to_frame()
    assert list(inside.high) == close(list(classical.obs_ci_upper))


def test_a_hole_before_a_forecast_is_named_where_adstock_crosses_it():
    frame = random_frame(0, rows=40).assign(day=pd.date_range("2024-01-01", periods=40))
    for start, is_named in ((30, False), (33, True)):
        result = fitcheck.predict(frame[:30], "y", "adstock(a,0.5)", new=frame[start:])
        assert ("missing_steps" in [note.code for note in result.notes]) == is_named


def test_lags_carry_on_into_rows_that_follow():
    frame = random_frame(0, rows=60).assign(firm=[*"ab"] * 30, t=np.arange(60) // 2)
    lagged = frame.assign(last=frame.y.shift(2), b=frame.a.shift(2))
    expected = ols(lagged[:-4], ["last", "b"]).predict(lagged[-4:])
    call = {
        "target": "y",
        "features": "lag(y),lag(a)",
        "time": "t",
        "cluster": "firm",
        "gaps": "fill",
    }
    found = fitcheck.predict(frame[:-4], new=frame[-4:].drop(columns="y"), **call).to_frame()
    assert list(found.predicted[:2]) == close(list(expected[:2]))
    assert list(found.remark[2:]) == ["gap in lag(y)"] * 2
    tested = fitcheck.diagnose(frame[:-4], test=frame[-4:], **call).model
    assert tested.test_mae == close((frame.y[-4:] - expected).abs().mean())
    with pytest.raises(FitcheckError, match="start afresh"):
        fitcheck.predict(frame[:-4], new=frame[:2], **call)


def test_the_mean_alone_a_filtered_code_and_a_new_gap():
    frame = random_frame(0, rows=50)
    mean = close(frame.y.mean())
    assert fitcheck.predict(frame, "y", "1", new=frame[["g"]]).predictions[0].predicted == mean
    new = pd.DataFrame({"a": [None, 8], "g": "east"})
    assert fitcheck.predict(frame, "y", "a", new=new, gaps="fill").predictions[0].predicted == mean
    frame.loc[7, "a"] = 9999
    assert (
        "outside --where" in fitcheck.predict(frame, "y", "a", where="a<100").predictions[7].remark
    )


def test_a_parquet_file_keeps_its_types(tmp_path):
    frame = random_frame(0).assign(paid=lambda rows: rows.b > 8, code="007")
    frame.to_parquet(path := tmp_path / "a.parquet")
    found = fitcheck.predict(path, "y", "a,paid").to_frame()
    pd.testing.assert_frame_equal(found[frame.columns], frame.astype({"paid": "boolean"}))


def test_the_headline_counts_blank_rows_and_names_what_fills_them():
    frame = random_frame(0, rows=100)
    new = frame.assign(a=frame.a.mask(frame.index < 7))
    assert "7 rows are blank: --gaps fill" in str(fitcheck.predict(frame, "y", "a", new=new))
    assert "blank" not in str(fitcheck.predict(frame, "y", "a", new=new, gaps="fill"))


def test_a_forecast_is_drawn_along_time_after_its_history():
    frame = random_frame(0, rows=100).assign(day=pd.date_range("2024-01-01", periods=100))
    result = fitcheck.predict(frame[:80], "y", "a,b", new=frame[80:][::-1])
    (chart,) = report(result).charts()
    series = {each.label: each for each in chart.series}
    assert series["predicted"].y == close(ols(frame[:80], "ab").predict(frame[80:]).tolist())
    assert max(series["before"].x) + 1 == series["predicted"].x[0]
    assert "2024-04-09" in str(result)


def test_a_filled_gap_widens_the_interval():
    frame = random_frame(0, rows=200).eval("y = y + 5 * a")
    fit, new = ols(frame, "ab"), pd.DataFrame({"a": [None], "b": [8]})
    known = fit.get_prediction(new.assign(a=frame.a.mean()))
    variance = known.se_obs[0] ** 2 + (fit.params.a * frame.a).var(ddof=0)
    (found,) = fitcheck.predict(frame, "y", "a,b", new=new, gaps="fill").predictions
    assert found.high - found.predicted == close(stats.t.ppf(0.975, 197) * variance**0.5)


def test_an_undecodable_cell_is_not_handed_back_garbled(cli, write, monkeypatch):
    monkeypatch.setattr(decoding, "HEAD_BYTES", 12)
    path = write(
        "x,y,note\n" + "".join(f"{x},{x % 7},north\n" for x in range(30)) + "3,4,süd\n",
        encoding="cp1252",
    )
    call = ["predict", path, "-t", "y", "-f", "x", "--format", "csv"]
    assert "--encoding" in cli(*call).err
    assert "3,4,süd," in cli(*call, "--encoding", "cp1252").out
