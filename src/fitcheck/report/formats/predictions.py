"""Predictions as JSON or CSV, a batch at a time."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitcheck.analysis.predict import Predictions
from fitcheck.analysis.predicted_rows import is_figure
from fitcheck.analysis.results.result import SCHEMA, plain
from fitcheck.report.formats.data import is_formula, safe_text
from fitcheck.report.text import inert
from fitcheck.threads import ordered_map

_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def predictions_as(kind: str, result: Predictions) -> Iterator[str]:
    return _as_json(result) if kind == "json" else _as_csv(result)


def _as_json(result: Predictions) -> Iterator[str]:
    head = {"schema": SCHEMA, **plain(result, ["predictions"])}
    yield json.dumps(head, indent=2, allow_nan=False).removesuffix("\n}") + ',\n  "predictions": ['
    for number, records in enumerate(map(result.predictions.records, result.predictions.batches())):
        yield ("," if number else "") + "\n    " + json.dumps(records, allow_nan=False)[1:-1]
    yield "\n  ]\n}\n"


def _as_csv(result: Predictions) -> Iterator[str]:
    """A file with decimal commas gets those back, between semicolons."""
    table = result.predictions
    delimiter = ";" if table.looks.decimal == "," else ","
    names = (_quoted(delimiter, safe_text(name)) for name in table.header + table.added)
    yield delimiter.join(names) + "\n"
    own_cell = partial(_own_cell, delimiter)

    def lines(part: slice) -> str:
        columns = table.cells(part, own_cell)
        figures = table.figures.iloc[part]
        columns += [_added(values, delimiter, table.looks.decimal) for _, values in figures.items()]
        rows = pc.binary_join_element_wise(*columns, pa.scalar(delimiter, pa.large_string()))
        return "\n".join(rows.to_pylist()) + "\n"

    yield from ordered_map(lines, table.batches())


def _own_cell(delimiter: str, text: str) -> str:
    """A figure such as -5% is no formula, and a cell may keep its line breaks."""
    if is_formula(text) and text.strip() != "-" and not is_figure(text):
        text = f"'{text}"
    return _quoted(delimiter, _TERMINAL_CONTROLS.sub(lambda match: inert(match[0]), text))


def _quoted(delimiter: str, text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search(f'[{delimiter}"\r\n]', text) else text


def _added(values: pd.Series, delimiter: str, decimal: str) -> Any:
    if values.dtype == "category":
        remarks = [_quoted(delimiter, safe_text(remark)) for remark in values.cat.categories]
        return pa.array(remarks, pa.large_string()).take(values.cat.codes.to_numpy())
    texts = pa.array(values).cast(pa.large_string()).fill_null("")
    return texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
