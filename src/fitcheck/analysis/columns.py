"""What is in this file, and how was it read?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from fitcheck.analysis.results.result import NOT_IN_JSON, Result, plain
from fitcheck.analysis.study.options import checked
from fitcheck.analysis.study.selection import RowCounts
from fitcheck.analysis.study.usable import objection_to_labels, unpromising, unusable
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note
from fitcheck.reading.column import LABELS_LOOKED_AT, Column, Kind, Places
from fitcheck.reading.options import ReadOptions
from fitcheck.reading.questions import far_codes, label_notes, reading_notes
from fitcheck.reading.table import Data, open_table


@dataclass(frozen=True)
class ColumnSummary:
    """One column. `reason` says why '.' does not take it as `usable`."""

    name: str
    type: Kind
    missing: int
    min: float | str | None
    max: float | str | None
    labels: tuple[str, ...] | None
    usable: bool
    reason: str | None


@dataclass(frozen=True)
class Overview(Result):
    """Every column of a table. `rows.used` counts the rows that have no gap at all."""

    source: str = field(metadata=NOT_IN_JSON)
    rows: RowCounts
    columns: tuple[ColumnSummary, ...]
    notes: tuple[Note, ...]

    def records(self) -> list[dict[str, Any]]:
        return [
            {**plain(column), "labels": column.labels and ", ".join(column.labels)}
            for column in self.columns
        ]


def columns(data: Data, **options: Unpack[ReadOptions]) -> Overview:
    """Each column's type, gaps, range or labels, and whether it can be a feature."""
    with open_table(data, [], checked(options, ReadOptions).reading) as reader:
        table = reader.read(range(len(reader.names.all)))
    found = list(table.columns.values())
    reasons = [unusable(table, position) for position in table.columns]
    summaries = tuple(map(_summary, found, reasons))
    is_complete = np.ones(len(table), bool)
    for column in (column for column in found if column.gaps):
        is_complete &= ~np.isnan(column.values)
    missing = {column.name: column.gaps for column in found if column.gaps}
    usable = [column for column, reason in zip(found, reasons, strict=True) if not reason]
    notes = [note for column in usable for note in _questions(column, table.places)]
    notes += [*table.source_notes, *table.left_out, *reading_notes(found)]
    notes += [note for column in found if not _problem(column) for note in label_notes(column)]
    rows = RowCounts(len(table), int(is_complete.sum()), missing)
    return Overview(table.name, rows, summaries, tuple(notes))


def _problem(column: Column) -> FitcheckError | None:
    return column.problem or (objection_to_labels(column) if column.kind == "labels" else None)


def _questions(column: Column, places: Places) -> Iterator[Note]:
    """What would stop a model that used this column."""
    if problem := _problem(column):
        yield Note("unreadable_column", str(problem))
    else:
        yield from (Note("likely_missing_code", str(each)) for _, each in far_codes(column, places))


def _summary(column: Column, reason: str | None) -> ColumnSummary:
    problem = _problem(column)
    reason = reason or ("see the note" if problem else unpromising(column, len(column.values)))
    ends: Sequence[float | str | None] = (None, None)
    labels = None
    if column.kind == "labels" and not problem and len(column.labels) <= LABELS_LOOKED_AT:
        labels = tuple(map(column.label, column.in_order(range(len(column.labels)))))
    elif column.kind != "labels" and column.count:
        shown = column.label if column.kind == "date" else column.as_written
        ends = [shown(end) for end in column.range]
    low, high = ends
    return ColumnSummary(
        column.name, column.kind, column.gaps, low, high, labels, not reason, reason
    )
