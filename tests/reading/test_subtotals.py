"""Rows that sum up runs of others are left out, also without a name. Nothing else is."""

import numpy as np
import pandas as pd
import pytest
from support import close, ols

import fitcheck


def stores(seed):
    draw = np.random.default_rng(seed)
    towns = np.repeat(np.arange(8), [3, 1, *draw.integers(2, 9, 6)])
    frame = pd.DataFrame({"area": [f"area {town // 3}" for town in towns]})
    return frame.assign(
        town=[f"town {town}" for town in towns],
        store=[f"store {row}" for row in frame.index],
        x=draw.integers(0, 900, len(towns)),
        y=draw.normal(500, 400, len(towns)).round(2),
    )


def pivot(frame, keys, step, name):
    if not keys:
        return frame
    parts = []
    for label, own in frame.groupby(keys[0]):
        total = {keys[0]: label, "store": name.format(label), **own[["x", "y"]].sum().round(2)}
        parts += [pd.DataFrame([total]), pivot(own, keys[1:], step, name)][::step]
    return pd.concat(parts)[["store", "x", "y"] if name else frame.columns]


@pytest.mark.parametrize("name", ["{}", "{} Total", "All {}", ""])
@pytest.mark.parametrize("step", [1, -1], ids=["above", "below"])
@pytest.mark.parametrize("keys", [["town"], ["area", "town"]], ids=len)
@pytest.mark.parametrize("seed", range(3))
def test_a_pivot_table_gives_the_fit_of_its_plain_rows(write, seed, keys, step, name):
    frame = stores(seed)
    table = pivot(frame, keys, step, name)
    grand = pd.DataFrame([{"store": "Grand Total", **frame[["x", "y"]].sum()}])
    path = write((pd.concat([table, grand]) if seed else table).to_csv(index=False))
    result = fitcheck.compare(path, "y", ["x"])
    assert (result.rows.used, result.models[0].r2) == (len(frame), close(ols(frame, "x").rsquared))
    kept = fitcheck.compare(path, "y", ["x"], keep_lines="2-")
    assert kept.rows.used == len(table) + bool(seed)


def test_doses_that_add_up_are_data():
    frame = pd.DataFrame({"id": [f"p{row}" for row in range(30)], "x": [100, 200, 300] * 10})
    frame["y"] = np.random.default_rng(0).uniform(1, 9, 30)
    assert fitcheck.compare(frame, "y", ["x"]).rows.used == 30


def test_a_label_that_each_sum_has_is_data_if_the_call_uses_it():
    figures = np.random.default_rng(0).integers(50, 900, (10, 2, 2))
    rows = np.concatenate([figures, figures.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 2)
    frame = pd.DataFrame(rows, columns=["x", "y"]).assign(sex=["men", "women", "both"] * 10)
    assert fitcheck.compare(frame, "y", ["x"], where="sex=both").rows.used == 10
    parts = ols(frame.query("sex != 'both'"), "x")
    assert fitcheck.compare(frame, "y", ["x"]).models[0].r2 == close(parts.rsquared)


@pytest.mark.parametrize("features", ["x", "x,drug"])
def test_one_column_that_adds_up_proves_nothing(features):
    frame = pd.DataFrame({"x": np.outer([10, 25, 40, 100], [1, 2, 3]).ravel()})
    frame = frame.assign(drug=np.repeat([*"abcd"], 3), id=[f"p{row}" for row in frame.index])
    frame["y"] = np.random.default_rng(0).uniform(20, 90, 12)
    result = fitcheck.predict(frame, "y", features, new=frame.drop(columns="y"))
    assert (result.rows.used, len(result.predictions)) == (12, 12)
