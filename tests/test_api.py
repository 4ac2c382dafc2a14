"""The Python functions as guests in someone else's program."""

import dataclasses
import json
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import SALES, close, ols, random_frame, six_rows
from threadpoolctl import threadpool_info, threadpool_limits

import fitcheck
from fitcheck import progress, threads


def test_any_number_of_threads_gives_the_same_bits(blocks, monkeypatch):
    blocks(8000)
    frame, results = random_frame(0, rows=3000), []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "WORKERS", count)
        with threadpool_limits(count):
            results.append(fitcheck.diagnose(frame, "y", ".", cv="loo").to_dict())
    assert results[0] == results[1] == results[2]


def test_the_callers_frame_and_settings_are_untouched():
    frame = random_frame(0, gaps=0.05)
    copy, errors = frame.copy(), np.geterr()
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        fitcheck.compare(frame, "y", ["log(a),g"])
        before = threadpool_info()
        list(pool.map(lambda _: fitcheck.compare(frame, "y", ["log(a),g"]), range(8)))
        assert threadpool_info() == before
        assert {library["num_threads"] for library in before} == {2}
    pd.testing.assert_frame_equal(frame, copy)
    assert np.geterr() == errors


@pytest.mark.parametrize("options", [{}, {"cv": 3, "se": "hc3", "where": "x1>-2"}])
def test_a_dataframe_is_never_copied_whole(options):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400_000, 40))).add_prefix("x")
    compare = fitcheck.compare
    tracemalloc.start()
    compare(frame, "x0", ["."], **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.memory_usage().sum() * 0.75


def test_a_result_can_be_pickled():
    result = fitcheck.diagnose(frame := random_frame(0), "y", "a,g")
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert copy.predict(frame).equals(result.predict(frame))


def test_results_are_frozen_and_options_are_checked():
    result = fitcheck.compare(random_frame(0), "y", ["a"])
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.best = "M2"
    with pytest.raises(TypeError, match="'wieghts'"):
        fitcheck.compare(random_frame(0), "y", ["a"], wieghts="w")


def test_the_call_that_ends_last_does_not_leave_blas_at_one_thread():
    first, second = threads.serial_blas(), threads.serial_blas()
    before = threadpool_info()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        other.submit(second.__exit__, None, None, None).result()
    assert threadpool_info() == before


def test_one_prediction_serves_many_threads_and_outlives_its_file(write):
    frame = random_frame(0, rows=2000).round(3)
    result = fitcheck.predict(path := write(frame.to_csv(index=False)), "y", "a,g")
    path.write_text("gone")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: result.to_frame(), range(12)))
    for each in [*found, pickle.loads(pickle.dumps(result)).to_frame()]:
        assert each.a.tolist() == frame.a.tolist()
        assert each.predicted.tolist() == close(ols(frame, "ag").fittedvalues.tolist())


def test_a_result_does_not_follow_later_changes_to_its_frame():
    frame = random_frame(0)
    expected, result = ols(frame, "a").params.tolist(), fitcheck.diagnose(frame, "y", "a")
    frame.loc[:20, ["a", "y"]] = 0.0
    assert result.fit.params.tolist() == close(expected)


@pytest.mark.parametrize("change", ["x,y\n1,2\n", six_rows(after="7,9\n")])
def test_a_file_that_changes_while_it_is_read(write, change):
    path = write(six_rows())
    token = progress.listener.set(lambda *_: path.write_text(change))
    with pytest.raises(fitcheck.FitcheckError, match="changed while it was being read"):
        fitcheck.compare(path, "y", ["x"])
    progress.listener.reset(token)


def test_predictions_are_a_dict_too(cli):
    printed = cli("predict", SALES, "-t", "sales", "-f", "adwords", "--json").out
    assert fitcheck.predict(SALES, "sales", "adwords").to_dict() == json.loads(printed)
