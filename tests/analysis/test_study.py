"""Lags, gaps and the columns that '.' skips."""

import numpy as np
import pandas as pd
import pytest
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError

LAGS = "lag(y),diff(a),lag(g,3),lag(diff(b),2)"


def with_lags(frame, by=None):
    def shifted(values, rows):
        return values.groupby(frame[by]).shift(rows) if by else values.shift(rows)

    change = frame.b - shifted(frame.b, 1)
    lags = [shifted(frame.y, 1), frame.a - shifted(frame.a, 1), shifted(frame.g, 3)]
    return frame.assign(**dict(zip("pqrs", [*lags, shifted(change, 2)], strict=True)))


def dated(rows=120):
    return random_frame(0, rows=rows).assign(day=pd.date_range("2024-01-01", periods=rows))


@pytest.mark.parametrize("size", [100, 10**6])
@pytest.mark.parametrize("order", ["rising", "falling", "shuffled"])
def test_a_lag_follows_time_and_is_made_before_the_filter(write, blocks, size, order):
    blocks(size)
    frame = dated()
    stored = {
        "rising": frame,
        "falling": frame[::-1],
        "shuffled": frame.sample(120, random_state=0),
    }
    time = "day" if order == "shuffled" else None
    path = write(stored[order].to_csv(index=False))
    result = fitcheck.compare(path, "y", [LAGS], where="c>7", time=time)
    assert result.models[0].r2 == close(ols(with_lags(frame).query("c > 7"), "pqrs").rsquared)


@pytest.mark.parametrize("order", [["firm", "t"], ["t", "firm"], ["a"]])
def test_a_lag_stays_inside_its_series(blocks, order):
    blocks(400)
    frame = random_frame(0, rows=120).assign(firm=np.arange(120) % 5, t=np.arange(120) // 5)
    result = fitcheck.compare(frame.sort_values(order), "y", [LAGS], time="t", cluster="firm")
    assert result.models[0].r2 == close(ols(with_lags(frame, "firm"), "pqrs").rsquared)


@pytest.mark.parametrize("step", [1, -1])
def test_a_lag_asks_when_dates_go_out_of_order_late(blocks, step):
    blocks(400)
    frame = dated(400)[::step].iloc[[*range(390), 395, 391]]
    with pytest.raises(FitcheckError, match="--time day"):
        fitcheck.compare(frame, "y", ["lag(a)"])
    assert fitcheck.compare(frame, "y", ["a"]).time is None


def test_notes_on_what_a_lag_means():
    assert "lag_by_row" in codes(fitcheck.compare(random_frame(0), "y", ["lag(a)"]))
    months = dated().assign(day=pd.date_range("2000-01-01", periods=120, freq="MS"))
    assert "uneven_steps" not in codes(fitcheck.compare(months, "y", ["lag(a)"]))


def test_gaps_that_cost_most_rows_stop_the_run():
    frame = random_frame(0, rows=100)
    frame.loc[20:, "b"] = None
    with pytest.raises(FitcheckError, match=r"only 20 of the 100 rows .* b \(80\)"):
        fitcheck.compare(frame, "y", ["a", "+b"])
    assert fitcheck.compare(frame, "y", ["a", "+b"], gaps="drop").rows.used == 20
    assert fitcheck.compare(frame.assign(y=frame.y[:25]), "y", ["a", "+b"]).rows.used == 20


def test_filled_gaps_are_judged_with_their_column(blocks):
    blocks(400)
    frame = random_frame(0, rows=200, gaps=0.1).dropna(subset="y")
    filled = frame.assign(gap=frame.a.isna() * 1).fillna({"a": frame.a.mean(), "g": "~"})
    fit, result = ols(filled, ["g", "a", "gap"]), fitcheck.diagnose(frame, "y", "g,a", gaps="fill")
    assert [c.term for c in result.coefficients][3:] == ["g[gap]", "a", "a[gap]"]
    assert [c.estimate for c in result.coefficients] == close(list(fit.params))
    effect = result.model.effects[1]
    assert (effect.f, effect.p, effect.df) == close(fit.compare_f_test(ols(filled, "g")))


def test_the_dot_goes_by_all_rows(blocks):
    blocks(400)
    frame = random_frame(0, rows=1000)[["a", "y"]].assign(obs=range(1, 1001), week=range(1000))
    frame = frame.assign(early=frame.a[:300] ** 2, late=frame.a[300:] ** 3, nearly=frame.obs % 900)
    result = fitcheck.compare(frame, "y", ["."])
    assert result.models[0].features == ("a", "week", "late", "nearly")


def test_a_filter_settles_a_far_code():
    frame = random_frame(0, rows=50)
    frame.loc[7, "a"] = 9999
    with pytest.raises(FitcheckError, match="--missing 9999"):
        fitcheck.compare(frame, "y", ["a"], where="b>0")
    assert fitcheck.compare(frame, "y", ["a"], where="a<100").rows.used == 49


def test_a_row_without_a_time_gives_no_lag_in_either_direction():
    frame = dated()
    frame.loc[[30, 70], "day"] = None
    expected = ols(frame.assign(a=frame.a.where(frame.day.notna()).shift()).dropna(), "a").rsquared
    for step in (1, -1):
        assert fitcheck.compare(frame[::step], "y", ["lag(a)"]).models[0].r2 == close(expected)


def test_a_column_that_starts_with_many_zeros_is_not_constant(write):
    path = write("x,y\n" + "".join(f"{i // 900},{i % 7}\n" for i in range(1000)))
    assert fitcheck.compare(path, "y", ["."]).models[0].features == ("x",)


@pytest.mark.parametrize("as_text", [False, True])
def test_the_calendar_is_that_of_the_clock_as_written(as_text):
    days = pd.date_range("2024-01-01", periods=70, tz="Asia/Tokyo")
    frame = random_frame(0, rows=70).assign(day=days.astype(str) if as_text else days)
    result = fitcheck.compare(frame, "y", ["a"], where="weekday(day)=Sat")
    assert result.models[0].r2 == close(ols(frame[days.day_of_week == 5], "a").rsquared)


@pytest.mark.parametrize("source", ["frame", "csv", "parquet", "beyond 64 bits"])
def test_long_ids_stay_apart(source, tmp_path):
    frame = random_frame(0, rows=90).assign(firm=np.arange(90) % 30)
    first = 10**24 if source == "beyond 64 bits" else 1234567890123456700
    data = ids = frame.assign(id=[first + firm for firm in frame.firm.tolist()])
    if source != "frame":
        (ids.to_parquet if source == "parquet" else ids.to_csv)(data := tmp_path / "a")
    result = fitcheck.compare(data, "y", ["a,cat(id)"], cluster="id")
    assert (result.clusters, result.models[0].r2) == (
        30,
        close(ols(frame, ["a", "C(firm)"]).rsquared),
    )
    assert fitcheck.compare(data, "y", ["a"], where=f"id>{first + 27}").rows.used == 6
    predicted = fitcheck.predict(data, "y", "cat(id)", new=ids[7:8]).predictions[0].predicted
    assert predicted == close(frame.y[frame.firm == 7].mean())


def test_a_calendar_part_leaves_the_order_alone_across_a_clock_change():
    times = pd.date_range("2024-10-25", periods=200, freq="30min", tz="Europe/Berlin")
    frame = random_frame(0, rows=200).assign(ts=times.astype(str))
    result = fitcheck.compare(frame, "y", ["a", "a,hour(ts)"], holdout=40)
    errors = frame.y[160:] - ols(frame[:160], "a").predict(frame[160:])
    assert (result.time, result.models[0].test_mae) == ("ts", close(errors.abs().mean()))
