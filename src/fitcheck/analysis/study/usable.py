"""Which columns can be features, and which of those '.' passes over."""

import re

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.model.absorption import MANY_LABELS
from fitcheck.notes import quoted
from fitcheck.reading.column import Column
from fitcheck.reading.questions import about_labels, way_to_numbers
from fitcheck.reading.table import Table

_IDENTIFIER = re.compile(r"|#|.*[a-z]I[dD]|(?i:(.*[ _.-])?id|pid|unnamed: \d+|__index.*)")
_ROW_NAMES = re.compile(r"row[ _.]?(names?|number)", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"index|row|no\.?", re.IGNORECASE)
_TIME_NAME = re.compile(
    r"(?:.*[\W_])?(?:t|time|trend|period|step|hour|day|week|month|quarter|year|age)s?(?:[\W_].*)?",
    re.IGNORECASE,
)
_FEWEST_COUNTED = 11
"""In a shorter table, 1, 2, 3 is as likely to be a dose."""
_ENOUGH_CELLS = 20
_MOST, _NEARLY_ALL = 0.5, 0.9


def unusable(table: Table, position: int) -> str | None:
    """Why a column is no feature, whatever the others are."""
    name, column = table.names.header[position], table.columns[position]
    if len(table.names.matches(name or column.name)) > 1:
        return "repeated name"
    if position in table.index_columns:
        return "index"
    if not column.count:
        return "empty"
    if column.kind == "labels" and (reason := _too_many(column)):
        return reason
    exact = column if column.digits is None else column.as_labels()
    if exact.range[0] == exact.range[1]:
        return "constant"
    if _ROW_NAMES.fullmatch(name):
        return "identifier"
    return "identifier" if any(table.names.header) and _is_identifier(name, column) else None


def unpromising(column: Column, rows: int) -> str | None:
    """Why a column is skipped as long as any other is left. Gaps are weighed against `rows`."""
    if 2 * column.count < rows:
        return "mostly gaps"
    values, is_time = column.values, _TIME_NAME.fullmatch(column.name)
    if len(values) < _FEWEST_COUNTED or column.kind != "number" or is_time:
        return None
    is_counter = values[0] in (0, 1) and values[1] == values[0] + 1 and (np.diff(values) == 1).all()
    return "counts the rows" if is_counter else None


def objection_to_labels(column: Column) -> FitcheckError | None:
    """Why a model cannot take a column's labels, even by name."""
    name = quoted(column.name)
    if _too_many(column) == "identifier or free text":
        hint = way_to_numbers(column) or "Or write it as plain numbers."
        return FitcheckError(
            f"Column {name} has a different label on nearly every row, such as "
            f"{quoted(column.labels[0])}, so it would fit any target.",
            f"Leave it out if it is an identifier or free text. {hint}",
        )
    return about_labels(column)


def _too_many(column: Column) -> str | None:
    labels, cells = len(column.labels), column.count
    if cells > 2 and labels > _NEARLY_ALL * cells:
        return "identifier or free text"
    return "most labels occur once" if cells >= _ENOUGH_CELLS and labels > _MOST * cells else None


def _is_identifier(name: str, column: Column) -> bool:
    is_row_number = _ROW_NUMBER.fullmatch(name)
    if not (is_row_number or _IDENTIFIER.fullmatch(name)):
        return False
    if column.kind == "labels":
        return len(column.labels) > MANY_LABELS
    if column.kind == "date":  # eight digits may be a date by chance
        return bool(name) and not is_row_number
    values = column.values[~np.isnan(column.values)]
    return bool(
        (np.diff(np.unique(values)) == 1).all() if is_row_number else not (values % 1).any()
    )
