"""The Python functions as guests in someone else's program."""

import dataclasses
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import random_frame
from threadpoolctl import threadpool_info, threadpool_limits

import fitcheck
from fitcheck import threads
from fitcheck.model.rows import sample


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
def test_memory_does_not_grow_with_the_rows(options, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 20_000)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_200_000, 4))).add_prefix("x")
    compare, peaks = fitcheck.compare, []
    for rows in (400_000, 1_200_000):
        tracemalloc.start()
        compare(frame[:rows], "x0", ["."], **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < frame[400_000:].memory_usage().sum() / 2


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
