"""A lag goes by time."""

import numpy as np
import pandas as pd
import pytest
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError

CALENDARS = {
    "days": pd.date_range("2024-01-01", periods=90),
    "days across a clock change": pd.date_range("2024-03-01", periods=90, tz="Europe/Berlin"),
    "weeks": pd.date_range("2024-01-01", periods=90, freq="W"),
    "month ends": pd.date_range("2010-01-01", periods=90, freq="ME"),
    "quarters": pd.date_range("1990-01-01", periods=90, freq="QS"),
    "hours": pd.date_range("2024-01-01", periods=90, freq="h"),
    "named quarters": pd.period_range("1990Q1", periods=90, freq="Q").astype(str),
    "whole years": np.arange(1930, 2020),
}


def firms():
    frame = random_frame(0, rows=120)
    return frame.assign(firm=np.arange(120) // 20, year=2000 + np.arange(120) % 20)


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("step", [1, -1])
def test_a_missing_step_makes_a_gap(calendar, step):
    frame = random_frame(0, rows=90).assign(year=CALENDARS[calendar])
    frame.loc[[10, 40, 41, 42], ["a", "y"]] = np.nan
    expected = ols(frame.assign(p=frame.a.shift(), q=frame.a.shift(12)), "pq")
    result = fitcheck.compare(frame.dropna()[::step], "y", ["lag(a),lag(a,12)"])
    assert (result.rows.used, result.models[0].r2) == close((expected.nobs, expected.rsquared))


@pytest.mark.parametrize(
    "times",
    [
        pd.bdate_range("2024-01-01", periods=91).delete(30),
        pd.to_datetime(np.random.default_rng(0).integers(1, 30, 90).cumsum(), unit="D"),
    ],
)
def test_trading_days_and_irregular_times_follow_each_other(times):
    frame = random_frame(0, rows=90).assign(day=times)
    result = fitcheck.compare(frame, "y", ["lag(a)"])
    assert result.models[0].r2 == close(ols(frame.assign(a=frame.a.shift()), "a").rsquared)
    assert "uneven_steps" in codes(result)


@pytest.mark.parametrize("days", [pd.date_range, pd.bdate_range])
@pytest.mark.parametrize(("skipped", "blanks"), [(0, 0), (20, 1)])
def test_a_lag_does_not_jump_into_later_rows(days, skipped, blanks):
    frame = random_frame(0, rows=90).assign(day=days("2024-01-01", periods=90))
    result = fitcheck.predict(frame[:50], "y", "lag(a)", new=frame[50 + skipped :])
    assert result.to_frame().predicted.isna().sum() == blanks


def test_series_are_apart_from_clusters():
    frame = firms().eval("trade = firm % 3")
    expected = ols(frame.assign(a=frame.groupby("firm").a.shift()), "a").rsquared
    result = fitcheck.compare(frame, "y", ["lag(a)"], series="firm", cluster="trade")
    assert (result.models[0].r2, result.time, result.clusters) == (close(expected), "year", 3)


@pytest.mark.parametrize(
    ("frame", "hint"),
    [
        (firms(), "Give --time year --series firm."),
        (firms().sort_values("year"), "Give --time year --series firm."),
        (firms().eval("p = firm % 2\nr = firm // 2").drop(columns="firm"), "--series p --series r"),
        (firms().drop(columns="firm"), "--time none"),
        (firms().sort_values("year").rename(columns={"firm": "period"}), "--time none"),
        (
            firms().eval("month = year % 12 + 1\nyear = 1900 + year // 12"),
            r"'date\(year,month\)' --series firm",
        ),
    ],
)
def test_the_error_names_options_that_work(frame, hint):
    with pytest.raises(FitcheckError, match=hint):
        fitcheck.compare(frame, "y", ["lag(a)"])


def test_a_panel_is_held_out_by_whole_periods():
    frame = firms()
    result = fitcheck.compare(frame, "y", ["a"], series="firm", cluster="firm", holdout=20)
    assert result.models[0].r2 == close(ols(frame[frame.year < 2016], "a").rsquared)


def test_adstock_carries_over_within_each_series():
    frame = firms()
    decays = 0.6 ** np.arange(20)
    own = frame.groupby("firm").a.transform(lambda spend: np.convolve(spend, decays)[:20])
    stored = frame.sample(frac=1, random_state=0)
    result = fitcheck.compare(stored, "y", ["adstock(a,0.6)"], series="firm", time="year")
    assert result.models[0].r2 == close(ols(frame.assign(a=own), "a").rsquared)


def test_new_rows_keep_the_first_step():
    frame = random_frame(0, rows=90).assign(day=pd.bdate_range("2024-01-01", periods=90))
    assert fitcheck.predict(frame[:50], "y", "lag(a)", new=frame[80:]).predictions.predicted == 9
    daily = frame[:30].assign(day=pd.date_range("2023-01-01", periods=30))
    with pytest.raises(FitcheckError, match="No row"):
        fitcheck.predict(daily, "y", "lag(a)", new=frame.assign(day=CALENDARS["weeks"]))


@pytest.mark.parametrize("spelling", ["%Y%m", "Q%q %Y"])
def test_a_named_period_follows_the_last_of_the_year(spelling):
    periods = pd.period_range("1990-01", periods=90, freq="Q" if "q" in spelling else "M")
    frame = random_frame(0, rows=90).assign(t=periods.strftime(spelling))
    lagged = frame.assign(a=frame.a.shift())
    stored = frame[:80].sample(frac=1, random_state=0)
    result = fitcheck.predict(stored, "y", "lag(a)", time="t", new=frame[80:])
    expected = ols(lagged[:80], "a").predict(lagged[80:])
    assert list(result.to_frame().predicted) == close(list(expected))


def test_quarters_stay_labels_as_a_feature():
    frame = firms().assign(t=lambda rows: rows.year.astype(str) + "Q1").drop(columns="year")
    result = fitcheck.compare(frame, "y", ["a,t"], series="firm")
    assert (result.time, result.models[0].r2) == ("date(t)", close(ols(frame, "at").rsquared))


def test_a_plan_may_start_with_the_last_known_rows():
    frame = firms()
    own = frame.groupby("firm").a.transform(lambda x: np.convolve(x, 0.6 ** np.arange(20))[:20])
    known, planned = frame.year < 2015, frame.year > 2012
    expected = ols(frame.assign(a=own)[known], "a").predict(frame.assign(a=own)[planned])
    found = fitcheck.predict(frame[known], "y", "adstock(a,0.6)", series="firm", new=frame[planned])
    assert list(found.to_frame().predicted) == close(list(expected))


def test_newey_west_does_not_run_from_one_series_into_the_next():
    with pytest.raises(FitcheckError, match="Give --time year"):
        fitcheck.compare(firms(), "y", ["a"], se="hac")
    given = fitcheck.compare(firms(), "y", ["a"], se="hac", time="year")
    in_order = fitcheck.compare(firms().sort_values("year"), "y", ["a"], se="hac")
    assert given.models[0].wald_f == close(in_order.models[0].wald_f)


@pytest.mark.parametrize(("name", "spelling"), [("month", "%m"), ("Month", "%b"), ("qtr", "Q%q")])
def test_a_year_and_its_parts_are_one_time(name, spelling):
    periods = pd.period_range("1990-01", periods=90, freq="Q" if "q" in spelling else "M")
    frame = random_frame(0, rows=90).assign(year=periods.year, **{name: periods.strftime(spelling)})
    result = fitcheck.compare(frame[::-1], "y", ["lag(a)"])
    assert result.models[0].r2 == close(ols(frame.assign(a=frame.a.shift()), "a").rsquared)


def test_a_time_may_be_a_sum():
    frame = random_frame(0, rows=90).assign(p=np.arange(90) // 9, q=np.arange(90) % 9)
    result = fitcheck.diagnose(frame.eval("y = y + 9 * p + q"), "y", "a", time="(p)*9+(q)")
    assert result.additions[0].term == "((p)*9+(q))"


@pytest.mark.parametrize("step", ["D", "h", "W"])
def test_days_hours_and_weeks_may_have_columns_of_their_own(step):
    times = pd.date_range("2023-12-20", periods=300, freq=step)
    parts = {"year": times.year, "month": times.month, "day": times.day, "hour": times.hour}
    if step == "W":
        parts = dict(times.isocalendar()[["year", "week"]].reset_index(drop=True))
    frame = random_frame(0, rows=300).assign(**parts)
    result = fitcheck.compare(frame[::-1], "y", ["lag(a)"])
    assert result.models[0].r2 == close(ols(frame.assign(a=frame.a.shift()), "a").rsquared)


@pytest.mark.parametrize(
    "years",
    [
        np.where(np.arange(36) % 12, np.nan, 2000 + np.arange(36) // 12),
        np.arange(85, 121) % 100,
        [f"{year}-{(year + 1) % 100:02}" for year in range(1980, 2016)],
    ],
)
def test_what_only_looks_like_years_leaves_the_rows_in_their_order(years):
    frame = random_frame(0, rows=36).assign(year=years)
    result = fitcheck.compare(frame, "y", ["lag(a)"])
    assert result.models[0].r2 == close(ols(frame.assign(a=frame.a.shift()), "a").rsquared)


def test_months_that_rise_within_falling_years_are_offered():
    frame = random_frame(0, rows=36).assign(
        year=2020 - np.arange(36) // 12, month=[*range(1, 13)] * 3
    )
    with pytest.raises(FitcheckError, match=r"Give --time 'date\(year,month\)'"):
        fitcheck.compare(frame, "y", ["lag(a)"])


def test_the_month_of_a_yearly_interview_is_no_time():
    frame = firms().assign(month=np.random.default_rng(0).integers(1, 13, 120))
    assert fitcheck.compare(frame, "y", ["lag(a)"], series="firm").time == "year"


HOURS = pd.Series(pd.date_range("2020-12-30", periods=60, freq="h"))
PERIODS = {
    "weeks": {"t": pd.date_range("2020-06-01", periods=60, freq="7D").strftime("%G-W%V")},
    "months": {"t": pd.date_range("2019-01-01", periods=60, freq="MS").strftime("%YM%m")},
    "fiscal years": {"t": [f"{year}/{(year + 1) % 100:02}" for year in range(1960, 2020)]},
    "hours": {"Date": HOURS.dt.strftime("%F"), "Hour": HOURS.dt.hour},
    "times of day": {"Date": HOURS.dt.strftime("%F"), "Time": HOURS.dt.strftime("%H:%M")},
}


@pytest.mark.parametrize("calendar", PERIODS)
def test_a_lag_looks_back_in_a_newest_first_file(write, calendar):
    frame = random_frame(0, rows=60)[["a", "y"]].assign(**PERIODS[calendar])
    expected = ols(frame.assign(a=frame.a.shift()).dropna(), "a").rsquared
    path = write(frame[::-1].to_csv(index=False))
    assert fitcheck.compare(path, "y", ["lag(a)"]).models[0].r2 == close(expected)


@pytest.mark.parametrize("spelled", [False, True])
def test_a_time_that_was_measured_is_no_part_of_the_date(spelled):
    frame = random_frame(0, rows=60).assign(day=HOURS.dt.normalize())
    frame["time"] = pd.to_timedelta(frame.a, "h") if spelled else frame.a
    assert fitcheck.compare(frame, "time", ["b"]).time == "day"


def test_a_column_called_time_does_not_hide_the_hour():
    parts = {name: getattr(HOURS.dt, name) for name in ("year", "month", "day", "hour")}
    frame = random_frame(0, rows=60).assign(**parts, time=lambda rows: rows.b)
    assert fitcheck.compare(frame, "y", ["a"]).time == "date(year,month,day,hour)"
