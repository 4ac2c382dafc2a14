"""Predictions as JSON or CSV, a batch at a time."""

import json
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fitcheck.analysis.predict import Predictions
from fitcheck.analysis.prediction.rows import OwnCells
from fitcheck.analysis.results.result import SCHEMA, plain
from fitcheck.report.formats.data import csv_lines, is_formula, safe_text
from fitcheck.report.text import inert

_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_json(result: Predictions) -> Iterator[str]:
    head = {"schema": SCHEMA, **plain(result, ["predictions"])}
    yield json.dumps(head, indent=2, allow_nan=False).removesuffix("\n}") + ',\n  "predictions": ['
    for number, records in enumerate(result.table.records()):
        yield ("," if number else "") + "\n    " + json.dumps(records, allow_nan=False)[1:-1]
    yield "\n  ]\n}\n"


def as_csv(result: Predictions) -> Iterator[str]:
    """A file with decimal commas gets those back, between semicolons."""
    table = result.table
    delimiter = ";" if table.decimal == "," else ","
    yield next(csv_lines([map(safe_text, table.header + table.added)], delimiter)) + "\n"
    for cells, figures in table.with_own_cells():
        columns = [_own(cells, delimiter, table.decimal)]
        columns += [_added(values, delimiter, table.decimal) for _, values in figures.items()]
        yield "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"


def _own(cells: OwnCells, delimiter: str, decimal: str) -> list[str]:
    """Each row stays as it was written, unless a cell or the delimiter has to change."""
    lines, is_sound = cells.as_written(delimiter)
    if is_sound.any():
        for codes, texts in cells.texts(decimal):
            is_sound &= np.array([*(_safe(text) == text for text in texts), True])[codes]
    changed = np.flatnonzero(~is_sound)
    rows = ([*map(_safe, row), ""] for row in cells.rows(changed))
    for row, line in zip(changed.tolist(), csv_lines(rows, delimiter), strict=True):
        lines[row] = line.removesuffix(delimiter)
    return lines


def _safe(text: str) -> str:
    """A figure such as -5% is no formula, and a cell may keep its line breaks."""
    if is_formula(text) and text.strip() != "-" and not OwnCells.is_figure(text):
        text = f"'{text}"
    return _TERMINAL_CONTROLS.sub(lambda match: inert(match[0]), text)


def _added(values: pd.Series, delimiter: str, decimal: str) -> list[str]:
    if values.dtype.kind != "f":
        codes, remarks = pd.factorize(values)
        quoted = csv_lines(([safe_text(remark), ""] for remark in remarks), delimiter)
        return list(np.array([line.removesuffix(delimiter) for line in quoted], object)[codes])
    text = json.dumps(values.tolist())[1:-1].replace("NaN", "")  # the quickest exact digits
    return text.replace(".", decimal).split(", ")
