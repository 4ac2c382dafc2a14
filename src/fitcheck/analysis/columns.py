"""What is in this file, and how was it read?"""

from dataclasses import dataclass, field
from typing import Any, Unpack

from fitcheck.analysis.counts import RowCounts
from fitcheck.analysis.result import NOT_IN_JSON, Result, plain
from fitcheck.notes import Note
from fitcheck.reading import dates
from fitcheck.reading.column import Kind
from fitcheck.reading.containers import Data
from fitcheck.reading.options import ReadOptions
from fitcheck.reading.table import open_table
from fitcheck.reading.tally import Tally


@dataclass(frozen=True)
class ColumnSummary:
    """One column. `reason` says why it is not `usable` as a feature."""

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
    with open_table(data, [], options) as table:
        found = list(table.survey(range(len(table.names.all)), thorough=True).values())
        complete = sum(table.map(found, lambda block: int(block.complete.sum()), strict=False))
    summaries = tuple(map(_summary, table.tallies.values()))
    problems = [
        Note("unreadable_column", str(tally.problem))
        for tally in table.tallies.values()
        if tally.problem and not tally.column.unusable
    ]
    missing = {column.name: column.missing for column in summaries if column.missing}
    rows = RowCounts(table.rows, complete, missing)
    return Overview(table.name, rows, summaries, (*problems, *table.notes()))


def _summary(tally: Tally) -> ColumnSummary:
    column, (low, high) = tally.column, tally.range
    reason = column.unusable or ("see the note" if tally.problem else None)
    ends: tuple[float | str | None, float | str | None] = (None, None)
    if low <= high and not column.problem:
        ends = (dates.as_text(low), dates.as_text(high)) if column.kind == "date" else (low, high)
    listed = column.kind == "labels" and not tally.problem
    labels = tuple(tally.labels().values()) if listed else None
    return ColumnSummary(column.name, column.kind, tally.missing, *ends, labels, not reason, reason)
