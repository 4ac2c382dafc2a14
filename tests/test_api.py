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
