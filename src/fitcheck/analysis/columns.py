"""What is in this file, and how was it read?"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from fitcheck.analysis.results.result import NOT_IN_JSON, Result, plain
from fitcheck.analysis.study.counts import RowCounts
from fitcheck.analysis.study.other_columns import skip_reason
from fitcheck.notes import Note
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.blocks.notes import Tally
from fitcheck.reading.cells import dates
from fitcheck.reading.column import Kind
from fitcheck.reading.options import ReadOptions, Settings
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.table import Table, open_table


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
    with open_table(data, [], Settings.of(options)) as table:
        return table.read(lambda: _overview(table))


def _overview(table: Table) -> Overview:
    positions = range(len(table.names.all))
    blocks = table.blocks(table.survey(positions, thorough=True).values(), optional=positions)
    complete = sum(int(np.isfinite(block.values).all(axis=0).sum()) for block in blocks)
    tallies = [table.tallies[position] for position in positions]
    summaries = tuple(map(_summary, tallies))
    missing = {column.name: column.missing for column in summaries if column.missing}
    notes = (*(note for tally in tallies for note in _questions(tally)), *table.notes(positions))
    return Overview(table.name, RowCounts(table.rows, complete, missing), summaries, notes)


def _questions(tally: Tally) -> Iterator[Note]:
    """What would stop a model that used this column."""
    if tally.column.unusable:
        return
    if tally.problem:
        yield Note("unreadable_column", str(tally.problem))
    elif not isinstance(tally, Codebook):
        yield from (Note("likely_missing_code", str(question)) for _, question in tally.far_codes())


def _summary(tally: Tally) -> ColumnSummary:
    column = tally.column
    reason = column.unusable or ("see the note" if tally.problem else None)
    is_counter = not isinstance(tally, Codebook) and tally.counts_rows
    reason = reason or skip_reason(column.name, tally.rows - tally.missing, tally.rows, is_counter)
    ends: tuple[float | str | None, float | str | None] = (None, None)
    labels = None
    if isinstance(tally, Codebook):
        labels = None if tally.problem else tuple(tally.names().values())
    elif tally.missing < tally.rows and not column.problem:
        low, high = tally.range
        ends = (dates.as_text(low), dates.as_text(high)) if column.kind == "date" else (low, high)
    return ColumnSummary(column.name, column.kind, tally.missing, *ends, labels, not reason, reason)
