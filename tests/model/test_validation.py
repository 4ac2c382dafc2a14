import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from support import X, Y, close, codes, ols, random_frame

import fitcheck
from fitcheck.model import randomness


@pytest.mark.parametrize("cv", ["loo", 4])
@pytest.mark.parametrize("seed", range(4))
def test_equals_refitting(seed, cv, blocks):
    blocks(900)
    frame, weights = random_frame(seed, rows=40), "w" if seed % 2 else None
    result = fitcheck.compare(frame, "y", ["a", "+g,b", "c,b"], cv=cv, seed=seed, weights=weights)
    folds = np.arange(40) if cv == "loo" else randomness.folds(seed, cv, 40)
    assert len(set(np.bincount(folds))) == 1
    for model in result.models:
        errors = pd.concat(
            test.y - ols(frame[folds != fold], model.features, weights).predict(test)
            for fold, test in frame.groupby(folds)
        )
        press = (errors**2 * (frame.w if weights else 1)).sum()
        assert model.cv_r2 == close(1 - press / ols(frame, [], weights).ssr)


@pytest.mark.parametrize("cv", ["loo", 400])
def test_a_text_column_of_many_labels(cv):
    frame = random_frame(0, rows=400).assign(h=[f"shop{i % 20}" for i in range(400)])
    fit = ols(frame, "ah")
    press = (fit.get_influence().resid_press ** 2).sum()
    model = fitcheck.compare(frame, "y", ["a,h"], cv=cv).models[0]
    assert model.cv_r2 == close(1 - press / fit.centered_tss)


def average_effect(train, test):
    """Predictions of y ~ a + g + g:a, where a new label is each fitted row's label in turn."""
    fit = ols(train, ["g*a"])
    return np.array(
        [
            fit.predict(pd.DataFrame({"a": a, "g": [g] if g in set(train.g) else train.g})).mean()
            for a, g in zip(test.a, test.g, strict=True)
        ]
    )


@pytest.mark.parametrize("cv", ["loo", 3])
def test_a_label_seen_once_gets_the_average_effect(cv):
    frame = random_frame(0, rows=30)
    frame.loc[4, "g"] = "rare"
    folds = np.arange(30) if cv == "loo" else randomness.folds(0, cv, 30)
    press = sum(
        ((test.y - average_effect(frame[folds != fold], test)) ** 2).sum()
        for fold, test in frame.groupby(folds)
        if "rare" in set(test.g)
    ) + sum(
        (
            (test.y - ols(frame[(folds != fold) & (frame.g != "rare")], ["g*a"]).predict(test)) ** 2
        ).sum()
        for fold, test in frame.groupby(folds)
        if "rare" not in set(test.g)
    )
    result = fitcheck.compare(frame, "y", ["g*a"], cv=cv)
    assert result.models[0].cv_r2 == close(1 - press / ols(frame, []).ssr)
    assert "unseen_labels" in codes(result)


def test_a_marker_of_one_row_gets_no_weight_without_that_row():
    frame = random_frame(1, rows=30).assign(only=np.arange(30) == 7).astype({"only": int})
    others = ols(frame.drop(7), "a")
    errors = [*others.get_influence().resid_press, (frame.y - others.predict(frame))[7]]
    model = fitcheck.compare(frame, "y", ["a,only"], cv="loo").models[0]
    assert model.cv_r2 == close(1 - np.square(errors).sum() / ols(frame, []).ssr)


def refitted_r2(frame, folds):
    errors = pd.concat(
        test.y - ols(frame[folds != fold], "ab").predict(test)
        for fold, test in frame.groupby(folds)
    )
    return 1 - (errors**2).sum() / ols(frame, []).ssr


@pytest.mark.parametrize("step", [1, -1])
def test_dated_rows_are_cut_into_stretches(step, blocks):
    blocks(900)
    frame = random_frame(2, rows=43).assign(day=pd.date_range("2024-01-01", periods=43))
    folds = np.repeat(range(4), [11, 11, 11, 10])
    result = fitcheck.compare(frame[::step], "y", ["a,b"], cv=4)
    assert (result.time, result.models[0].cv_r2) == ("day", close(refitted_r2(frame, folds)))
    held = fitcheck.compare(frame[::step], "y", ["a,b"], holdout=9).models[0]
    predicted = ols(frame[:-9], "ab").predict(frame[-9:])
    assert held.test_r2 == close(r2_score(frame.y[-9:], predicted))
    assert held.test_mae == close((frame.y[-9:] - predicted).abs().mean())


def test_clusters_stay_whole():
    frame = random_frame(3, rows=60).assign(firm=np.arange(60) % 6 * 1.5)
    result = fitcheck.compare(frame, "y", ["a,b"], cv="loo", cluster="firm")
    assert result.models[0].cv_r2 == close(refitted_r2(frame, frame.firm))
    held = fitcheck.compare(frame, "y", ["a,b"], holdout="15%", cluster="firm")
    possible = [ols(frame[frame.firm != firm], "ab").rsquared for firm in set(frame.firm)]
    assert held.test.rows == 10
    assert any(held.models[0].r2 == close(r2) for r2 in possible)


def test_a_test_file_is_matched_by_name_and_read_alike(write):
    frame = random_frame(4, rows=80)
    train, test = frame[:60], frame[60:].copy()
    test.loc[70, "g"] = "new"
    spelled = test.assign(g=test.g.str.upper()).iloc[:, ::-1].rename(columns=str.upper)
    path = write(spelled.to_csv(index=False, sep=";", decimal=","))
    result = fitcheck.compare(train, "y", ["g*a", "1"], test=path, by="test")
    assert result.models[0].test_r2 == close(r2_score(test.y, average_effect(train, test)))
    assert result.models[1].test_rmse == close(((test.y - train.y.mean()) ** 2).mean() ** 0.5)
    assert "unseen_labels" in codes(result)


def test_says_when_another_model_wins_out_of_sample():
    frame = pd.DataFrame({"x": X, "z": [1, 0, 1, 0, 9, 2], "y": Y})
    result = fitcheck.compare(frame, "y", ["x", "x,z"], cv="loo")
    assert (result.best, "cv_prefers" in codes(result)) == ("M2", True)


@pytest.mark.parametrize("options", [{"cluster": "g", "cv": "loo"}, {"cv": 20}])
def test_unseen_labels_in_an_interaction_do_not_depend_on_their_names(options):
    frame = random_frame(1, rows=40).assign(h=[*"uvwx"] * 10)
    renamed = frame.replace({"east": "zeast", "u": "zu"})
    one, other = (fitcheck.compare(f, "y", ["g*h"], **options).models[0] for f in (frame, renamed))
    assert one.cv_r2 == close(other.cv_r2)


def test_a_lag_alone_makes_the_last_rows_the_holdout():
    frame = random_frame(0, rows=50)
    fit = ols(frame.assign(a=frame.y.shift())[:-10], "a")
    assert fitcheck.compare(frame, "y", ["lag(y)"], holdout=10).models[0].r2 == close(fit.rsquared)


def test_the_time_order_is_that_of_the_rows_that_pass():
    frame = random_frame(0, rows=60).assign(day=[*pd.date_range("2024-01-01", periods=30)] * 2)
    result = fitcheck.compare(
        frame.assign(s=[0] * 30 + [1] * 30), "y", ["a"], where="s=1", holdout=5
    )
    assert result.models[0].r2 == close(ols(frame[30:-5], "a").rsquared)


def test_folds_of_clusters_do_not_depend_on_the_direction_of_the_file():
    frame = random_frame(0, rows=120).assign(firm=np.arange(120) // 10, t=np.arange(120))
    call = {"cluster": "firm", "cv": 3, "time": "t"}
    rising, falling = (fitcheck.compare(frame[::step], "y", ["a"], **call) for step in (1, -1))
    assert rising.models[0].cv_r2 == close(falling.models[0].cv_r2)
